"""Whether the camera itself moved: by odometry, and by the picture."""

import math
from enum import Enum, auto

import cv2
import numpy as np

from har_nodes.records import RobotPose

MIN_SPEED_M_S = 0.01
MIN_TURN_RAD_S = 0.02
MIN_SHIFT_PX = 0.8
MIN_CORNERS = 8


def robot_moved(before: RobotPose | None, now: RobotPose) -> bool:
    """Judge by the reported speeds and by the step between two poses, on odometry's own clock."""
    if abs(now.speed_m_s) > MIN_SPEED_M_S or abs(now.turn_rad_s) > MIN_TURN_RAD_S:
        return True
    if before is None:
        return False
    elapsed_s = min(max(now.header.stamp_s - before.header.stamp_s, 0.1), 1.0)
    step_m = math.hypot(now.x_m - before.x_m, now.y_m - before.y_m)
    turn_rad = abs(math.remainder(now.yaw_rad - before.yaw_rad, math.tau))
    return step_m > MIN_SPEED_M_S * elapsed_s or turn_rad > MIN_TURN_RAD_S * elapsed_s


class View(Enum):
    SAME = auto()
    SHIFTED = auto()
    LOST = auto()
    """Covered, dark, or somewhere else."""


class Landmarks:
    """Corners all over one picture, to be looked for in later ones."""

    def __init__(self, picture: np.ndarray) -> None:
        self._detail = _detail(picture)
        strength = cv2.cornerMinEigenVal(self._detail, 7)
        usable = np.zeros_like(self._detail)
        usable[5:-5, 5:-5] = strength[5:-5, 5:-5] > max(1e-4, 4 * np.median(strength[::4, ::4]))
        corners = cv2.goodFeaturesToTrack(self._detail, 80, 0.005, 20, mask=usable, blockSize=7)
        self._corners = np.zeros((0, 2), np.float32) if corners is None else corners[:, 0]

    def view(self, picture: np.ndarray, movable: np.ndarray | None = None) -> View:
        """Compare `picture` with the first; corners in the mask `movable` may vanish at any time."""
        if len(self._corners) < MIN_CORNERS:
            return View.SAME
        detail = _detail(picture)
        found, status, error = cv2.calcOpticalFlowPyrLK(
            self._detail, detail, self._corners, self._corners.copy(), winSize=(13, 13), maxLevel=3
        )
        seen = (status.ravel() == 1) & (error.ravel() < 10)
        shifted = seen & (np.linalg.norm(found - self._corners, axis=1) > MIN_SHIFT_PX)
        stayed = seen & ~shifted
        if stayed.mean() > 0.2:
            return View.SAME
        if shifted.mean() > 0.4 and self._agree(self._corners[shifted], found[shifted]):
            return View.SHIFTED
        fixed = (
            np.ones(len(seen), bool)
            if movable is None
            else ~movable[tuple(self._corners.astype(int).T[::-1])]
        )
        return View.LOST if fixed.sum() >= MIN_CORNERS and stayed[fixed].mean() < 0.1 else View.SAME

    def _agree(self, before: np.ndarray, now: np.ndarray) -> bool:
        """Tell whether corners that are far apart moved as one."""
        _, inliers = cv2.estimateAffinePartial2D(before, now, ransacReprojThreshold=2)
        agreeing = before[inliers.ravel() == 1]
        return (
            len(agreeing) >= 5 and (np.ptp(agreeing, axis=0) > 0.4 * np.array(self._detail.shape[::-1])).any()
        )


def _detail(picture: np.ndarray) -> np.ndarray:
    """Return brightness over its local mean, which a change of light leaves as it is."""
    gray = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), (5, 5), 0)
    return cv2.divide(cv2.add(gray, (16,)), cv2.add(cv2.blur(gray, (25, 25)), (16,)), scale=128)
