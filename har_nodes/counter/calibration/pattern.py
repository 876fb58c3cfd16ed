"""The printed calibration sheet: its geometry, its file, and where it lies in an image."""

from pathlib import Path

import cv2
import numpy as np

from har_nodes import storage
from har_nodes.errors import HarError
from har_nodes.extras import require_plots

PAPERS_MM = {"a4": (297.0, 210.0), "letter": (279.4, 215.9)}
SQUARES = (9, 6)  # Odd by even, so that the board turned by half a turn shows other colors.
SQUARE_MM = 27.0
MARGIN_MM = np.array([18.0, 26.0])
MAX_SHEETS = 5
SEARCH_SIDES_PX = (1280, 1920)

_COLUMNS, _ROWS = SQUARES[0] - 1, SQUARES[1] - 1
_GRID = np.dstack(np.meshgrid(np.arange(_COLUMNS), np.arange(_ROWS))).reshape(-1, 2)
CORNERS_MM = MARGIN_MM + SQUARE_MM * (_GRID + 1)
"""Where four squares meet, from the sheet's lower left corner."""


def write_pattern(path: Path, paper: str = "a4") -> None:
    """Write the sheet as PDF, SVG or PNG, each of which states its size on paper."""
    if path.suffix.lower() not in (".pdf", ".svg", ".png"):
        raise HarError(f"{path}: the pattern's file name must end in .pdf, .svg or .png")
    require_plots("drawing the pattern")
    from matplotlib.figure import Figure

    width, height = PAPERS_MM[paper]
    figure = Figure(figsize=(width / 25.4 + 1e-6, height / 25.4 + 1e-6), dpi=254)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
    axes.set_axis_off()
    for column, row in np.ndindex(SQUARES):
        if (column + row) % 2 == 0:
            square = MARGIN_MM + SQUARE_MM * (
                np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) + np.array([column, row])
            )
            axes.fill(*square.T, color="black", linewidth=0)
    axes.annotate(
        "Lay this corner on the counter's lower left corner, with this edge along the counter's front.\n"
        f"Print at 100%, not 'fit to page': the board is {SQUARES[0] * SQUARE_MM:g} mm wide.",
        xy=(5, 5),
        xytext=(MARGIN_MM[0], 7),
        fontsize=9,
        color="0.4",
        arrowprops={"arrowstyle": "->", "color": "0.4", "relpos": (0, 0.5)},
    )
    with storage.replacing(path) as scratch:
        figure.savefig(scratch, dpi=254)


def find_sheets(image_bgr: np.ndarray) -> list[np.ndarray]:
    """Return, for each sheet in view, the pixels of its CORNERS_MM."""
    gray = cv2.cvtColor(image_bgr, cv2.COLOR_BGR2GRAY)
    sheets: list[np.ndarray] = []
    while len(sheets) < MAX_SHEETS and (corners_px := _find_board(gray)) is not None:
        sheets.append(_refine(gray, _upright(gray, corners_px)))
        cv2.fillConvexPoly(gray, sheet_outline_px(sheets[-1], margin_mm=5), (128,))
    return sheets


def sheet_outline_px(corners_px: np.ndarray, margin_mm: float) -> np.ndarray:
    """Return the integer polygon that lies `margin_mm` outside the board."""
    low, high = MARGIN_MM - margin_mm, MARGIN_MM + SQUARE_MM * np.array(SQUARES) + margin_mm
    outline_mm = np.array([[low, (high[0], low[1]), high, (low[0], high[1])]])
    return cv2.perspectiveTransform(outline_mm, _sheet_to_image(corners_px))[0].round().astype(np.int32)


def _sheet_to_image(corners_px: np.ndarray) -> np.ndarray:
    return cv2.findHomography(CORNERS_MM, corners_px)[0]


def _find_board(gray: np.ndarray) -> np.ndarray | None:
    for side_px in SEARCH_SIDES_PX:
        scale = min(side_px / max(gray.shape), 4)
        resampling = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        scaled = cv2.resize(gray, None, fx=scale, fy=scale, interpolation=resampling)
        found, corners = cv2.findChessboardCornersSB(scaled, (_COLUMNS, _ROWS), flags=cv2.CALIB_CB_EXHAUSTIVE)
        if found:
            return (corners.reshape(-1, 2).astype(float) + 0.5) / scale - 0.5
    return None


def _upright(gray: np.ndarray, corners_px: np.ndarray) -> np.ndarray:
    """Put the corners in the order of CORNERS_MM: the detector may start from any end."""
    grid = corners_px.reshape(_ROWS, _COLUMNS, 2)
    if np.linalg.det([grid[0, -1] - grid[0, 0], grid[-1, 0] - grid[0, 0]]) > 0:  # An image's y points down.
        grid = grid[::-1]
    x, y = ((grid[:-1, :-1] + grid[1:, 1:]) / 2).round().astype(int).reshape(-1, 2).T
    black = np.indices((_ROWS - 1, _COLUMNS - 1)).sum(axis=0).ravel() % 2 == 0
    if gray[y, x][black].mean() > gray[y, x][~black].mean():
        grid = grid[::-1, ::-1]
    return grid.reshape(-1, 2)


def _refine(gray: np.ndarray, corners_px: np.ndarray) -> np.ndarray:
    """Move each corner to where the image is most nearly point-symmetric over its four squares.

    The detector looks at a few pixels only, and its errors grow a hundredfold at the counter's far end.
    """
    from scipy.ndimage import map_coordinates  # cv2.remap rounds positions to 1/32 of a pixel.

    image = cv2.GaussianBlur(gray.astype(np.float32), (0, 0), 0.8)
    layers = np.dstack([image, np.gradient(image, axis=1), np.gradient(image, axis=0)])
    steps_mm = np.linspace(-0.8, 0.8, 32) * SQUARE_MM
    offsets_mm = np.dstack(np.meshgrid(steps_mm, steps_mm)).reshape(-1, 2)
    homography = _sheet_to_image(corners_px)
    centers_px = cv2.perspectiveTransform(CORNERS_MM[:, None], homography)
    patches_px = cv2.perspectiveTransform(CORNERS_MM[:, None] + offsets_mm, homography)
    shifts_px = np.zeros(centers_px.shape)
    for _ in range(4):
        x, y = np.moveaxis(patches_px + shifts_px, -1, 0)
        samples = np.dstack([map_coordinates(layers[..., i], [y, x], order=1) for i in range(3)])
        asymmetry = samples - samples[:, ::-1]
        uneven_light = (samples[..., :1] + samples[:, ::-1, :1]) * offsets_mm
        causes = np.linalg.pinv(np.dstack([asymmetry[..., 1:], uneven_light])) @ asymmetry[..., :1]
        shifts_px -= causes[:, :2].transpose(0, 2, 1)
    return (centers_px + shifts_px)[:, 0]
