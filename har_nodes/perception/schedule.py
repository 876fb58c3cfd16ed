"""When a network is worth running. Decided by stamps and pixels alone, so a replay repeats exactly."""

import math

import cv2
import numpy as np

_THUMBNAIL_CELL_PX = 4
_CHANGED_LEVELS = 12
_CHANGED_CELLS = 2
# Frames never land exactly on a period; without slack, 10 Hz on a 30 Hz camera would become 7.5 Hz.
_SLACK = 0.85


def thumbnail(small: np.ndarray) -> np.ndarray:
    """Average the network-sized image over small cells, which takes out sensor noise."""
    height, width = (max(side // _THUMBNAIL_CELL_PX, 1) for side in small.shape[:2])
    whole_cells = small[: height * _THUMBNAIL_CELL_PX, : width * _THUMBNAIL_CELL_PX]
    return cv2.resize(whole_cells, (width, height), interpolation=cv2.INTER_AREA)


def _changes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return which cells of two thumbnails differ by more than noise."""
    return cv2.absdiff(first, second) > _CHANGED_LEVELS


def is_change(cells: np.ndarray) -> bool:
    return np.count_nonzero(cells) >= _CHANGED_CELLS


def differs(first: np.ndarray, second: np.ndarray) -> bool:
    return is_change(_changes(first, second))


class Schedule:
    """Runs at `rate_hz` while the view changes, and every `recheck_s` while it does not."""

    def __init__(self) -> None:
        self._last_s = -math.inf
        self._last_view = np.zeros((0, 0), np.uint8)
        self.changed = np.zeros((0, 0), bool)
        """The cells in which the view last claimed differs from the one before it."""

    def rested(self, stamp_s: float, rate_hz: float) -> bool:
        return not 0 < stamp_s - self._last_s < _SLACK / rate_hz

    def claim(self, stamp_s: float, view: np.ndarray, recheck_s: float) -> bool:
        """Return whether `view` needs a look and, if so, count it as looked at."""
        last = self._last_view
        fresh = 0 < stamp_s - self._last_s < recheck_s
        comparable = last.shape == view.shape
        changed = _changes(last, view) if comparable else np.ones(view.shape, bool)
        if fresh and comparable and not is_change(changed):
            return False
        self._last_s, self._last_view, self.changed = stamp_s, view, changed
        return True
