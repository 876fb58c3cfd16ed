"""What the gallery keeps of a view: RG chromaticity histograms, from which no picture can be rebuilt.

Galleries store `view_histogram` and no pixels, so a change to it needs a new gallery format, beside this one.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from har_nodes.counter.regions import filled

BINS = 10
SIDE_PX = 28  # Every object is scaled to this squared area, so that near and far views are equally sharp.
BLACK_LEVEL = 50
WHITE_LEVEL = 200
DIMMEST_WHITE = 80  # Dimmer objects are not brightened further: they are black, not badly lit.
GRAY_RADIUS = 0.08  # Cells are evenly spaced within this distance from gray, and logarithmically beyond.

# The bins along each axis of each part of a view's histogram, and that part's share of the whole.
_PARTS = (
    ((BINS, BINS), 0.225),
    ((BINS, BINS, 4), 0.225),
    ((BINS, BINS, 4), 0.225),
    ((7, 7, 5), 0.225),
    ((9, 8), 0.085),
    ((4,), 0.015),
)
VIEW_SIZE = sum(int(np.prod(shape)) for shape, _ in _PARTS)


def paper_histogram(image_bgr: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Return the share of pixels in each of the paper's 10 x 10 (r, g) cells, then in black and in white."""
    pixels = image_bgr[mask > 0].astype(int)
    cells = BINS * pixels // (pixels.sum(axis=1, keepdims=True) + 1)
    bins = np.select(
        [pixels.max(axis=1) < BLACK_LEVEL, pixels.min(axis=1) > WHITE_LEVEL],
        [BINS**2, BINS**2 + 1],
        cells[:, 2] * BINS + cells[:, 1],
    )
    return (np.bincount(bins, minlength=BINS**2 + 2) / len(bins)).astype(np.float32)


def view_histogram(image_bgr: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Return (VIEW_SIZE,) shares that sum to 1, and change little with size, rotation and exposure.

    The parts, in order: chromaticity, with colorful pixels counting most; chromaticity against brightness,
    and against edge strength; each pixel's contrast with its surroundings; the outline; the overall
    brightness. The mask must not be empty.
    """
    image, depth_px = _standard_size(image_bgr, mask)
    inside = depth_px > 0
    # The outermost pixels are mixed with whatever is behind the object.
    weight_map = np.clip((depth_px - 1.5) / 2, 0.02, 1) * inside
    weights, depths = weight_map[inside], depth_px[inside]
    brightest = np.percentile(image[weight_map >= weights.max() / 2].max(axis=1), 90)
    image /= max(brightest, DIMMEST_WHITE)

    colors = _colors(image[inside])
    surroundings = _blur(image * weight_map[..., None], 3)[inside] / _blur(weight_map, 3)[inside, None]
    contrast = colors - _colors(surroundings)
    cells = (colors[:2] + 1) / 2
    points = np.argwhere(inside)
    radii = np.linalg.norm(points - points.mean(axis=0), axis=1)
    samples = (
        (cells, weights * (0.05 + colors[0] ** 2 + colors[1] ** 2)),
        ((*cells, colors[2]), weights),
        ((*cells, _edge_strength(image)[inside]), weights),
        (0.5 + 1.4 * contrast, weights),
        ((radii / SIDE_PX, 1.7 * depths / SIDE_PX), np.ones_like(weights)),
        (np.log2([[brightest / 16 + 1]]) / 4, np.ones(1)),
    )
    parts = (
        share * _soft_histogram(*sample, shape)
        for sample, (shape, share) in zip(samples, _PARTS, strict=True)
    )
    return np.concatenate(list(parts)).astype(np.float32)


def _standard_size(image_bgr: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the object's box at SIDE_PX² of object, and each pixel's distance from the outline."""
    # A hole is most often a part of the object that has the color of what is behind it.
    solid = filled(mask > 0).view(np.uint8)
    left, top, width, height = cv2.boundingRect(solid)
    box = np.s_[top : top + height, left : left + width]
    scale = min(SIDE_PX / np.sqrt(cv2.countNonZero(solid[box])), 8 * SIDE_PX / max(width, height))
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    resampling = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    pixels = np.broadcast_to(image_bgr[box], (max(height, 2), width, 3))  # OpenCV 4.5 fails on one pixel.
    image = cv2.resize(pixels, size, interpolation=resampling).astype(np.float32)
    cover = cv2.resize(solid[box] * np.uint8(255), size, interpolation=resampling)
    outline = np.pad(cover >= cover.max() / 2, 1).view(np.uint8)
    return image, cv2.distanceTransform(outline, cv2.DIST_L2, 3)[1:-1, 1:-1]


def _colors(pixels: np.ndarray) -> np.ndarray:
    """Return (3, N): the (r, g) offset from gray as red-green and yellow-blue in -1..1, then brightness."""
    lifted = pixels + 0.05  # Draws black, whose hue is noise, toward gray.
    _, g, r = (lifted / lifted.sum(axis=1, keepdims=True) - 1 / 3).T
    offsets = np.array([(r - g) * np.sqrt(0.5), (r + g) * np.sqrt(1.5)])
    radii = np.hypot(*offsets) + 1e-6
    stretch = np.arcsinh(radii / GRAY_RADIUS) / np.arcsinh(0.55 / GRAY_RADIUS) / radii
    return np.vstack([offsets * stretch, pixels.max(axis=1)])


def _edge_strength(image: np.ndarray) -> np.ndarray:
    """Return 0 on a flat surface, and about 1 on black and white print."""
    logarithm = np.log(_blur(image, 0.7) + 0.15)
    squares = cv2.Sobel(logarithm, -1, 1, 0) ** 2 + cv2.Sobel(logarithm, -1, 0, 1) ** 2
    return np.log1p(np.sqrt(squares.mean(axis=2)) / 0.12) / 2.7


def _blur(image: np.ndarray, sigma_px: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma_px)


def _soft_histogram(
    coordinates: Sequence[np.ndarray] | np.ndarray, weights: np.ndarray, shape: tuple[int, ...]
) -> np.ndarray:
    """Share each sample, with coordinates in 0..1, among its nearest bins: no color sits on a bin's edge."""
    indices = np.zeros((1, len(weights)), int)
    shares = weights[None] / weights.sum()
    for coordinate, bins in zip(coordinates, shape, strict=True):
        position = np.clip(coordinate * (bins - 1), 0, bins - 1.001)
        lower = position.astype(int)
        above = shares * (position - lower)
        indices = np.concatenate([indices * bins + lower, indices * bins + lower + 1])
        shares = np.concatenate([shares - above, above])
    return np.bincount(indices.ravel(), shares.ravel(), int(np.prod(shape)))
