"""Finds the object in a photo that comes without a mask."""

import cv2
import numpy as np

from har_nodes.counter.regions import filled
from har_nodes.errors import HarError

SIDE_PX = 96
LEAST_SIDE_PX = 16
RIM_PX = 2
PLAIN_SPREAD = 8.0  # In 8-bit Lab, as is the next.
LEAST_CONTRAST = 14.0
LEAST_SHARE_IN_CLUTTER = 0.15


def cut_out(photo_bgr: np.ndarray) -> np.ndarray:
    """Return a mask of the object nearest the middle; of the whole photo if that is all one color."""
    height, width = photo_bgr.shape[:2]
    if min(height, width) < LEAST_SIDE_PX:
        raise HarError(
            f"a photo of {width}x{height} pixels is too small: each side needs {LEAST_SIDE_PX} or more"
        )
    scale = SIDE_PX / max(height, width)
    size = (max(round(width * scale), LEAST_SIDE_PX), max(round(height * scale), LEAST_SIDE_PX))
    small = cv2.resize(photo_bgr, size, interpolation=cv2.INTER_AREA)
    x, y = np.meshgrid(np.linspace(-1, 1, size[0]), np.linspace(-1, 1, size[1]))
    rim = np.ones(x.shape, bool)
    rim[RIM_PX:-RIM_PX, RIM_PX:-RIM_PX] = False

    contrast = _contrast_with_backdrop(small, x, y, rim)
    spread = np.percentile(contrast[rim], 60)
    if spread < PLAIN_SPREAD:
        mask = _middle_piece(contrast > max(LEAST_CONTRAST, 4 * spread), x, y)
    else:
        mask = _middle_piece(_grab_cut(small, x, y, rim), x, y)
        # With more of its kind behind it, GrabCut keeps only a scrap of the object.
        mask |= (x / 0.5) ** 2 + (y / 0.78) ** 2 < 1 - mask.mean() / LEAST_SHARE_IN_CLUTTER
    return cv2.resize(mask * np.uint8(255), (width, height)) > 127


def _contrast_with_backdrop(photo: np.ndarray, x: np.ndarray, y: np.ndarray, rim: np.ndarray) -> np.ndarray:
    """Return each pixel's distance from a smoothly shaded backdrop, fitted to most of the photo's rim."""
    lab = cv2.cvtColor(photo, cv2.COLOR_BGR2Lab).astype(float)
    terms = np.dstack([np.ones_like(x), x, y, x * y, x * x - y * y])
    contrast = np.linalg.norm(lab - np.median(lab[rim], axis=0), axis=2)
    for _ in range(3):
        clear = rim & (contrast <= np.percentile(contrast[rim], 60))
        normal = terms[clear].T @ terms[clear] + np.diag([0, 1, 1, 1, 1])
        contrast = np.linalg.norm(lab - terms @ np.linalg.solve(normal, terms[clear].T @ lab[clear]), axis=2)
    return contrast


def _grab_cut(photo: np.ndarray, x: np.ndarray, y: np.ndarray, rim: np.ndarray) -> np.ndarray:
    labels = np.select(
        [rim, (x / 0.1) ** 2 + (y / 0.15) ** 2 < 1, (x / 0.6) ** 2 + (y / 0.8) ** 2 < 1],
        [cv2.GC_BGD, cv2.GC_FGD, cv2.GC_PR_FGD],
        cv2.GC_PR_BGD,
    ).astype(np.uint8)
    cv2.setRNGSeed(0)  # GrabCut starts from k-means.
    cv2.grabCut(photo, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK)
    return (labels == cv2.GC_FGD) | (labels == cv2.GC_PR_FGD)


def _middle_piece(foreground: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the piece that covers most of the middle, without holes."""
    closed = cv2.morphologyEx(foreground.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    count, pieces = cv2.connectedComponents(closed)
    if count == 1:
        return np.ones_like(foreground)
    cover = np.bincount(pieces.ravel(), np.exp(-(x * x + y * y) / 0.4).ravel())
    return filled(pieces == 1 + cover[1:].argmax())
