"""Real photos of objects, set down one after another on a real table."""

import functools

import cv2
import numpy as np
from scenes.footage import clip, filmed, with_noise

from har_nodes.research.datasets.object_views import read_views

SIDE_PX = 130
EVERY_S = 2.5


@functools.cache
def photos(data, archive):
    """Return each object's photos, by its name in `object_views`."""
    found = {}
    for view in sorted(read_views(data / "object_views" / f"{archive}.tar"), key=lambda view: view.order):
        found.setdefault(view.name, []).append(view.image_bgr)
    return found


@functools.cache
def _table(data):
    return with_noise(clip(data / "tabletop_video" / "bottle-detection.mp4", 20, 20.1)(0))


def setting_down(data, *objects):
    """Yield frames in which up to three photos are lowered from above the picture, and stay."""
    tiles = [cv2.resize(photo, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA) for photo in objects]

    def draw(stamp_s):
        image = _table(data)(stamp_s).copy()
        for index, tile in enumerate(tiles):
            bottom = round(np.interp(stamp_s - index * EVERY_S, [0.8, 1.4], [0, 320]))
            top, left = max(bottom - SIDE_PX, 0), 35 + 155 * index
            image[top:bottom, left : left + SIDE_PX] = tile[SIDE_PX - bottom + top :]
        return image

    return filmed(draw, EVERY_S * len(objects) + 1, 10)
