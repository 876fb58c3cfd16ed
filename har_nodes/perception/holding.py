"""Keeps people whom the pose network has lost, for as long as the pixels say that they are there.

The network often misses someone who lies, above all when they point at the camera. People leave by an edge
of the picture or behind something, and then their place looks as it did without them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from har_nodes.boxes import width_per_height
from har_nodes.perception.foreground import Foreground, cells_of, changed, covered
from har_nodes.perception.tracking import PoseDetection, Track

# Shares of a person's box: at most this much changes while they hold still, and someone hides this much.
_UNCHANGED_SHARE, _HIDDEN_SHARE = 0.12, 0.3
_LEAST_BOX, _LEAST_BODY, _CLEAR_BODY = 0.06, 0.03, 0.12  # Of the square of a person's size.
_NEAR, _REACH = 0.1, 0.5  # Of a person's size: a body that has moved touches the first, within the second.
_SUNK = 0.3  # Of a person's size: how far the top of their box has come down when they are down.
_TOP_SINKS_PER_S = 0.05
_MOVED = 0.2
_TRAILING_LEG = 0.4  # Width for height: the last of a walker is low, but narrower than anyone who is down.
# How long the network may miss someone who is not down: while they move, and if they never have.
_MOVING_S, _NEVER_MOVED_S = 1.0, 3.0
_SURE_S, _SURE_CONFIDENCE = 0.5, 0.65  # A figure found for less long, or less clearly, may be a mistake.
_SAME_CORRELATION = 0.5


@dataclass
class _Place:
    cells: np.ndarray  # The picture in which the person was last placed,
    box_px: np.ndarray  # and their box in it.
    first_box_px: np.ndarray
    top_px: float  # The highest that they have lately reached.
    size_px: float  # When they were last detected.
    stamp_s: float
    has_moved: bool = False
    detected_for_s: float = 0.0
    was_clear: bool = False
    is_leaving: bool = False  # They were last detected upright at a side of the picture.
    foreground: float = 0.0  # How much of them stood out from the room there, as `_LEAST_BODY` counts it.

    def is_down(self, box_px: np.ndarray) -> bool:
        left, top, right, bottom = box_px.tolist()
        return right - left > bottom - top or top - self.top_px > _SUNK * self.size_px


class _View(NamedTuple):
    cells: np.ndarray
    cells_per_px: float
    detected: np.ndarray  # Which cells the people cover whom the network has just found.
    is_same: bool  # Neither the camera nor the light has changed.


class Holder:
    def __init__(self) -> None:
        self._foreground = Foreground()
        self._places: dict[int, _Place] = {}

    def update(self, tracks: Sequence[Track], small_bgr: np.ndarray, scale: float, stamp_s: float) -> None:
        """Hold those of `tracks` that were in view and have just been missed. `scale` is the image's."""
        cells = cells_of(small_bgr)
        per_px = scale * cells.shape[1] / small_bgr.shape[1]
        is_same = self._foreground.update(cells, (one.now.box_px * per_px for one in tracks), stamp_s)
        self._places = {track.id: self._place(track, cells, per_px, stamp_s) for track in tracks}
        if missed := [track for track in tracks if track.detected_s != stamp_s and not track.part_of]:
            detected = (track.now.box_px * per_px for track in tracks if track.detected_s == stamp_s)
            view = _View(cells, per_px, covered(detected, cells.shape), is_same)
            for track in missed:
                if person := self._find(track.now, self._places[track.id], view, stamp_s - track.detected_s):
                    track.hold(person, stamp_s)
        for track in tracks:
            track.is_down = self._places[track.id].is_down(track.now.box_px)

    def _place(self, track: Track, cells: np.ndarray, per_px: float, stamp_s: float) -> _Place:
        box_px, size_px = track.now.box_px, track.now.size_px
        place = self._places.get(track.id) or _Place(cells, box_px, box_px, box_px[1], size_px, stamp_s)
        if track.detected_s == stamp_s:
            place.detected_for_s += min(stamp_s - place.stamp_s, _SURE_S / 2)
            place.was_clear |= track.now.confidence >= _SURE_CONFIDENCE
            sunk_px = _TOP_SINKS_PER_S * size_px * (stamp_s - place.stamp_s)
            place.cells, place.box_px, place.size_px, place.stamp_s = cells, box_px, size_px, stamp_s
            place.top_px = min(place.top_px + sunk_px, box_px[1])
            place.has_moved |= bool(np.abs(box_px - place.first_box_px).max() > _MOVED * size_px)
            left, _, right, _ = (box_px * per_px).tolist()
            is_upright = width_per_height(box_px) < _TRAILING_LEG or not place.is_down(box_px)
            place.is_leaving = (left < 1 or right > cells.shape[1] - 1) and is_upright
            standing_out = self._foreground.mask & covered([box_px * per_px], cells.shape)
            place.foreground = np.count_nonzero(standing_out) / (size_px * per_px) ** 2
        return place

    def _find(
        self, person: PoseDetection, place: _Place, view: _View, missed_s: float
    ) -> PoseDetection | None:
        """Return a missed person as they now are, or None if they have left."""
        box, square = person.box_px * view.cells_per_px, (place.size_px * view.cells_per_px) ** 2
        inside, is_down = covered([box], view.cells.shape), place.is_down(person.box_px)
        if inside.sum() < _LEAST_BOX * square or (place.detected_for_s < _SURE_S and missed_s > _MOVING_S):
            return None
        if view.detected[inside].mean() > _HIDDEN_SHARE:
            return (
                person
                if is_down and place.was_clear and (view.is_same or missed_s < _NEVER_MOVED_S)
                else None
            )
        if not view.is_same:
            # The room is no guide now. Optical flow has carried the box along, unless it has slipped.
            may_be_falling = place.was_clear and missed_s <= _MOVING_S
            if not (is_down and (may_be_falling or _looks_the_same(place, person.box_px, view))):
                return None
            place.cells, place.box_px = view.cells, person.box_px
            return person
        if changed(view.cells, place.cells)[inside].mean() < _UNCHANGED_SHARE:
            return (
                person
                if is_down or (place.has_moved and place.was_clear) or missed_s < _NEVER_MOVED_S
                else None
            )
        # What stays behind someone who walks out is their shadow.
        if not place.was_clear or place.is_leaving:
            return None
        near, reach = (covered([box], inside.shape, margin) for margin in (_NEAR, _REACH))
        body = self._foreground.around(near, reach & ~view.detected)
        if (foreground := np.count_nonzero(body) / square) < _LEAST_BODY:
            # Dark clothes on a dark sofa are no foreground either. For them only an edge is a way out.
            at_an_edge = inside[:, 0].any() or inside[:, -1].any() or inside[-1].any()
            stays = is_down and place.foreground < _CLEAR_BODY and not at_an_edge
            return person.unseen_in(person.box_px) if stays else None
        # Where the room has never been seen, nothing stands out: the rest of them may be there.
        body |= inside & ~self._foreground.known & np.logical_or.accumulate(body.any(axis=1))[:, None]
        rows, columns = np.nonzero(body)
        corners = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], np.float32)
        box_px = corners / np.float32(view.cells_per_px)
        if not place.is_down(box_px) and missed_s >= _MOVING_S:
            return None
        place.cells, place.box_px, place.foreground = view.cells, box_px, foreground
        return person.unseen_in(box_px)


def _looks_the_same(place: _Place, box_px: np.ndarray, view: _View) -> bool:
    """Tell whether a box shows the pattern that it did before it was carried here, in whatever light."""
    size = np.maximum((box_px[2:] - box_px[:2]) * view.cells_per_px, 2).astype(int).tolist()
    before, now = (
        cv2.getRectSubPix(
            cells.sum(axis=2), size, ((box[:2] + box[2:]) / 2 * view.cells_per_px - 0.5).tolist()
        )
        for cells, box in ((place.cells, place.box_px), (view.cells, box_px))
    )
    return bool(cv2.matchTemplate(before, now, cv2.TM_CCOEFF_NORMED)[0, 0] > _SAME_CORRELATION)
