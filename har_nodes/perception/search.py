"""Where the pose network looks: at the whole frame, and through a zoom at people too small for that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from har_nodes.perception import appearance, geometry
from har_nodes.perception.networks.yolo import Network, shrunk_size
from har_nodes.perception.tracking import PoseDetection, without_duplicates

# A person's longer side in the network's input. Under the first, they are often missed.
_SMALL_PX, _STILL_SMALL_PX, _ZOOMED_PX = 96, 106, 150
_LEAST_ZOOM, _MOST_ZOOM = 1.3, 4.0
_MARGIN = 0.25  # Of a person's size, for the step that they may have taken.
_SAME_ZOOM = 0.25
_MOST_ZOOMS = 2
_CUT_OFF_PX = 2
_DUPLICATE_DISTANCE = 0.12  # Twice the tracker's: two readings of a blurred body differ more.
_HINT_CONFIDENCE = 0.03
_WHOLE_EVERY_S = 0.28
_HINTS_BESIDE_PEOPLE_S = 1.5


@dataclass(frozen=True)
class PoseDetector:
    """The pose network on one image. Each look gives at most `most` people, the clearest first."""

    network: Network
    image_bgr: np.ndarray
    size_px: int
    min_confidence: float
    most: int

    def whole(self) -> list[PoseDetection]:
        found = self.network.detect(self.image_bgr, self.size_px, self.min_confidence)
        detections = []
        for index, keypoints in enumerate(found.keypoints[: self.most]):
            box_px = found.boxes_px[index]
            scale_px_m = geometry.pixels_per_meter(keypoints[:, :2], keypoints[:, 2])
            clothing = appearance.clothing(self.image_bgr, box_px, keypoints)
            features = appearance.inner_features(found, index, scale_px_m)
            confidence = float(found.probabilities[index])
            detections.append(PoseDetection(confidence, box_px, keypoints, scale_px_m, clothing, features))
        return detections

    def zoomed(self, people: Sequence[PoseDetection], most_zooms: int) -> list[PoseDetection]:
        """Look again around those of `people` who are small."""
        found: list[PoseDetection] = []
        for window in _windows(people, self.image_bgr.shape, self.size_px)[:most_zooms]:
            found += _others(self._within(window), found)
        return found

    def _within(self, window: np.ndarray) -> list[PoseDetection]:
        # In the shape of the whole frame, for which the network is already compiled.
        size = shrunk_size(self.image_bgr.shape, self.size_px)
        (left, top), (right, bottom) = window.tolist()
        closer = replace(self, image_bgr=cv2.resize(self.image_bgr[top:bottom, left:right], size))
        origin, step = window[0].astype(np.float32), ((window[1] - window[0]) / size).astype(np.float32)
        # Someone whom the window cuts off is left to another look, unless the frame ends there too.
        low = np.where(window[0] > 0, _CUT_OFF_PX, -1)
        high = np.add(size, np.where(window[1] < self.image_bgr.shape[1::-1], -_CUT_OFF_PX, 1))
        return [
            replace(
                one,
                box_px=(one.box_px.reshape(2, 2) * step + origin).ravel(),
                keypoints=np.column_stack([one.keypoints[:, :2] * step + origin, one.keypoints[:, 2]]),
                scale_px_m=one.scale_px_m * float(step.mean()),
                window=window,
            )
            for one in closer.whole()
            if (one.box_px[:2] > low).all() and (one.box_px[2:] < high).all()
        ]


class PersonSearch:
    """While zooms show everyone who is known, the whole frame is looked at only now and then.

    That is sooner with `has_unseen_change`: the picture has changed away from the people who are known.
    """

    def __init__(self) -> None:
        self.has_unseen_change = False
        self._whole_s = self._hinted_s = -math.inf

    def find(
        self, detector: PoseDetector, known: Sequence[PoseDetection], stamp_s: float
    ) -> list[PoseDetection]:
        """Return the clearest people, the clearest first. `known` are those of a moment ago."""
        found = detector.zoomed(known, _MOST_ZOOMS)
        wait_s = _WHOLE_EVERY_S if self.has_unseen_change else _HINTS_BESIDE_PEOPLE_S
        if not (0 < len(known) <= len(found) and 0 < stamp_s - self._whole_s < wait_s):
            self._whole_s, self.has_unseen_change = stamp_s, False
            if 0 < stamp_s - self._hinted_s < (_HINTS_BESIDE_PEOPLE_S if known else _WHOLE_EVERY_S):
                found += _others(detector.whole(), found)
            else:
                self._hinted_s = stamp_s
                found += _following_hints(detector, found)
        found.sort(key=lambda one: -one.confidence)
        return without_duplicates(found, _DUPLICATE_DISTANCE)[: detector.most]


def _following_hints(detector: PoseDetector, found: list[PoseDetection]) -> list[PoseDetection]:
    """Return the others in the whole frame, with one zoom at the likeliest small figure, however faint."""
    seen = _others(
        replace(detector, min_confidence=min(detector.min_confidence, _HINT_CONFIDENCE)).whole(), found
    )
    sure = [one for one in seen if one.confidence >= detector.min_confidence]
    faint = _others(seen[len(sure) :], sure, least_size=0)
    closer = _others(detector.zoomed(sure + faint, 1), found)
    return closer + _others(sure, closer)


def _others(
    new: list[PoseDetection], earlier: list[PoseDetection], least_size: float = 0.5
) -> list[PoseDetection]:
    """Leave out those of `new` that an earlier one, of at least that share of their size, covers."""

    def covers(old: PoseDetection, one: PoseDetection) -> bool:
        inside = (old.box_px[:2] <= one.center_px).all() and (one.center_px <= old.box_px[2:]).all()
        return bool(inside) and old.size_px >= least_size * one.size_px

    return [one for one in new if not any(covers(old, one) for old in earlier)]


def _windows(people: Sequence[PoseDetection], shape: tuple[int, ...], size_px: int) -> list[np.ndarray]:
    """Return the corners of windows around the small ones. Neighbors share one, and the first come first."""
    groups: list[list[PoseDetection]] = []
    for one in people:
        small_px = _SMALL_PX if one.window is None else _STILL_SMALL_PX
        if one.size_px * size_px / max(shape[:2]) < small_px:
            near = (group for group in groups if _window([*group, one], shape, size_px) is not None)
            if group := next(near, None):
                group.append(one)
            else:
                groups.append([one])
    return [window for group in groups if (window := _window(group, shape, size_px)) is not None]


def _window(people: Sequence[PoseDetection], shape: tuple[int, ...], size_px: int) -> np.ndarray | None:
    frame_px, largest_px = np.array(shape[1::-1]), max(one.size_px for one in people)
    corners = np.concatenate([one.box_px.reshape(2, 2) for one in people])
    start, end = corners.min(axis=0), corners.max(axis=0)
    fits = (frame_px / (end - start + 2 * _MARGIN * largest_px)).min()
    zoom = min(fits, _ZOOMED_PX / size_px * frame_px.max() / largest_px, _MOST_ZOOM)
    if zoom < _LEAST_ZOOM:
        return None
    side_px = np.ceil(frame_px / zoom)
    # The last window stays while it suits, so that someone who holds still is seen the same each time.
    if (last := people[0].window) is not None and abs(math.log(np.ptp(last[:, 0]) / side_px[0])) < _SAME_ZOOM:
        room = np.array([start - _MARGIN / 2 * largest_px, end + _MARGIN / 2 * largest_px]).clip(0, frame_px)
        if (last[0] <= room[0]).all() and (room[1] <= last[1]).all():
            return last
    first = ((start + end - side_px) / 2).round().clip(0, frame_px - side_px)
    return np.array([first, first + side_px], int)
