"""From the reduced picture to image pixels and counter millimeters."""

import math

import cv2
import numpy as np

from har_nodes.counter.calibration.calibration import Calibration
from har_nodes.counter.regions import Region, grow, standing_out
from har_nodes.counter.thresholds import BARELY, MIN_MOVE_PX, NEARLY_ALL
from har_nodes.records import Frame

RECHECK_S = 1.0
CUT_OUT_MARGIN_PX = 5
SMALL_PX = 400


class Placement:
    """Uses the calibration from the moment that it is seen to hold, for one pose of the camera."""

    def __init__(self, frame: Frame, shape: tuple[int, ...], calibration: Calibration | None) -> None:
        self._image_size = (frame.image_bgr.shape[1], frame.image_bgr.shape[0])
        self._scale = np.divide(self._image_size, shape[::-1])
        self._unproven = calibration
        self._calibration: Calibration | None = None
        self._checked_s = -math.inf
        self.watched = np.ones(shape, bool)

    @property
    def metric(self) -> bool:
        return self._calibration is not None

    def check(self, frame: Frame) -> bool:
        """Return True as the calibration comes into use. It is tried again: someone may be in the way."""
        if self._unproven is None or frame.header.stamp_s - self._checked_s < RECHECK_S:
            return False
        self._checked_s = frame.header.stamp_s
        if not self._unproven.holds(frame):
            return False
        corners = np.round(self._unproven.area_px(self._image_size) / self._scale).astype(np.int32)
        self.watched = cv2.fillPoly(np.zeros(self.watched.shape, np.uint8), [corners], (1,)).view(bool)
        self._calibration, self._unproven = self._unproven, None
        return True

    def watches(self, region: Region) -> bool:
        """A tall object at the back of the counter has only its foot on it."""
        return region.share(self.watched) > BARELY

    def box_px(self, region: Region) -> np.ndarray:
        return (region.box * np.tile(self._scale, 2)).astype(np.float32)

    def position_mm(self, region: Region) -> np.ndarray:
        if self._calibration is None:
            return np.full(2, np.nan)
        return self._calibration.to_mm(region.centroid * self._scale - 0.5, self._image_size)

    def apart(self, first: Region, second: Region, tolerance_mm: float) -> bool:
        """Tell whether two places differ by more than the tolerance and than what can be measured."""
        if math.dist(first.centroid, second.centroid) <= MIN_MOVE_PX:
            return False
        if self._calibration is None:
            return True
        distance_mm = math.dist(self.position_mm(first), self.position_mm(second))
        return distance_mm > max(tolerance_mm, self._calibration.error_mm)

    def cut_out(self, image: np.ndarray, region: Region) -> tuple[np.ndarray, np.ndarray]:
        """Return the part of the full image that `region` covers, and its mask."""
        rows, columns = region.window(CUT_OUT_MARGIN_PX)
        coarse = region.mask[rows, columns]
        left, top = (
            (self._scale * (columns.start, rows.start)).round().clip(max=np.subtract(self._image_size, 1))
        )
        width, height = (self._scale * coarse.shape[::-1]).round().clip(min=1)
        crop = image[int(top) : int(top + height), int(left) : int(left + width)].copy()
        mask = cv2.resize(coarse * np.uint8(255), crop.shape[1::-1]) > 127
        if not mask.any():
            return crop, ~mask
        if region.area > SMALL_PX or self._scale[0] <= 1:
            return crop, mask
        # The reduced picture is too coarse for the outline of a small object.
        zone = Region(grow(mask, round(self._scale[0])))
        finer = standing_out(crop, zone, zone.mask)
        return crop, finer if finer[mask].mean() > NEARLY_ALL else mask
