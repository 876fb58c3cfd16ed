"""The counter's plane as a camera sees it: a homography and the bend of the lens, and their fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from har_nodes.errors import HarError

UNIT_SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
MAX_BEND = 0.6
CORNER_ERROR_PX = 1.0  # How well a person reads a corner off a picture.
LEAST_PATTERN_ERROR_PX = 0.025
BEND_SIGMAS = 3.0
LEAST_TURN_PX2 = 25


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


@dataclass(frozen=True, eq=False)
class PlaneFit:
    """The best plane, and those one standard deviation away along each independent direction of doubt."""

    plane: Plane
    rivals: Sequence[Plane]

    def error_mm(self, points_px: np.ndarray) -> float:
        """Return the root mean square error of a position, at the worst of `points_px`."""
        offsets_mm = [rival.to_mm(points_px) - self.plane.to_mm(points_px) for rival in self.rivals]
        return float(np.linalg.norm(offsets_mm, axis=(0, 2)).max())

    @property
    def bend_error(self) -> float:
        return float(np.linalg.norm([rival.bend - self.plane.bend for rival in self.rivals]))


def fit_corners(
    corners_px: np.ndarray, size_mm: tuple[float, float], image_size: tuple[int, int]
) -> PlaneFit:
    """Fit the counter's lower left, lower right, upper right and upper left corners."""
    sides = np.roll(corners_px, -1, axis=0) - corners_px
    turns = np.linalg.det(np.stack([sides, np.roll(sides, -1, axis=0)], axis=1))
    if not (turns < -LEAST_TURN_PX2).all():  # An image's y points down, so a left turn is negative.
        raise HarError(
            "the corners must go around the counter in this order, as seen by someone standing at it: "
            "lower left, lower right, upper right, upper left"
        )
    return _fit(UNIT_SQUARE * size_mm, corners_px[None], image_size, CORNER_ERROR_PX, bent=False)


def fit_sheets(
    points_mm: np.ndarray, sheets_px: Sequence[np.ndarray], image_size: tuple[int, int]
) -> PlaneFit:
    """Fit copies of one pattern. The one nearest the lower left sets the axes; the others lie anywhere."""
    px_to_mm = cv2.findHomography(sheets_px[0], points_mm)[0]
    ordered = np.array(sorted(sheets_px, key=lambda sheet: transform(px_to_mm, sheet).sum()))
    fit = _fit(points_mm, ordered, image_size, LEAST_PATTERN_ERROR_PX, bent=True)
    if BEND_SIGMAS * fit.bend_error < abs(fit.plane.bend) < MAX_BEND:
        return fit
    return _fit(points_mm, ordered, image_size, LEAST_PATTERN_ERROR_PX, bent=False)


def _fit(
    points_mm: np.ndarray,
    copies_px: np.ndarray,
    image_size: tuple[int, int],
    least_error_px: float,
    bent: bool,
) -> PlaneFit:
    """Minimize the error in pixels over the homography, each further copy's turn and shift, and the bend."""
    from scipy.optimize import least_squares  # Slow to import, and a running robot never fits.

    homography = cv2.findHomography(points_mm, copies_px[0])[0]
    pattern = points_mm @ [1, 1j]
    start = list(homography.flat[:8])
    for placed in transform(np.linalg.inv(homography), copies_px[1:]) @ [1, 1j]:
        turn = np.angle(np.vdot(pattern - pattern.mean(), placed))
        shift = placed.mean() - pattern.mean() * np.exp(1j * turn)
        start += [turn, shift.real, shift.imag]

    def plane_of(values: np.ndarray) -> Plane:
        return Plane(np.append(values[:8], 1).reshape(3, 3), image_size, float(values[-1]) if bent else 0.0)

    def residuals_px(values: np.ndarray) -> np.ndarray:
        plane = plane_of(values)
        turn, x, y = np.append([0, 0, 0], values[8 : len(start)]).reshape(-1, 3, 1).swapaxes(0, 1)
        placed = pattern * np.exp(1j * turn) + x + 1j * y
        expected_px = transform(plane.mm_to_px, np.dstack([placed.real, placed.imag]))
        return (expected_px - plane.straighten(copies_px)).ravel()

    result = least_squares(residuals_px, start + [0.0] * bent, "3-point", x_scale="jac")
    sigma_px = max(np.sqrt(2 * result.cost / max(len(result.fun) - len(result.x), 1)), least_error_px)
    _, strengths, directions = np.linalg.svd(result.jac, full_matrices=False)
    rivals = result.x + sigma_px * directions / strengths[:, None]
    return PlaneFit(plane_of(result.x), [plane_of(values) for values in rivals])
