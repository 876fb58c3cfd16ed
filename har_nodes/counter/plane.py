"""The counter's plane as a camera sees it: a homography, and the bend of the lens."""

from dataclasses import dataclass

import numpy as np

UNIT_SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
MAX_BEND = 0.6


def transform(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return (..., 2) points mapped by `homography`."""
    mapped = points @ homography[:, :2].T + homography[:, 2]
    return mapped[..., :2] / mapped[..., 2:]


@dataclass(frozen=True, eq=False)
class Plane:
    """`mm_to_px` leads to the pixels of a perfect lens.

    The real lens follows the division model: a pixel at r from the image's center, in half diagonals,
    belongs at r / (1 + bend r²).
    """

    mm_to_px: np.ndarray
    image_size: tuple[int, int]
    bend: float = 0.0

    def to_mm(self, points_px: np.ndarray) -> np.ndarray:
        return transform(np.linalg.inv(self.mm_to_px), self.straighten(points_px))

    def straighten(self, points_px: np.ndarray) -> np.ndarray:
        center, squares = self._from_center(points_px)
        return center + (points_px - center) / (1 + self.bend * squares)

    def outline_px(self, size_mm: tuple[float, float]) -> np.ndarray:
        """Return the (N, 2) polygon of as much of the counter as is in view; N may be 0."""
        last_px = np.subtract(self.image_size, 0.5)
        rim_px = self.straighten(np.mgrid[:3, :3].reshape(2, -1).T / 2 * self.image_size - 0.5)
        (left, top), (right, bottom) = rim_px.min(axis=0), rim_px.max(axis=0)
        # Clipped before the division by depth, since a corner may be behind the camera.
        polygon = np.column_stack([UNIT_SQUARE * size_mm, np.ones(4)]) @ self.mm_to_px.T
        for border in ((1, 0, -left), (0, 1, -top), (-1, 0, right), (0, -1, bottom)):
            polygon = _clip(polygon, np.array(border))
        straight = polygon[:, :2] / polygon[:, 2:]
        if not self.bend:
            return straight
        straight = np.linspace(straight, np.roll(straight, -1, axis=0), 8, False, axis=1).reshape(-1, 2)
        center, squares = self._from_center(straight)
        scale = 2 / (1 + np.sqrt(np.maximum(1 - 4 * self.bend * squares, 0)))
        return np.clip(center + (straight - center) * scale, -0.5, last_px)

    def _from_center(self, points_px: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        center = np.subtract(self.image_size, 1) / 2
        return center, ((points_px - center) ** 2).sum(axis=-1, keepdims=True) / (center @ center)


def _clip(polygon: np.ndarray, border: np.ndarray) -> np.ndarray:
    """Return the part of a homogeneous polygon where point · border >= 0."""
    kept = []
    for start, end in zip(polygon, np.roll(polygon, -1, axis=0), strict=True):
        before, after = start @ border, end @ border
        if before >= 0:
            kept.append(start)
        if before * after < 0:
            kept.append(start + (end - start) * before / (before - after))
    return np.reshape(kept, (-1, 3))
