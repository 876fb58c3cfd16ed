"""What differs from the room without its people, on a coarse grid."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from har_nodes.perception.schedule import thumbnail

# Brightness is compared under a square root, where one limit suits a dim room and a bright one.
_DIFFERENT = 1.3
_MEMORY_S = 3.0
_MARGIN = 0.1  # Of a box's size, for a hand or a shadow outside it.
# When this share of the room differs, the camera or the light has changed.
_NEW_VIEW_SHARE = 0.15
_ROUND = np.ones((3, 3), np.uint8)


def cells_of(small_bgr: np.ndarray) -> np.ndarray:
    """Return the grid (rows, columns, 3) of a network-sized image."""
    return cv2.sqrt(thumbnail(small_bgr).astype(np.float32))


def changed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    blue, green, red = cv2.split(cv2.absdiff(first, second))
    return np.maximum(np.maximum(blue, green), red) > _DIFFERENT


def covered(boxes: Iterable[np.ndarray], shape: tuple[int, ...], margin: float = 0.0) -> np.ndarray:
    """Return which cells lie in any of the boxes, which are in cells too."""
    mask = np.zeros(shape[:2], bool)
    for box in boxes:
        reach = margin * (box[2:] - box[:2]).max()
        left, top = np.floor(box[:2] - reach).clip(0).astype(int)
        right, bottom = np.ceil(box[2:] + reach).clip(0).astype(int)
        mask[top:bottom, left:right] = True
    return mask


class Foreground:
    """A running mean of each cell while nobody covers it. A cell that was always covered is unknown."""

    def __init__(self) -> None:
        self._room = np.zeros((0, 0, 3), np.float32)
        self._stamp_s = -math.inf
        self.known = self.mask = np.zeros((0, 0), bool)

    def update(self, cells: np.ndarray, people: Iterable[np.ndarray], stamp_s: float) -> bool:
        """Set `mask`, and learn the room around the boxes of `people`. Tell whether the view is the same."""
        free = ~covered(people, cells.shape, _MARGIN)
        same_view = self._room.shape == cells.shape
        if same_view and (compared := free & self.known).any():
            # A camera's exposure follows whoever comes near.
            self._room *= np.median(cells[compared][::7] / (self._room[compared][::7] + 1e-3), axis=0)
            same_view = changed(cells, self._room)[compared].mean() < _NEW_VIEW_SHARE
        if not same_view:
            self._room, self.known = cells.copy(), free
        self.mask = changed(cells, self._room) & self.known
        step = 1 - math.exp((self._stamp_s - stamp_s) / _MEMORY_S)
        self._room += (np.where(self.known, np.float32(step), np.float32(1)) * free)[..., None] * (
            cells - self._room
        )
        self.known, self._stamp_s = self.known | free, stamp_s
        return same_view

    def around(self, near: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """Return the cells of the solid patches of foreground, within `allowed`, that reach into `near`."""
        solid = cv2.morphologyEx((self.mask & allowed).view(np.uint8), cv2.MORPH_OPEN, _ROUND)
        _, patches = cv2.connectedComponents(cv2.dilate(solid, _ROUND))
        return np.isin(patches, patches[near & (solid > 0)]) & (solid > 0)
