"""The first paper's color and shape attributes of one object."""

import cv2
import numpy as np

_SIDE = 32
_HOG = cv2.HOGDescriptor((_SIDE, _SIDE), (_SIDE, _SIDE), (_SIDE, _SIDE), (_SIDE // 2, _SIDE // 2), 9)
_BINS = 8


def square_patch(image_bgr: np.ndarray, start_px: np.ndarray, end_px: np.ndarray, side: int) -> np.ndarray:
    """Return what lies between two corners, which may be outside the image, resized to a square."""
    limits = np.array(image_bgr.shape[1::-1]) - 1
    (left, top), (right, bottom) = start_px.clip(0, limits).astype(int), end_px.clip(0, limits).astype(int)
    if (left, top) == (right, bottom):
        return np.tile(image_bgr[top, left], (side, side, 1))  # OpenCV 4.5.4 cannot resize a single pixel.
    return cv2.resize(image_bgr[top : bottom + 1, left : right + 1], (side, side))


def attributes(image_bgr: np.ndarray, box_px: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the (24,) red, green and blue histograms and the (36,) HOG of what is in the box."""
    patch = square_patch(image_bgr, box_px[:2], box_px[2:], _SIDE)
    counts = [cv2.calcHist([patch], [channel], None, [_BINS], [0, 256]) for channel in (2, 1, 0)]
    histogram = np.concatenate(counts).ravel() / _SIDE**2
    return histogram.round(3), np.ravel(_HOG.compute(patch)).round(3)
