"""The encoder's wide looks: at a whole figure in its surroundings, and at the floor where nobody is known.

They tell a person from a picture and a bed from the floor, which a close look cannot. They are rare: one for
a newcomer, one when someone has gone down or got up, and one for a stretch of floor that is new. More follow,
ever further apart, only where a look has left doubt or the pose network has lost someone.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from har_nodes.boxes import area, overlap, rise, width_per_height
from har_nodes.perception.embeddings import Look, frame_scale
from har_nodes.perception.foreground import cells_of, changed
from har_nodes.records import Frame, Header, Skeletons

NO_PERSON_ID = 0
REFRESH_S = 30.0
_MARGIN = 1.8
# Shares of the picture's shorter side. The pose network often boxes only a part of someone who lies.
_LEAST_SIDE, _FLOOR_SIDE = 0.5, 0.7
# Another attitude: a figure's top has moved by this share of its size, or its shape by this factor.
_NEW_HEIGHT, _NEW_SHAPE = 0.2, 2.0
_SETTLED_PER_S, _SETTLING_S, _MOST_WAIT_S = 0.35, 0.15, 1.0
_FIRST_PATIENCE_S, _MOST_HELD_PATIENCE_S = 0.8, 3.0
_NEW_SHARE, _COMPARED_PX = 0.1, 96  # A place is new when this share of it has changed, seen at this size.
_OCCUPIED, _SAME_FIGURE = 0.2, 0.3  # Overlaps: of a figure with a stretch of floor, and with another figure.
# In periods of close looks: the least time between looks at figures; and between looks at the floor, at
# first, later, and beside someone who is known.
_FIGURE_GAP = 0.4
_FIRST_SEARCH_GAP, _SEARCH_GAP, _ACCOMPANIED_SEARCH_GAP = 1.0, 3.0, 10.0
_DIM_LEVEL, _LEAST_GAMMA = 70, 0.45


def around(box_px: np.ndarray, size_px: np.ndarray, others_px: Iterable[np.ndarray] = ()) -> np.ndarray:
    """Return the crop of the wide look at a figure, in a picture of this width and height.

    It keeps off the other figures, so that a portrait does not cast doubt on the person beside it.
    """
    start, end = np.zeros(2), size_px.astype(float)
    for other_px in others_px:
        # From the figure to the other one: to the left, above, to the right, below.
        gaps_px = np.concatenate([box_px[:2] - other_px[2:], other_px[:2] - box_px[2:]])
        side = int(gaps_px.argmax())
        if overlap(box_px, other_px) > _SAME_FIGURE:
            continue
        if side < 2:
            start[side] = max(start[side], box_px[side] - max(gaps_px[side], 0) / 3)
        else:
            end[side - 2] = min(end[side - 2], box_px[side] + max(gaps_px[side], 0) / 3)
    start = np.minimum(start, size_px - 1).round()
    end = np.maximum(end.round(), start + 1)
    side_px = max(_MARGIN * (box_px[2:] - box_px[:2]).max(), _LEAST_SIDE * size_px.min(), 2)
    sides_px = np.minimum(round(side_px), end - start)
    corner_px = ((box_px[:2] + box_px[2:] - sides_px) / 2).round().clip(start, end - sides_px)
    return np.concatenate([corner_px, corner_px + sides_px]).astype(np.float32)


def floor_boxes(size_px: np.ndarray) -> list[np.ndarray]:
    """Return overlapping squares along the bottom of a picture."""
    (width, height), side = size_px.tolist(), math.ceil(_FLOOR_SIDE * size_px.min())
    lefts = np.linspace(0, width - side, min(math.ceil(width / side), 4)).round()
    return [np.array([left, height - side, left + side, height], np.float32) for left in lefts]


def wide_crop(image_bgr: np.ndarray, box_px: np.ndarray) -> np.ndarray:
    """Cut out a box, and lift its shadows if it is dim."""
    left, top, right, bottom = box_px.astype(int)
    crop = image_bgr[top:bottom, left:right]
    level = max(float(np.median(crop[::4, ::4])), 1)
    if level >= _DIM_LEVEL:
        return crop
    gamma = max(math.log(_DIM_LEVEL / 255) / math.log(level / 255), _LEAST_GAMMA)
    return cv2.LUT(crop, (255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8))


def wide_look(frame: Frame, subject_px: np.ndarray, crop_px: np.ndarray) -> Look:
    return Look(frame.header, NO_PERSON_ID, subject_px, wide_crop(frame.image_bgr, crop_px))


def photo_looks(frame: Frame, skeletons: Skeletons, most: int) -> list[Look]:
    """Return a wide look at each of the largest figures in a photo."""
    size_px, boxes_px = np.array(frame.image_bgr.shape[1::-1]), [one.box_px for one in skeletons.skeletons]
    largest_px = sorted(boxes_px, key=area, reverse=True)[:most]
    return [wide_look(frame, box_px, around(box_px, size_px, boxes_px)) for box_px in largest_px]


class _Place:
    """A box of the picture, as it was at the last look."""

    def __init__(self) -> None:
        self.looked_s = -math.inf
        self._cells = np.zeros(0)

    def is_new(self, frame: Frame, box_px: np.ndarray) -> bool:
        if frame.header.stamp_s - self.looked_s >= REFRESH_S:
            return True
        return bool(changed(_cells_within(frame, box_px), self._cells).mean() > _NEW_SHARE)

    def look(self, frame: Frame, subject_px: np.ndarray, crop_px: np.ndarray) -> Look:
        self.looked_s, self._cells = frame.header.stamp_s, _cells_within(frame, crop_px)
        return wide_look(frame, subject_px, crop_px)


def _cells_within(frame: Frame, box_px: np.ndarray) -> np.ndarray:
    left, top, right, bottom = box_px.astype(int)
    return cells_of(cv2.resize(frame.image_bgr[top:bottom, left:right], (_COMPARED_PX, _COMPARED_PX)))


class _Figure:
    def __init__(self, box_px: np.ndarray, now_s: float) -> None:
        self.place, self.is_clear = _Place(), False
        self._box_px = self._earlier_px = self._looked_px = box_px
        self._earlier_s, self._is_settled = now_s, True
        self._is_held = False
        self._changed_s = math.inf  # Since when the figure has been in another attitude.
        self._patience_s, self._checked_s = _FIRST_PATIENCE_S / 2, -math.inf

    def follow(self, box_px: np.ndarray, is_held: bool, now_s: float) -> None:
        self._box_px, self._is_held = box_px, is_held
        if (step_s := now_s - self._earlier_s) >= _SETTLING_S:
            self._is_settled = abs(rise(box_px, self._earlier_px)) < _SETTLED_PER_S * step_s
            self._earlier_px, self._earlier_s = box_px, now_s
        reshaped = width_per_height(box_px) / width_per_height(self._looked_px)
        if abs(rise(box_px, self._looked_px)) < _NEW_HEIGHT and 1 / _NEW_SHAPE < reshaped < _NEW_SHAPE:
            self._changed_s = math.inf
        elif self._changed_s > now_s:
            self._changed_s, self._is_settled = now_s, False

    def look_if_due(self, frame: Frame, crop_px: Callable[[np.ndarray], np.ndarray]) -> Look | None:
        now_s = frame.header.stamp_s
        if self._changed_s <= now_s and (self._is_settled or now_s - self._changed_s > _MOST_WAIT_S):
            self._patience_s = _FIRST_PATIENCE_S / 2
        elif now_s - self.place.looked_s < REFRESH_S and not self._needs_second_look(frame, crop_px):
            return None
        self._looked_px, self._changed_s, self._checked_s = self._box_px, math.inf, now_s
        self._patience_s = min(2 * self._patience_s, REFRESH_S)
        return self.place.look(frame, self._box_px, crop_px(self._box_px))

    def _needs_second_look(self, frame: Frame, crop_px: Callable[[np.ndarray], np.ndarray]) -> bool:
        """The same pixels would only give the same answer."""
        now_s = frame.header.stamp_s
        patience_s = min(self._patience_s, _MOST_HELD_PATIENCE_S) if self._is_held else self._patience_s
        if (self.is_clear and not self._is_held) or now_s - self._checked_s < patience_s:
            return False
        self._checked_s = now_s - patience_s + _FIRST_PATIENCE_S / 2
        return self.place.is_new(frame, crop_px(self._box_px))


class SurroundingsSchedule:
    def __init__(self) -> None:
        self._figures: dict[int, _Figure] = {}
        self._floors: defaultdict[int, _Place] = defaultdict(_Place)
        self._looked_s = self._searched_s = -math.inf
        self._first_s = math.inf

    def answer(self, header: Header, is_clear: bool) -> None:
        """Take the result of the look at this image: whether a person and their posture are sure."""
        for figure in self._figures.values():
            if figure.place.looked_s == header.stamp_s:
                figure.is_clear = is_clear

    def next_look(self, frame: Frame, skeletons: Skeletons, rate_hz: float) -> Look | None:
        """Return the wide look that is due. `rate_hz` is that of close looks."""
        if skeletons.header.frame_id != frame.header.frame_id:
            return None
        now_s, size_px = frame.header.stamp_s, np.array(frame.image_bgr.shape[1::-1])
        self._first_s = min(self._first_s, now_s)
        scale = np.tile(frame_scale(frame, skeletons), 2)
        boxes = {one.id: one.box_px * scale for one in skeletons.skeletons if 0 < area(one.box_px) < math.inf}
        self._figures = {key: self._figures.get(key) or _Figure(box, now_s) for key, box in boxes.items()}
        held = {one.id for one in skeletons.skeletons if one.confidence == 0}
        for key, figure in self._figures.items():
            figure.follow(boxes[key], key in held, now_s)
        if now_s - self._looked_s < _FIGURE_GAP / rate_hz:
            return None
        for figure in sorted(self._figures.values(), key=lambda one: one.place.looked_s):
            if look := figure.look_if_due(frame, partial(around, size_px=size_px, others_px=boxes.values())):
                self._looked_s = now_s
                break
        else:
            look = self._search(frame, size_px, list(boxes.values()), rate_hz)
        return look and replace(look, box_px=(look.box_px / scale).astype(np.float32))

    def _search(
        self, frame: Frame, size_px: np.ndarray, figures_px: Sequence[np.ndarray], rate_hz: float
    ) -> Look | None:
        """Look at the stretch of floor that has waited longest, of those that are free and new."""
        now_s = frame.header.stamp_s
        periods = (now_s - self._searched_s) * rate_hz
        if any(figure.is_clear for figure in self._figures.values()):
            if min(periods, (now_s - self._first_s) * rate_hz) < _ACCOMPANIED_SEARCH_GAP:
                return None
        elif periods < (
            _FIRST_SEARCH_GAP if (now_s - self._first_s) * rate_hz < _SEARCH_GAP else _SEARCH_GAP
        ):
            return None
        self._searched_s, floors_px = now_s, floor_boxes(size_px)
        for index in sorted(range(len(floors_px)), key=lambda index: self._floors[index].looked_s):
            is_free = all(overlap(floors_px[index], box_px) <= _OCCUPIED for box_px in figures_px)
            if is_free and self._floors[index].is_new(frame, floors_px[index]):
                return self._floors[index].look(frame, floors_px[index], floors_px[index])
        return None
