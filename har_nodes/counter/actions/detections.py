"""What the networks last said about this camera's picture: where bodies are, and what things are called."""

import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from har_nodes.body import BONES_M, part
from har_nodes.boxes import iou
from har_nodes.counter.naming.classes import LIVING, ON_A_WALL, counter_name, is_credible
from har_nodes.counter.regions import Region
from har_nodes.counter.thresholds import OBJECTS_LAST_S, SAME_BOX, SKELETONS_LAST_S
from har_nodes.records import SEEN, Objects, Skeleton, Skeletons

HAND = 0.3
"""From the wrist to the knuckles, in forearms."""
_LIMBS = [bone for bone in BONES_M if part(bone[1]) in ("elbow", "wrist", "knee", "ankle")]

Masks = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Detection:
    """A detection, with its box in the reduced picture."""

    stamp_s: float
    class_name: str
    probability: float
    box: np.ndarray

    @property
    def is_living(self) -> bool:
        return self.class_name in LIVING


class RecentDetections:
    def __init__(self, image_size: tuple[int, ...], shape: tuple[int, ...]) -> None:
        self._image_size, self._shape = image_size, shape
        self._skeletons: Skeletons | None = None
        self._bodies: tuple[tuple, Masks] | None = None
        self._batches: deque[list[Detection]] = deque([[]], maxlen=4)
        self._unread: deque[Detection] = deque(maxlen=200)

    def update(self, record: Skeletons | Objects) -> None:
        if isinstance(record, Skeletons):
            self._skeletons = record
            return
        scale = np.tile(np.divide(self._shape[::-1], self._image_size), 2)
        boxed = (
            x for x in record.objects if np.isfinite(x.box_px).all() and is_credible(x.name, x.probability)
        )
        stamp_s = record.header.stamp_s
        self._batches.append([Detection(stamp_s, x.name, x.probability, x.box_px * scale) for x in boxed])
        things = (
            each
            for each in self._batches[-1]
            if counter_name(each.class_name) or each.class_name in ON_A_WALL
        )
        self._unread.extend(sorted(things, key=lambda each: -each.probability))

    @property
    def has_unread(self) -> bool:
        return bool(self._unread)

    def unread(self) -> list[Detection]:
        """Return each detection of a counter object once."""
        return [self._unread.popleft() for _ in range(len(self._unread))]

    def things(self, stamp_s: float) -> list[Detection]:
        """Return the newest detections of counter objects."""
        return [each for each in self._recent(stamp_s, 1) if counter_name(each.class_name)]

    def at(self, region: Region, stamp_s: float) -> Detection | None:
        """Return the recent detection that fits `region` best, of any class."""
        fits = {each: iou(each.box, region.box) for each in self._recent(stamp_s, 3)}
        close = [each for each, fit in fits.items() if fit > SAME_BOX]
        return max(close, key=lambda each: (each.stamp_s, fits[each] * each.probability), default=None)

    def has_skeletons(self, stamp_s: float) -> bool:
        record = self._skeletons
        return bool(record and record.skeletons and abs(stamp_s - record.header.stamp_s) < SKELETONS_LAST_S)

    def bodies(self, stamp_s: float) -> Masks:
        """Return two masks: torsos and limbs, and the boxes around whole people and pets."""
        record = self._skeletons if self.has_skeletons(stamp_s) else None
        living = [each for each in self._recent(stamp_s, 1) if each.is_living]
        if self._bodies is None or self._bodies[0] != (record, living):
            self._bodies = (record, living), self._draw_bodies(record, [each.box for each in living])
        return self._bodies[1]

    def _draw_bodies(self, record: Skeletons | None, boxes: list[np.ndarray]) -> Masks:
        limbs, around = np.zeros((2, *self._shape), np.uint8)
        if record is not None:
            size = (record.image_width, record.image_height)
            scale = np.divide(self._shape[::-1], size if all(size) else self._image_size)
            for skeleton in record.skeletons:
                _draw_limbs(limbs, skeleton, record.joint_names, scale)
                boxes.append(skeleton.box_px * np.tile(scale, 2))
        for box in boxes:
            if np.isfinite(box).all():
                near, far = box.clip(-1e4, 1e4).astype(int).reshape(2, 2).tolist()
                cv2.rectangle(around, near, far, (1,), cv2.FILLED)
        return limbs.view(bool), (around | limbs).view(bool)

    def _recent(self, stamp_s: float, batches: int) -> list[Detection]:
        newest = list(self._batches)[-batches:]
        return [each for batch in newest for each in batch if abs(stamp_s - each.stamp_s) < OBJECTS_LAST_S]


def _draw_limbs(mask: np.ndarray, skeleton: Skeleton, names: tuple[str, ...], scale: np.ndarray) -> None:
    points = (skeleton.joints_px * scale).clip(-1e4, 1e4).tolist()
    joints = {
        name: (round(x), round(y))
        for name, (x, y), confidence in zip(names, points, skeleton.joint_confidences.tolist(), strict=False)
        if confidence >= SEEN and math.isfinite(x + y)
    }
    trunk = [point for name, point in joints.items() if name.endswith(("shoulder", "hip", "nose", "knee"))]
    if len(trunk) >= 3:
        cv2.fillConvexPoly(mask, cv2.convexHull(np.array(trunk, np.int32)), (1,))
    for upper, lower in _LIMBS:
        if (start := joints.get(upper)) and (end := joints.get(lower)):
            if part(lower) == "wrist":  # The hand goes on where the forearm points.
                end = (round(end[0] + HAND * (end[0] - start[0])), round(end[1] + HAND * (end[1] - start[1])))
            cv2.line(mask, start, end, (1,), int(math.dist(start, end) / 4) + 1)
