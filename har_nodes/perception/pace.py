"""How soon people need the pose network again: the faster their joints move, the sooner."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from har_nodes.body import SIDES
from har_nodes.perception.tracking import PoseDetection, Track
from har_nodes.records import COCO_JOINTS, SEEN

# Of a person's size: how far optical flow may carry a joint, and a raised hand sideways, which may be a wave.
_STEP, _WAVE_STEP = 0.12, 0.04
_LONGEST_WAIT_S, _EMPTY_WAIT_S, _LONGEST_PERIODS = 0.45, 0.18, 4.5
# The full rate lasts this long after someone was missed; and after a wave's step, to outlast the hand's turn.
_SEARCH_S, _WAVE_S = 1.0, 0.45
_WRISTS, _ELBOWS, _SHOULDERS = (
    np.array([COCO_JOINTS.index(f"{side}_{part}") for side in SIDES])
    for part in ("wrist", "elbow", "shoulder")
)


class Pace:
    """The wait at most doubles from one run to the next, and ends early once flow has gone a whole step."""

    def __init__(self) -> None:
        self._poses: dict[int, np.ndarray] = {}
        self._ran_s = self._hurried_until_s = -math.inf
        self._wait_s = 0.0

    def is_due(self, tracks: Sequence[Track], stamp_s: float, rate_hz: float) -> bool:
        """Whoever raises the full `rate_hz` also gets more runs for calm people."""
        return stamp_s - self._ran_s >= min(self._wait_s, _LONGEST_PERIODS / rate_hz) or any(
            max(_steps(self._poses[track.id], track.now)) > 1 for track in tracks if track.id in self._poses
        )

    def note_run(
        self, tracks: Sequence[Track], changed: np.ndarray, cells_per_px: float, stamp_s: float
    ) -> None:
        """Take everyone in view after a run, and the picture's cells that have changed since the last."""
        detected = {track.id: track.now for track in tracks if track.detected_s == stamp_s}
        hurry_s, steps = _SEARCH_S * bool(self._poses.keys() - detected.keys()), 0.5
        # A joint that jumps over still pixels is the network's doubt, and no motion.
        near_change = cv2.dilate(changed.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
        for key in detected.keys() & self._poses.keys():
            ends = np.array([self._poses[key], detected[key].keypoints])[..., :2] * cells_per_px
            columns, rows = ends.clip(0, np.subtract(changed.shape[::-1], 1)).astype(int).T
            own, of_wave = _steps(self._poses[key], detected[key], near_change[rows, columns].any(axis=1))
            hurry_s, steps = max(hurry_s, _WAVE_S * (of_wave > 1)), max(steps, own)
        self._hurried_until_s = max(self._hurried_until_s, stamp_s + hurry_s)
        if stamp_s < self._hurried_until_s or detected.keys() - self._poses.keys():
            self._wait_s = 0.0
        else:
            self._wait_s = min((stamp_s - self._ran_s) / steps, _LONGEST_WAIT_S if tracks else _EMPTY_WAIT_S)
        self._poses = {key: person.keypoints.copy() for key, person in detected.items()}
        self._ran_s = stamp_s


def _steps(
    before: np.ndarray, person: PoseDetection, counted: np.ndarray | bool = True
) -> tuple[float, float]:
    """Return the steps from the keypoints `before`: of the fastest `counted` joint, and of a raised hand."""
    now, size_px = person.keypoints, person.size_px
    seen = np.minimum(before[:, 2], now[:, 2]) >= SEEN
    if not seen.any():
        return 1.0, 0.0
    across, down = (now[:, :2] - before[:, :2]).T * (seen & counted) / size_px
    is_raised = now[_WRISTS, 1] < np.minimum(now[_ELBOWS, 1], now[_SHOULDERS, 1] + _STEP * size_px)
    return np.hypot(across, down).max() / _STEP, np.abs(across[_WRISTS] * is_raised).max() / _WAVE_STEP
