"""Maps the camera's pixels to counter millimeters, for as long as the camera stays in its pose."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from har_nodes import storage
from har_nodes.counter.calibration.landmarks import MAX_LANDMARKS, find_landmarks, in_place
from har_nodes.counter.calibration.pattern import CORNERS_MM, sheet_outline_px
from har_nodes.counter.calibration.plane import MAX_BEND, Plane, PlaneFit, fit_corners, fit_sheets
from har_nodes.errors import HarError
from har_nodes.records import Frame

FORMAT = 1
COUNTER_PERMANENCE = 0.15  # An edge on the counter may be its grain, or a thing that will be taken away.


def default_calibration_path() -> Path:
    return storage.home() / "calibration.npz"


@dataclass(frozen=True, eq=False)
class Calibration:
    """Millimeters run right and away from the counter's lower left corner. Sizes are (width, height)."""

    plane: Plane
    size_mm: tuple[float, float]
    error_mm: float
    landmarks: np.ndarray

    @classmethod
    def from_corners(cls, frame: Frame, corners_px: ArrayLike, size_mm: tuple[float, float]) -> "Calibration":
        """Calibrate from the lower left, lower right, upper right and upper left corners."""
        fit = fit_corners(np.asarray(corners_px, float), size_mm, _size(frame))
        return cls._from_fit(frame, fit, size_mm, ())

    @classmethod
    def from_sheets(
        cls, frame: Frame, sheets_px: Sequence[np.ndarray], size_mm: tuple[float, float]
    ) -> "Calibration":
        """Calibrate from what `pattern.find_sheets` found."""
        return cls._from_fit(frame, fit_sheets(CORNERS_MM, sheets_px, _size(frame)), size_mm, sheets_px)

    @classmethod
    def _from_fit(
        cls, frame: Frame, fit: PlaneFit, size_mm: tuple[float, float], sheets_px: Sequence[np.ndarray]
    ) -> "Calibration":
        width, height = _size(frame)
        area_px = fit.plane.outline_px(size_mm)
        if len(area_px) < 3:
            raise HarError(f"the counter lies outside the picture, which is {width}x{height} pixels")
        permanence = np.ones((height, width), np.float32)
        outline = area_px.round().astype(np.int32)
        cv2.fillPoly(permanence, [outline], (COUNTER_PERMANENCE,))
        cv2.polylines(permanence, [outline], True, (1,), max(width // 80, 1))
        for sheet_px in sheets_px:
            cv2.fillConvexPoly(permanence, sheet_outline_px(sheet_px, margin_mm=50), (0,))
        landmarks = find_landmarks(frame.image_bgr, permanence)
        return cls(fit.plane, size_mm, fit.error_mm(area_px), landmarks)

    @classmethod
    def load(cls, path: Path | None = None) -> "Calibration | None":
        """Read `path`; given None, what `har calibrate` stored, if anything."""
        if path is None and not default_calibration_path().exists():
            return None
        path = path or default_calibration_path()
        facts, arrays = storage.load_arrays(path, "calibration", FORMAT)
        try:
            mm_to_px = arrays["mm_to_px"].astype(float).reshape(3, 3)
            landmarks = arrays["landmarks"].astype(float).reshape(-1, 4)
            width, height = map(int, facts["image_size"])
            width_mm, depth_mm = map(float, facts["size_mm"])
            error_mm, bend = float(facts["error_mm"]), float(facts["bend"])
            numbers = [*np.linalg.inv(mm_to_px).flat, *landmarks.flat, width_mm, depth_mm, error_mm, bend]
            positive = min(width, height, width_mm, depth_mm, MAX_BEND - abs(bend), *landmarks[:, 3]) > 0
            if not np.isfinite(numbers).all() or not positive or len(landmarks) > MAX_LANDMARKS:
                raise ValueError("out of range")
        except (KeyError, TypeError, ValueError, np.linalg.LinAlgError) as error:
            raise HarError(f"{path}: not a calibration file, or damaged") from error
        return cls(Plane(mm_to_px, (width, height), bend), (width_mm, depth_mm), error_mm, landmarks)

    def save(self, path: Path) -> None:
        facts = {
            "image_size": self.plane.image_size,
            "bend": self.plane.bend,
            "size_mm": self.size_mm,
            "error_mm": self.error_mm,
        }
        arrays = {"mm_to_px": self.plane.mm_to_px, "landmarks": self.landmarks}
        storage.save_arrays(path, "calibration", FORMAT, facts, arrays)

    def to_mm(self, points_px: np.ndarray, image_size: tuple[int, int]) -> np.ndarray:
        """Return where (..., 2) pixels of an image of `image_size` lie on the counter's plane."""
        return self.plane.to_mm(_rescale(np.asarray(points_px, float), image_size, self.plane.image_size))

    def area_px(self, image_size: tuple[int, int]) -> np.ndarray:
        """Return the (N, 2) polygon of as much of the counter as is in view."""
        return _rescale(self.plane.outline_px(self.size_mm), self.plane.image_size, image_size)

    def holds(self, frame: Frame) -> bool:
        """Return whether the camera is in its calibrated pose. A view with no edges gave nothing to check."""
        width, height = _size(frame)
        if abs(width / height * self.plane.image_size[1] / self.plane.image_size[0] - 1) > 0.01:
            return False
        return not len(self.landmarks) or in_place(frame.image_bgr, self.landmarks)


def _size(frame: Frame) -> tuple[int, int]:
    return frame.image_bgr.shape[1], frame.image_bgr.shape[0]


def _rescale(points_px: np.ndarray, size: tuple[int, int], new_size: tuple[int, int]) -> np.ndarray:
    return (points_px + 0.5) * np.divide(new_size, size) - 0.5
