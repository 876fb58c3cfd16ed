"""The starter on real video of homes, which it never trains on."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2

from har_nodes.classifier.model import Model
from har_nodes.fusion.recognizer import Recognizer
from har_nodes.recordings.home_video import read_home_labels
from har_nodes.recordings.spans import Span
from har_nodes.recordings.video import read_video
from har_nodes.records import Activity, Frame, Objects
from har_nodes.training.cache import Observer, Seen, digest
from har_nodes.training.rows import main_person

POSTURES = ("standing", "walking", "sitting", "lying")
# Model-labelled: the authors' "Falling" runs on to the end of a clip, and has no span for lying.
LYING = {"fall_s1_15.mp4": Span(3.4, 6.0, "lying"), "fall_s3_15.mp4": Span(3.5, 5.6, "lying")}


def _square(frames: Iterable[Frame]) -> Iterator[Frame]:
    """A TurtleBot 4's preview: the middle of the image, 250 pixels each way."""
    for frame in frames:
        height, width = frame.image_bgr.shape[:2]
        middle = frame.image_bgr[:, (width - height) // 2 : (width + height) // 2]
        yield replace(frame, image_bgr=cv2.resize(middle, (250, 250), interpolation=cv2.INTER_AREA))


def _slow(frames: Iterable[Frame]) -> Iterator[Frame]:
    due_s = 0.0
    for frame in frames:
        if frame.header.stamp_s >= due_s - 0.01:
            due_s += 0.2
            yield frame


VIEWS: dict[str, Callable[[Iterable[Frame]], Iterator[Frame]]] = {
    "as recorded": iter,
    "250×250": _square,
    "5 frames a second": _slow,
}


@dataclass
class HomeScores:
    """Frame counts. Someone who was not found, or an empty posture, is a miss."""

    postures: Counter[tuple[str, str]] = field(default_factory=Counter)
    activities: Counter[str] = field(default_factory=Counter)
    """`right` inside an authors' span, `wrong` outside every such span, else `none`."""
    found: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Each (clip, activity) that was reported."""

    def posture_share(self, *truths: str) -> float:
        counts = [(truth == said, count) for (truth, said), count in self.postures.items() if truth in truths]
        return sum(right * count for right, count in counts) / max(sum(count for _, count in counts), 1)


def score_home(model: Model, folder: Path, observer: Observer, view: str) -> HomeScores:
    scores = HomeScores()
    for clip, spans in read_home_labels(folder).items():
        name = f"{digest(folder / clip)}-view{list(VIEWS).index(view)}"
        seen = observer.perceive(VIEWS[view](read_video(folder / clip)), name, photo=False)
        spans += [LYING[clip]] if clip in LYING else []
        for answer in answers(model, seen):
            truths = {span.label for span in spans if span.start_s <= answer.header.stamp_s <= span.end_s}
            scores.postures.update((truth, answer.posture) for truth in truths.intersection(POSTURES))
            scores.activities["right" if answer.label in truths else "wrong" if answer.label else "none"] += 1
            if answer.label:
                scores.found[clip, answer.label] += 1
    return scores


def answers(model: Model, seen: Iterable[Seen]) -> Iterator[Activity]:
    """Yield the answer for the main person of each frame, or an empty one."""
    recognizer, objects = Recognizer(model), None
    for record in seen:
        if isinstance(record, Objects):
            objects = record
        else:
            people = recognizer.update(record, objects)
            yield people[record.skeletons.index(main_person(record))] if people else Activity(record.header)
