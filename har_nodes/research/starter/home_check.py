"""A model on real video of homes, which the starter never trains on."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from har_nodes.classifier.model import Model
from har_nodes.recordings.spans import Span
from har_nodes.recordings.video import read_video
from har_nodes.records import Frame, State
from har_nodes.research.datasets.home_video import read_home_labels
from har_nodes.training.cache import Observer, Seen, digest
from har_nodes.training.scoring import answers

POSTURES = ("standing", "walking", "sitting", "lying")
# Model-labelled: the authors' "Falling" runs on to the end of a clip, and they have no class for lying.
LYING = {"fall_s1_15.mp4": Span(3.4, 6.0, "lying"), "fall_s3_15.mp4": Span(3.5, 5.6, "lying")}
# In these, nobody is ever in the right-hand third.
EMPTY_ON_THE_RIGHT = ("s1_16.mp4", "s3_07.mp4", "s3_15.mp4", "s3_19.mp4")


def _square(image: np.ndarray) -> np.ndarray:
    """A TurtleBot 4's preview: the middle of the image, 250 pixels each way."""
    height, width = image.shape[:2]
    middle = image[:, (width - height) // 2 : (width + height) // 2]
    return cv2.resize(middle, (250, 250), interpolation=cv2.INTER_AREA)


def _halved(image: np.ndarray) -> np.ndarray:
    height, width = image.shape[:2]
    small = cv2.resize(image, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
    return np.pad(small, [(height // 4,) * 2, (width // 4,) * 2, (0, 0)], mode="edge")


def _right_third(image: np.ndarray) -> np.ndarray:
    return image[:, image.shape[1] * 2 // 3 :].copy()


@dataclass(frozen=True)
class View:
    key: str
    change: Callable[[np.ndarray], np.ndarray] = np.asarray
    step_s: float = 0.0

    def observe(self, path: Path, observer: Observer) -> list[Seen]:
        return observer.perceive(self._frames(path), f"{digest(path)}-{self.key}", photo=False)

    def _frames(self, path: Path) -> Iterator[Frame]:
        due_s = 0.0
        for frame in read_video(path):
            if frame.header.stamp_s >= due_s - 0.01:
                due_s += self.step_s
                yield replace(frame, image_bgr=self.change(frame.image_bgr))


VIEWS = {
    "as recorded": View("view0"),
    "250×250": View("view1", _square),
    "5 frames a second": View("view2", step_s=0.2),
    "twice as far": View("view3", _halved),
}


@dataclass
class HomeScores:
    """Frames by (truth, answer). Someone who was not found, or an empty posture, is a miss."""

    postures: Counter[tuple[str, str]] = field(default_factory=Counter)
    activities: Counter[tuple[str, str]] = field(default_factory=Counter)
    """The truth is the answer if the authors list that activity for the clip, and else empty."""


def score_home(model: Model, folder: Path, observer: Observer, view: View) -> HomeScores:
    scores = HomeScores()
    for clip, spans in read_home_labels(folder).items():
        spans += [LYING[clip]] if clip in LYING else []
        listed = {span.label for span in spans}
        for answer in answers(model, view.observe(folder / clip, observer)):
            truths = {span.label for span in spans if span.start_s <= answer.header.stamp_s <= span.end_s}
            scores.postures.update((truth, answer.posture) for truth in truths.intersection(POSTURES))
            scores.activities[answer.label if answer.label in listed else "", answer.label] += 1
    return scores


def empty_room_states(model: Model, folder: Path, observer: Observer) -> Iterable[State]:
    view = View("view4", _right_third, step_s=0.2)
    for clip in EMPTY_ON_THE_RIGHT:
        yield from (answer.state for answer in answers(model, view.observe(folder / clip, observer)))
