"""CAD-60 (Sung, Ponce, Selman and Saxena, 2011): 15 joints in meters, four people."""

import csv
from pathlib import Path

import numpy as np

from har_nodes.names import canonical_name
from har_nodes.recordings.clips import Clip
from har_nodes.records import SEEN
from har_nodes.research.datasets.archives import reading, skeletons_in_meters, tar_texts

# The files show a mirror image: what their README calls left is the person's right.
JOINTS = (
    *("head", "neck", "torso", "right_shoulder", "right_elbow", "left_shoulder", "left_elbow"),
    *("right_hip", "right_knee", "left_hip", "left_knee"),
    *("right_hand", "left_hand", "right_foot", "left_foot"),
)
PAPER_ACTIVITIES = (
    *("writing_on_whiteboard", "cooking_stirring", "cooking_chopping"),
    *("working_on_computer", "rinsing_mouth_with_water", "talking_on_the_phone"),
)
NO_ACTIVITY = ("random", "still")

# A row is the frame number, 11 joints with an orientation before x, y, z and a confidence, and 4 without.
_X_COLUMNS = np.r_[11:155:14, 155:171:4]
_COLUMNS = (_X_COLUMNS[:, None] + np.arange(4)).ravel()
_TO_OPTICAL_M = np.array([0.001, -0.001, 0.001])


def read_cad60(folder: Path) -> list[Clip]:
    """Return the labelled recordings, those of NO_ACTIVITY included."""
    with reading(folder, "CAD-60"):
        with (folder / "index.csv").open(newline="", encoding="utf-8-sig") as file:
            index = {row["file"]: row for row in csv.DictReader(file) if row["activity"] != "unlabelled"}
        texts = tar_texts(folder / "skeletons.tar.xz")
        return [_clip(index[name], text) for name, text in texts if name in index]


def _clip(row: dict[str, str], text: str) -> Clip:
    lines = [line for line in text.splitlines() if "," in line]
    values = np.loadtxt(lines, delimiter=",", usecols=_COLUMNS.tolist()).reshape(-1, len(JOINTS), 4)
    # At confidence 0 this tracker still gives its estimate, as MSR's does without saying so.
    records = skeletons_in_meters(JOINTS, values[..., :3] * _TO_OPTICAL_M, np.maximum(values[..., 3], SEEN))
    label = canonical_name(row["activity"].replace("(", "").replace(")", ""))
    return Clip(row["file"], label, records, row["subject"])
