"""Whether the camera itself moved: by odometry, and by the picture."""

import math
from collections.abc import Iterable
from enum import Enum, auto

import cv2
import numpy as np

from har_nodes.counter.regions import Region
from har_nodes.counter.thresholds import (
    BARELY,
    BETTER_FIT,
    GAP_PX,
    GOOD_FIT,
    MAX_CORNER_ERROR,
    MAX_ERROR_PX,
    MAX_TREMOR_PX,
    MIN_CORNERS,
    MIN_PATTERN,
    MIN_SPEED_M_S,
    MIN_TREMOR_PX,
    MIN_TURN_RAD_S,
    MOSTLY,
    WORN,
)
from har_nodes.records import RobotPose

GRID = (10, 8)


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


class CameraState(Enum):
    SAME = auto()
    SHIFTED = auto()
    LOST = auto()
    """Covered, or somewhere else."""
    DARK = auto()


class Corners:
    """Corners all over one picture, to be looked for in later ones."""

    def __init__(self, picture: np.ndarray) -> None:
        self._tremor = np.zeros(2)
        self.pick(picture)

    def pick(self, picture: np.ndarray) -> None:
        """Take new corners from a picture without tremor."""
        self._detail = _detail(picture)
        strength = cv2.cornerMinEigenVal(self._detail, 7)
        usable = np.zeros_like(self._detail)
        usable[5:-5, 5:-5] = strength[5:-5, 5:-5] > max(1e-4, 4 * np.median(strength[::4, ::4]))
        corners = cv2.goodFeaturesToTrack(self._detail, 80, 0.005, 20, mask=usable, blockSize=7)
        self._points = np.zeros((0, 2), np.float32) if corners is None else corners[:, 0]
        self.worn = False

    def camera_state(self, picture: np.ndarray, movable: Iterable[Region]) -> CameraState:
        """Compare `picture` with the first; corners on `movable` regions may vanish at any time."""
        if len(self._points) < MIN_CORNERS:
            return CameraState.SAME
        detail = _detail(picture)
        found, status, error = cv2.calcOpticalFlowPyrLK(
            self._detail, detail, self._points, self._points.copy(), winSize=(13, 13), maxLevel=3
        )
        seen = (status.ravel() == 1) & (error.ravel() < MAX_CORNER_ERROR)
        self.worn = seen.mean() < WORN
        stayed = seen & (np.linalg.norm(found - self._points - self._tremor, axis=1) < MAX_ERROR_PX)
        if stayed.mean() > MOSTLY:
            self._tremor = np.median((found - self._points)[stayed], axis=0)
            return CameraState.SHIFTED if np.abs(self._tremor).max() > MAX_TREMOR_PX else CameraState.SAME
        misfit = self._misfit(detail, np.column_stack([np.eye(2), self._tremor]))
        if seen.sum() >= MIN_CORNERS // 2:
            motion, _ = cv2.estimateAffinePartial2D(self._points[seen], found[seen], ransacReprojThreshold=1)
            if motion is not None and self._explains(self._misfit(detail, motion), misfit):
                steps = cv2.transform(self._points[None], motion)[0] - self._points
                self._tremor = steps.mean(axis=0)
                return CameraState.SHIFTED if np.abs(steps).max() > MAX_TREMOR_PX else CameraState.SAME
        fixed = np.ones(len(seen), bool)
        for region in movable:
            fixed &= ~region.grown(GAP_PX).mask[tuple(self._points.astype(int).T[::-1])]
        lost = (
            fixed.sum() >= MIN_CORNERS and stayed[fixed].mean() < BARELY and np.nanmean(misfit) > BETTER_FIT
        )
        return CameraState.LOST if lost else CameraState.SAME

    @property
    def trembles(self) -> bool:
        return bool(np.linalg.norm(self._tremor) > MAX_ERROR_PX)

    def steadied(self, picture: np.ndarray) -> np.ndarray:
        """Return the picture last given to `camera_state` without the camera's tremor."""
        if np.abs(self._tremor).max() < MIN_TREMOR_PX:
            return picture
        back = np.column_stack([np.eye(2), -self._tremor])
        return cv2.warpAffine(picture, back, picture.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)

    def _misfit(self, detail: np.ndarray, motion: np.ndarray) -> np.ndarray:
        """Return, for each grid cell, the part of its pattern that `motion` leaves unexplained, or NaN."""
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        back = cv2.warpAffine(
            detail, motion, detail.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        pattern, rest = (
            cv2.resize(
                cv2.absdiff(self._detail, other).astype(np.float32), GRID, interpolation=cv2.INTER_AREA
            )
            for other in (np.full_like(back, 128), back)
        )
        return np.where(pattern >= min(MIN_PATTERN, pattern.max()), rest / (pattern + 1e-6), np.nan)

    @staticmethod
    def _explains(moved: np.ndarray, stayed: np.ndarray) -> bool:
        """Tell whether cells far apart fit a moved camera, and hardly any fits only one that stayed."""
        for_it, against = (
            (moved < GOOD_FIT) & (moved < BETTER_FIT * stayed),
            (stayed < GOOD_FIT) & (stayed < BETTER_FIT * moved),
        )
        if for_it.sum() < max(4, 6 * against.sum()):
            return False
        return bool((np.ptp(np.argwhere(for_it), axis=0) >= np.divide(for_it.shape, 2)).any())


def _detail(picture: np.ndarray) -> np.ndarray:
    """Return brightness over its local mean, which a change of light leaves as it is."""
    gray = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), (5, 5), 0)
    lifted = cv2.convertScaleAbs(gray, alpha=0.94, beta=15)
    return cv2.divide(lifted, cv2.blur(lifted, (25, 25)), scale=128)
