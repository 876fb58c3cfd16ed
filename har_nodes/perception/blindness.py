"""Tells a camera that shows nothing from a room with nobody in it."""

import math

import cv2
import numpy as np

from har_nodes.records import Frame

FROZEN_AFTER_S = 5.0
_SAMPLES, _FINE_CELLS, _CELLS = (192, 144), (96, 72), (32, 24)
# In gray levels. The pose network finds nobody in a picture that is dimmed to less contrast than the first.
_LEAST_CONTRAST, _MOST_NOISE = 1.2, 8.0
_SHADING_SHARE = 0.03  # Of the brightness: what light through a finger or a cloth leaves.
_NOISE_PEAK = 2.5  # White noise reaches 1.5 times its median contrast in the fine cells; JPEG adds to that.
_HOT_CELLS = 3
_DARK_LEVEL = 24
# A picture that had detail keeps it for this long, unless a sparse grid of its pixels moves by these levels.
_LASTS_S, _GRID_PX, _STEADY_LEVELS = 0.2, 40, 8


class BlindnessCheck:
    def __init__(self) -> None:
        self._last_bgr = np.zeros(0, np.uint8)
        self._changed_s = math.inf
        self._clear_s, self._clear_grid = -math.inf, np.zeros(0, np.int16)

    def problem(self, frame: Frame, may_freeze: bool = False) -> str:
        """Return why `frame` says nothing about the room, or "". Only a real camera's images never repeat."""
        image_bgr, last_bgr, stamp_s = frame.image_bgr, self._last_bgr, frame.header.stamp_s
        self._last_bgr = image_bgr
        if not (may_freeze and _same(image_bgr, last_bgr)) or stamp_s < self._changed_s:
            self._changed_s = stamp_s
        if reason := self._blind(image_bgr, stamp_s):
            return f"the camera is blind: {reason}"
        if stamp_s - self._changed_s >= FROZEN_AFTER_S:
            return f"the camera is frozen: one image for {FROZEN_AFTER_S:g} s and more. Restart its driver"
        return ""

    def _blind(self, image_bgr: np.ndarray, stamp_s: float) -> str:
        grid = image_bgr[::_GRID_PX, ::_GRID_PX].astype(np.int16)
        is_recent = 0 < stamp_s - self._clear_s < _LASTS_S and grid.shape == self._clear_grid.shape
        if is_recent and np.abs(grid - self._clear_grid).sum() < _STEADY_LEVELS * grid.size:
            return ""
        reason = _lack_of_detail(image_bgr)
        self._clear_s, self._clear_grid = -math.inf if reason else stamp_s, grid
        return reason


def _same(first: np.ndarray, second: np.ndarray) -> bool:
    return np.array_equal(first[::64], second[::64]) and np.array_equal(first, second)


def _lack_of_detail(image_bgr: np.ndarray) -> str:
    samples = cv2.cvtColor(
        cv2.resize(image_bgr, _SAMPLES, interpolation=cv2.INTER_NEAREST), cv2.COLOR_BGR2GRAY
    )
    fine = cv2.resize(samples.astype(np.float32), _FINE_CELLS, interpolation=cv2.INTER_AREA)
    cells = cv2.resize(fine, _CELLS, interpolation=cv2.INTER_AREA)
    contrast = float(np.partition(_local_contrast(cells), -_HOT_CELLS - 1)[-_HOT_CELLS - 1])
    if contrast >= _MOST_NOISE:
        return ""
    level, noise = float(cells.mean()), float(np.median(_local_contrast(fine)))
    if contrast >= max(_LEAST_CONTRAST, _SHADING_SHARE * level, _NOISE_PEAK * noise):
        return ""
    if level < _DARK_LEVEL:
        return "its picture is black. Uncover the lens, or turn on a light"
    return "its picture has no detail. Uncover the lens, or turn it away from the wall"


def _local_contrast(cells: np.ndarray) -> np.ndarray:
    return np.abs(cells - cv2.blur(cells, (3, 3)))[1:-1, 1:-1].ravel()
