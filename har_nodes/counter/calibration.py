"""The homography from the camera's pixels to counter millimeters."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from har_nodes import storage
from har_nodes.records import Frame


def default_calibration_path() -> Path:
    return storage.home() / "calibration.npz"


@dataclass(frozen=True, eq=False)
class Calibration:
    homography: np.ndarray
    image_size: tuple[int, int]
    size_mm: tuple[float, float]
    error_mm: float

    @classmethod
    def from_corners(
        cls, frame: Frame, corners_px: np.ndarray, size_mm: tuple[float, float]
    ) -> "Calibration":
        corners_mm = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size_mm
        homography, _ = cv2.findHomography(np.asarray(corners_px, float), corners_mm.astype(float))
        return cls(homography, frame.image_bgr.shape[1::-1], size_mm, 2.0)

    @classmethod
    def load(cls, path: Path | None = None) -> "Calibration | None":
        if path is None and not default_calibration_path().exists():
            return None
        facts, arrays = storage.load_arrays(path or default_calibration_path(), "calibration", 1)
        return cls(arrays["homography"], facts["image_size"], facts["size_mm"], facts["error_mm"])

    def to_mm(self, points_px: np.ndarray, image_size: tuple[int, int]) -> np.ndarray:
        points = np.asarray(points_px, float) * np.divide(self.image_size, image_size)
        return cv2.perspectiveTransform(points.reshape(-1, 1, 2), self.homography).reshape(points.shape)

    def area_px(self, image_size: tuple[int, int]) -> np.ndarray:
        corners_mm = np.array([[[0.0, 0], [1, 0], [1, 1], [0, 1]]]) * self.size_mm
        corners = cv2.perspectiveTransform(corners_mm, np.linalg.inv(self.homography))[0]
        return corners * np.divide(image_size, self.image_size)

    def holds(self, frame: Frame) -> bool:
        return True
