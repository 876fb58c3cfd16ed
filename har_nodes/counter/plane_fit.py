"""Fits the counter's plane to what was seen of it, and says how far off the fit may be."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from har_nodes.counter.plane import MAX_BEND, UNIT_SQUARE, Plane, transform
from har_nodes.errors import HarError

CORNER_ERROR_PX = 1.0  # How well a person reads a corner off a picture.
LEAST_PATTERN_ERROR_PX = 0.025
BEND_SIGMAS = 3.0
LEAST_TURN_PX2 = 25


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
