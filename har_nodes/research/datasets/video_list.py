"""A list of videos with loose spans of activities, as docs/data.md lays it out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from har_nodes.errors import HarError
from har_nodes.names import canonical_name
from har_nodes.recordings.spans import Span, table_rows, table_text
from har_nodes.research.datasets.archives import reading

_CLIPS_IN_A_BLOCK = 7
_SPAN = re.compile(r"(~?)\s*([^~,]{1,80}?)\s+(\d+(?:[.,]\d+)?)\s*[-\u2013]\s*(\d+(?:[.,]\d+)?)")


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
    path = folder / "video.csv"
    if not path.is_file():
        raise HarError(f"{folder} has no video.csv, as docs/data.md lays it out")
    text = table_text(path)
    for delimiter in ",;\t|":
        with reading(folder, "a list of videos"):
            rows = table_rows(text, delimiter)
        for index, (_, cells) in enumerate(rows):
            if {"clip", "activities"} <= set(titles := list(map(canonical_name, cells))):
                return [_video(path, line, titles, row) for line, row in rows[index + 1 :] if row != cells]
    raise HarError(f"{path}: needs a row of titles with clip and activities")


def _video(path: Path, line: int, titles: list[str], cells: list[str]) -> ListedVideo:
    place, row = f"{path}, line {line}", defaultdict(str, zip(titles, cells, strict=False))
    if any(cells[len(titles) :]):
        raise HarError(f"{place}: more cells than columns; put quotes around a cell that holds the separator")
    activities, postures = (list(_spans(row[title], place)) for title in ("activities", "postures"))
    return ListedVideo(
        path.parent / row["clip"],
        row["person"] or _stand_in(Path(row["clip"])),
        bool(row["activities"]),
        tuple(span for span, optional in activities if not optional),
        tuple(span for span, _ in activities),
        tuple(span for span, _ in postures),
    )


def _spans(cell: str, place: str) -> Iterator[tuple[Span, bool]]:
    """Yield each span, and whether it is optional."""
    for part in filter(None, map(str.strip, cell.split(";"))):
        if part.casefold() != "none":
            if not (found := _SPAN.fullmatch(part)):
                raise HarError(f"{place}: {part!r:.40} is not like `drinking 0-9.3`")
            start_s, end_s = (float(time.replace(",", ".")) for time in found.group(3, 4))
            yield Span(start_s, end_s, canonical_name(found[2])), bool(found[1])


def _stand_in(clip: Path) -> str:
    """Where a set names no people, clips with close numbers count as one person, and so do those without."""
    number = re.search(r"\d+", clip.stem)
    return f"{clip.parent}/{int(number[0]) // _CLIPS_IN_A_BLOCK if number else ''}"
