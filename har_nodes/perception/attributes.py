"""The first paper's color and shape attributes of one object."""

import cv2
import numpy as np

_SIDE = 32
_HOG = cv2.HOGDescriptor((_SIDE, _SIDE), (_SIDE, _SIDE), (_SIDE, _SIDE), (_SIDE // 2, _SIDE // 2), 9)
_BINS = 8


def attributes(image_bgr: np.ndarray, box_px: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the (24,) red, green and blue histograms and the (36,) HOG of what is in the box."""
    height, width = image_bgr.shape[:2]
    left, top, right, bottom = (int(edge) for edge in box_px)
    crop = image_bgr[min(top, height - 1) : bottom + 1, min(left, width - 1) : right + 1]
    patch = cv2.resize(crop, (_SIDE, _SIDE))
    counts = [cv2.calcHist([patch], [channel], None, [_BINS], [0, 256]) for channel in (2, 1, 0)]
    histogram = np.concatenate(counts).ravel() / _SIDE**2
    return histogram.round(3), np.ravel(_HOG.compute(patch)).round(3)
