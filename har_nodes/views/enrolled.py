"""A contact sheet of the views that were enrolled."""

from collections.abc import Sequence

import cv2
import numpy as np

from har_nodes.counter.naming.gallery import VIEWS, Segment

_TILE_PX = 240
_OUTLINE_BGR = (0, 255, 0)


def contact_sheet(objects: Sequence[Sequence[Segment]]) -> np.ndarray:
    """Return each object's views in rows of their own, with a line around what was taken for the object."""
    rows = [views[start : start + VIEWS] for views in objects for start in range(0, len(views), VIEWS)]
    sheet = np.full((len(rows) * _TILE_PX, max(map(len, rows)) * _TILE_PX, 3), 128, np.uint8)
    for row, views in enumerate(rows):
        for column, view in enumerate(views):
            scale = (_TILE_PX - 4) / max(view.mask.shape)
            size = [max(round(side * scale), 1) for side in view.mask.shape[::-1]]
            tile = cv2.resize(view.image_bgr, size, interpolation=cv2.INTER_AREA)
            mask = cv2.resize((view.mask > 0).view(np.uint8), size)
            outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            place = sheet[row * _TILE_PX + 2 :, column * _TILE_PX + 2 :]
            place[: size[1], : size[0]] = cv2.drawContours(tile, outlines, -1, _OUTLINE_BGR, 2)
    return sheet
