"""CAD-120 (Koppula, Gupta and Saxena, 2013) from the boxes of Zhuo et al. (2019), in pixels.

Only the boxes are read: not the annotated relations or attributes, and not which box is which instance.
"""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from har_nodes.names import canonical_name
from har_nodes.recordings.clips import Clip
from har_nodes.records import DetectedObject, Objects, Skeleton, Skeletons
from har_nodes.research.datasets.archives import frame_header, reading

# The middle of the head's box and of its lower edge, and the middle of each hand's box.
JOINTS = ("head", "neck", "left_hand", "right_hand")
FRAMES_PER_DETECTION = 3


def read_cad120(folder: Path) -> list[Clip]:
    with reading(folder, "CAD-120"), zipfile.ZipFile(folder / "annotations.zip") as archive:
        names = sorted(name for name in archive.namelist() if "/all/" in name and name.endswith(".json"))
        return [_clip(json.loads(archive.read(name))) for name in names]


def _clip(video: dict[str, Any]) -> Clip:
    boxes = {entry["obj_id"]: _corners(entry["loc_list"]) for entry in video["locations"]}
    head, left, right = (boxes.pop(name) for name in ("head_1", "hand_1", "hand_2"))
    chin = head[:, [0, 3, 2, 3]]
    joints_px = np.stack([(box[:, :2] + box[:, 2:]) / 2 for box in (head, chin, left, right)], axis=1)
    seen = np.isfinite(joints_px[..., 0]).astype(np.float32)
    things = [(canonical_name(name.rpartition("_")[0]), track) for name, track in boxes.items()]
    observations: list[Skeletons | Objects] = []
    for index, joints in enumerate(joints_px):
        header = frame_header(index)
        if index % FRAMES_PER_DETECTION == 0:
            found = (DetectedObject(name, box_px=track[index]) for name, track in things)
            observations.append(Objects(header, tuple(one for one in found if np.isfinite(one.box_px[0]))))
        person = Skeleton(1, joints_px=joints, joint_confidences=seen[index])
        observations.append(Skeletons(header, 640, 480, JOINTS, skeletons=(person,)))
    return Clip(video["video_id"], canonical_name(video["video_label"]), observations, video["person_id"])


def _corners(boxes: list[list[int]]) -> np.ndarray:
    """Turn (x, y, width, height) into corners, and a box without area into NaN."""
    corners = np.array(boxes, np.float32)
    corners[(corners[:, 2:] <= 0).any(axis=1)] = np.nan
    corners[:, 2:] += corners[:, :2]
    return corners
