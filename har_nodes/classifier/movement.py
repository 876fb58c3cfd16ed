"""Whether a figure has ever moved. A picture never does, however the camera moves."""

import math

import numpy as np

from har_nodes.records import MAX_COORDINATE, Skeleton

_SURE_JOINT, _LEAST_JOINTS = 0.8, 4
_MOVED = 0.3  # Of the joints' spread: how far one must be from where it first was.
_LASTING_S, _STEP_S = 0.25, 0.085


class Movement:
    """Compares the pose with the first one, whatever their place and size in the picture."""

    def __init__(self) -> None:
        self.has_moved = False
        self._first = np.zeros(0, complex)
        self._still_s, self._compared_s = 0.0, -math.inf

    def update(self, person: Skeleton, stamp_s: float) -> None:
        if self.has_moved or 0 < stamp_s - self._compared_s < _STEP_S:
            return
        self._compared_s = stamp_s
        if len(person.joints_px) != len(person.joint_confidences):
            return
        sure = (person.joint_confidences >= _SURE_JOINT) & (np.abs(person.joints_px) < MAX_COORDINATE).all(
            axis=1
        )
        if sure.sum() < _LEAST_JOINTS:
            return
        points = np.where(sure[:, None], person.joints_px, np.nan) @ np.array([1, 1j])
        shared = sure & np.isfinite(self._first) if len(self._first) == len(points) else np.zeros(0, bool)
        if shared.sum() < _LEAST_JOINTS:
            self._first, self._still_s = points, stamp_s
        elif np.abs(_standardized(points[shared]) - _standardized(self._first[shared])).max() < _MOVED:
            self._still_s = stamp_s
        self.has_moved = stamp_s - self._still_s > _LASTING_S


def _standardized(points: np.ndarray) -> np.ndarray:
    offsets = points - points.sum() / len(points)
    return offsets / max(math.sqrt(np.vdot(offsets, offsets).real / len(points)), 1e-6)
