"""Boxes in a picture, each (left, top, right, bottom)."""

import numpy as np


def area(box: np.ndarray) -> float:
    left, top, right, bottom = box.tolist()
    return max(right - left, 0.0) * max(bottom - top, 0.0)


def _shared_area(first: np.ndarray, second: np.ndarray) -> float:
    return area(np.concatenate([np.maximum(first[:2], second[:2]), np.minimum(first[2:], second[2:])]))


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    """Return the share of the smaller box that lies in the larger."""
    return _shared_area(first, second) / max(min(area(first), area(second)), 1e-9)


def iou(first: np.ndarray, second: np.ndarray) -> float:
    """Return the intersection over the union."""
    shared = _shared_area(first, second)
    return shared / max(area(first) + area(second) - shared, 1e-9)


def width_per_height(box: np.ndarray) -> float:
    left, top, right, bottom = box.tolist()
    return (right - left) / max(bottom - top, 1e-9)


def rise(box: np.ndarray, earlier: np.ndarray) -> float:
    """Return how far the top has risen, as a share of the larger box's longer side."""
    (left, top, right, bottom), (was_left, was_top, was_right, was_bottom) = box.tolist(), earlier.tolist()
    return (was_top - top) / max(right - left, bottom - top, was_right - was_left, was_bottom - was_top, 1.0)
