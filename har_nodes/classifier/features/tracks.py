"""What both feature sets share: their groups, their input, and one person's clock."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from har_nodes.classifier.features.history import NOMINAL_STEP_S, History
from har_nodes.records import Embedding, EvidenceKind, Header, Objects, Skeleton, Skeletons

if TYPE_CHECKING:
    from har_nodes.classifier.features.looks import Looks

# Detections come at least every 2 s. Older ones are from a detector that has stopped.
OBJECTS_EXPIRE_S = 3.0
# Someone unseen for this long starts without a history.
FORGET_AFTER_S = 2.5
# The memory of the running mean of t and o, to which Eq. (6) is applied.
SMOOTHING_S = 0.5


class Group(NamedTuple):
    """Consecutive features under one norm of Eq. (2) or (4), and the tracker's joints that they describe."""

    kind: EvidenceKind
    name: str
    attribute: str
    size: int
    joints: tuple[str, ...] = ()


class FrameContext(NamedTuple):
    """One person in one frame, with the latest objects and the encoder's latest look at them."""

    frame: Skeletons
    person: Skeleton
    objects: Objects | None
    embedding: Embedding | None = None

    @property
    def fresh_objects(self) -> Objects | None:
        if self.objects is None or not same_camera(self.objects.header, self.frame.header):
            return None
        age_s = abs(self.frame.header.stamp_ns - self.objects.header.stamp_ns) / 1e9
        return self.objects if age_s <= OBJECTS_EXPIRE_S else None


class Describer(Protocol):
    def describe(
        self, steps_s: np.ndarray, contexts: Sequence[FrameContext]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the next N frames' t over o (N, d), and which of `Features.joints` were seen (N, J)."""


class Features(Protocol):
    """The definition of t and o. A model file carries its own."""

    kind: str
    joints: tuple[str, ...]
    in_meters: bool
    objects: tuple[str, ...]
    network: str
    groups: tuple[Group, ...]
    size: int
    smoothing_s: float

    @property
    def looks(self) -> Looks | None:
        """How the encoder's looks are read, if they are."""

    def describer(self) -> Describer:
        """Return a new person's state."""

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Return the constructor's arguments: those that JSON holds, and the arrays."""


def columns_of(features: Features, *attributes: str) -> np.ndarray:
    """Return which of the d columns have one of these attributes."""
    chosen = [group.attribute in attributes for group in features.groups]
    return np.repeat(chosen, [group.size for group in features.groups])


class FeatureTrack:
    """One person's features over time. Frames may come one by one or many at once, with the same result."""

    def __init__(self, features: Features) -> None:
        self._describer = features.describer()
        self._smoothed = History([features.smoothing_s], features.size, np.float32)
        self._stamp_ns: int | None = None

    def update(self, contexts: Sequence[FrameContext]) -> tuple[np.ndarray, np.ndarray]:
        """Return the smoothed features (N, d) of frames with one joint set, and the joints seen (N, J)."""
        steps_s = np.empty(len(contexts))
        for index, context in enumerate(contexts):
            stamp_ns = context.frame.header.stamp_ns
            step_ns = 0 if self._stamp_ns is None else stamp_ns - self._stamp_ns
            steps_s[index] = step_ns / 1e9 if step_ns > 0 else NOMINAL_STEP_S
            self._stamp_ns = stamp_ns
        x, seen = self._describer.describe(steps_s, contexts)
        return self._smoothed.update(steps_s, x)[:, 0], seen


def same_camera(header: Header, other: Header) -> bool:
    """A record without a frame id may be from any camera."""
    return header.frame_id == other.frame_id or not (header.frame_id and other.frame_id)


def continues(earlier: Skeletons, later: Skeletons) -> bool:
    """Tell whether a track that last saw `earlier` may go on with `later`."""
    step_s = (later.header.stamp_ns - earlier.header.stamp_ns) / 1e9
    return 0 <= step_s <= FORGET_AFTER_S and earlier.joint_names == later.joint_names
