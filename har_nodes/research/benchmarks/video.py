"""What /activity finds in listed video, and for how much of the time it is wrong."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from har_nodes.classifier.model import Model
from har_nodes.errors import HarError
from har_nodes.recordings.video import read_video
from har_nodes.records import Activity, Embedding, Frame, State
from har_nodes.research.datasets.video_list import ListedVideo, read_video_list, within
from har_nodes.training.cache import Observer, Seen, digest
from har_nodes.training.scoring import answers
from har_nodes.training.tables import Cell, Tables

# Spans are loose. A label finds one within the first time of it, and is no error within the second.
FOUND_WITHIN_S, EXCUSED_WITHIN_S = 2.0, 3.0
_SAID_S = 1.0
_SMALL_PX = 250
_SLOW_LOOKS_S = 3.0
_CONFIDENCES = (0.5, 0.7, 0.9)


def observe(video: ListedVideo, observer: Observer, small: bool = False) -> list[Seen]:
    if not small:
        return observer.observe(video.path)
    return observer.perceive(map(shrunk, read_video(video.path)), f"{digest(video.path)}-small", photo=False)


def shrunk(frame: Frame) -> Frame:
    scale = min(1, _SMALL_PX / min(frame.image_bgr.shape[:2]))
    image = cv2.resize(frame.image_bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return replace(frame, image_bgr=image)


def _with_fewer_looks(seen: Iterable[Seen]) -> Iterator[Seen]:
    due_s = 0.0
    for record in seen:
        if not isinstance(record, Embedding):
            yield record
        elif record.header.stamp_s >= due_s:
            due_s = record.header.stamp_s + _SLOW_LOOKS_S - 0.01
            yield record


def tally(video: ListedVideo, said: Sequence[Activity]) -> Counter[str]:
    """Count activities, and milliseconds. One is found if it is said for a second, or for half its length."""
    stamps_s, labels = np.array([one.header.stamp_s for one in said]), np.array([one.label for one in said])
    step_s, counts = stamps_s[-1] / max(len(said) - 1, 1), Counter[str]()
    for label in {span.label for span in video.shown}:
        said_s = step_s * (within(video.shown, label, stamps_s, FOUND_WITHIN_S) & (labels == label)).sum()
        length_s = sum(span.end_s - span.start_s for span in video.shown if span.label == label)
        counts.update(shown=1, found=int(said_s >= min(_SAID_S, length_s / 2)))
    right = np.zeros(len(said), bool)
    for label in set(labels):
        right |= within(video.allowed, label, stamps_s, EXCUSED_WITHIN_S) & (labels == label)
    frames = {
        "in view": np.array([one.state != State.NO_PERSON for one in said]),
        "wrong": (labels != "") & ~right,
    }
    bands = np.digitize([one.confidence for one in said], _CONFIDENCES)
    for band, least in enumerate(_CONFIDENCES, 1):
        frames |= {f"said {least}": bands == band, f"right {least}": (bands == band) & right}
    counts.update({name: round(1000 * step_s * marks.sum()) for name, marks in frames.items()})
    return counts


def figures(counts: Counter[str]) -> dict[str, Cell]:
    return {
        "found": _share(counts, "found", "shown"),
        "of": counts["shown"],
        "time wrong": _share(counts, "wrong", "in view"),
        "of seconds": round(counts["in view"] / 1000),
    }


def _share(counts: Counter[str], part: str, whole: str) -> float | None:
    return counts[part] / counts[whole] if counts[whole] else None


def score_videos(
    videos: Sequence[ListedVideo], observer: Observer, model_for: Callable[[ListedVideo], Model]
) -> Tables:
    totals: dict[str, Counter[str]] = {}
    for video in tqdm([video for video in videos if video.labelled], "Scoring", disable=None, leave=False):
        seen = observe(video, observer)
        conditions = {
            "as recorded": seen,
            f"{_SMALL_PX} pixels": observe(video, observer, small=True),
            f"one look every {_SLOW_LOOKS_S:g} s": _with_fewer_looks(seen),
            "without the encoder": (record for record in seen if not isinstance(record, Embedding)),
        }
        for name, records in conditions.items():
            totals.setdefault(name, Counter()).update(tally(video, list(answers(model_for(video), records))))
    recorded = totals.get("as recorded", Counter())
    calibration = {
        f"{least} to {most}": {
            "right": _share(recorded, f"right {least}", f"said {least}"),
            "of seconds": round(recorded[f"said {least}"] / 1000),
        }
        for least, most in zip(_CONFIDENCES, (*_CONFIDENCES[1:], 1), strict=True)
    }
    return Tables({"Video": {name: figures(one) for name, one in totals.items()}, "Confidence": calibration})


def benchmark_video(folder: Path, model: Model, weights: Path | None) -> Tables:
    videos = read_video_list(folder)
    if not any(video.labelled for video in videos):
        raise HarError(f"{folder / 'video.csv'} labels no clip: write its activities, or `none`")
    return score_videos(videos, Observer(weights), lambda _: model)
