"""A counter in a kitchen, seen by a pinhole camera whose pose is known."""

import functools
import tempfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from har_nodes.counter.calibration.pattern import write_pattern
from har_nodes.records import Frame, Header

SIZE_MM = (1200.0, 600.0)
CORNERS_MM = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * SIZE_MM
GRID_MM = np.mgrid[0:1201:100, 0:601:100].reshape(2, -1).T.astype(float)
ROOM_MM = 900
DOUBLING = np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]])


@functools.cache
def printed_sheet():
    """The pattern as printed, at two pixels a millimeter."""
    pytest.importorskip("matplotlib", reason="drawing the pattern needs the `plots` extra")
    with tempfile.TemporaryDirectory() as folder:
        write_pattern(Path(folder, "pattern.png"))
        sheet = cv2.imread(f"{folder}/pattern.png")
    return cv2.resize(sheet, (594, 420), interpolation=cv2.INTER_AREA) // 5 * 4 + 25


@functools.cache
def room(seed):
    """The counter among furniture, from above, at half a pixel a millimeter."""
    random = np.random.default_rng(seed)
    image = np.full((ROOM_MM + 300, ROOM_MM + 600, 3), 90, np.uint8)
    for _ in range(120):
        corner = random.integers(0, image.shape[1::-1])
        far = corner + random.integers(20, 200, 2)
        cv2.rectangle(image, corner.tolist(), far.tolist(), random.integers(30, 160, 3).tolist(), -1)
    image[ROOM_MM // 2 : -ROOM_MM // 2, ROOM_MM // 2 : -ROOM_MM // 2] = (150, 180, 205)
    return image


@dataclass(frozen=True)
class Camera:
    tilt_deg: float = 40.0  # From straight down.
    turn_deg: float = 8.0
    distance_mm: float = 1500.0
    target_mm: tuple[float, float] = (600.0, 280.0)
    width_px: int = 640
    barrel: float = 0.0  # OpenCV's k1.
    seed: int = 0

    @property
    def size(self):
        return self.width_px, self.width_px * 3 // 4

    @property
    def lens(self):
        width, height = self.size
        return np.array([[0.82 * width, 0, width / 2], [0, 0.82 * width, height / 2], [0, 0, 1]])

    @property
    def mm_to_px(self):
        rotation = Rotation.from_euler("zx", [self.turn_deg, 180 - self.tilt_deg], degrees=True).as_matrix()
        shift = [0, 0, self.distance_mm] - rotation[:, :2] @ self.target_mm
        return self.lens @ np.column_stack([rotation[:, :2], shift])

    def to_px(self, points_mm):
        rays = cv2.perspectiveTransform(
            np.array([points_mm], float), np.linalg.inv(self.lens) @ self.mm_to_px
        )[0]
        rays *= 1 + self.barrel * (rays**2).sum(axis=1, keepdims=True)
        return cv2.perspectiveTransform(rays[None], self.lens)[0]

    def frame(self, sheets=(), noise=2.0):
        """`sheets` holds the x, y and turn in degrees of each sheet's lower left corner."""
        image = np.zeros((self.size[1] * 2, self.size[0] * 2, 3), np.uint8)
        self._paint(image, room(self.seed), 2.0, -ROOM_MM, -ROOM_MM, 0)
        for sheet in sheets:
            self._paint(image, printed_sheet(), 0.5, *sheet)
        if self.barrel:
            lens = DOUBLING @ self.lens
            pixels = np.mgrid[: image.shape[1], : image.shape[0]].T.reshape(-1, 1, 2).astype(np.float32)
            sources = cv2.undistortPoints(pixels, lens, np.array([self.barrel, 0, 0, 0]), P=lens)
            image = cv2.remap(image, sources.reshape(len(image), -1, 2), None, cv2.INTER_LINEAR)
        image = cv2.GaussianBlur(cv2.resize(image, self.size, interpolation=cv2.INTER_AREA), (0, 0), 0.6)
        image = image * np.linspace(0.75, 1.05, self.width_px)[:, None]  # A window on the right.
        grain = np.random.default_rng(self.seed).normal(0, noise, (*image.shape[:2], 1))
        return Frame(Header(), (image + grain).round().clip(0, 255).astype(np.uint8))

    def _paint(self, image, picture, pixel_mm, x_mm, y_mm, turn_deg):
        top_mm = (len(picture) - 0.5) * pixel_mm
        to_mm = np.array([[pixel_mm, 0, pixel_mm / 2], [0, -pixel_mm, top_mm], [0, 0, 1]])
        placing = Rotation.from_euler("z", turn_deg, degrees=True).as_matrix()
        placing[:2, 2] = x_mm, y_mm
        smooth = cv2.GaussianBlur(picture, (0, 0), 0.5 / pixel_mm)
        warp = DOUBLING @ self.mm_to_px @ placing @ to_mm
        cv2.warpPerspective(smooth, warp, image.shape[1::-1], image, borderMode=cv2.BORDER_TRANSPARENT)
