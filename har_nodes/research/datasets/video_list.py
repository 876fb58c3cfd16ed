"""A list of videos with loose spans of activities, as docs/data.md lays it out."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from har_nodes.recordings.spans import Span
from har_nodes.research.datasets.archives import reading

_CLIPS_IN_A_BLOCK = 7


@dataclass(frozen=True)
class ListedVideo:
    """`shown` activities are to be found, and `allowed` ones are no error. Unlabelled video is idle."""

    path: Path
    person: str
    labelled: bool
    shown: tuple[Span, ...]
    allowed: tuple[Span, ...]
    postures: tuple[Span, ...] = ()


def within(spans: tuple[Span, ...], label: str, stamps_s: np.ndarray, slack_s: float = 0.0) -> np.ndarray:
    inside = np.zeros(len(stamps_s), bool)
    for span in spans:
        if span.label == label:
            inside |= (span.start_s - slack_s <= stamps_s) & (stamps_s <= span.end_s + slack_s)
    return inside


def read_video_list(folder: Path) -> list[ListedVideo]:
    """Read `folder`/video.csv, whose cells are like "drinking 0-9.3; ~texting 3-8", or "none"."""
    with reading(folder, "a list of videos"):
        rows = csv.DictReader((folder / "video.csv").read_text("utf-8-sig").splitlines())
        return [_video(folder, row) for row in rows]


def _video(folder: Path, row: dict[str, str]) -> ListedVideo:
    activities, person = row["activities"], row["person"] or _stand_in(Path(row["clip"]))
    shown, allowed = _spans(activities, optional=False), _spans(activities)
    return ListedVideo(
        folder / row["clip"], person, bool(activities), shown, allowed, _spans(row.get("postures", ""))
    )


def _spans(cell: str, optional: bool = True) -> tuple[Span, ...]:
    parts = re.findall(r"(~?)(\w+) ([\d.]+)-([\d.]+)", cell)
    return tuple(
        Span(float(start), float(end), label) for mark, label, start, end in parts if optional or not mark
    )


def _stand_in(clip: Path) -> str:
    """Where a set names no people, clips with close numbers count as one person, and so do those without."""
    number = re.search(r"\d+", clip.stem)
    return f"{clip.parent}/{int(number[0]) // _CLIPS_IN_A_BLOCK if number else ''}"
