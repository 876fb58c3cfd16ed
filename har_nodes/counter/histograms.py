"""The paper's RG chromaticity histogram."""

import cv2
import numpy as np

BINS = 10


def rg_histogram(image_bgr: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
    """Return the share of pixels in each of 10 x 10 (r, g) cells."""
    pixels = image_bgr.astype(np.float32) + 1
    chromaticity = pixels / pixels.sum(axis=2, keepdims=True)
    chosen = None if mask is None else (mask > 0).astype(np.uint8)
    counts = cv2.calcHist([chromaticity], [2, 1], chosen, [BINS, BINS], [0, 1, 0, 1]).ravel()
    return counts / max(counts.sum(), 1)
