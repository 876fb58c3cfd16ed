"""Real pixels, made into what a robot's camera meets: noise, a pan, a zoom, people who cross."""

import math

import cv2
import numpy as np

from har_nodes.recordings.video import read_video
from har_nodes.records import Frame, Header

# Two of the men in the 480×640 street photo.
WHITE_COAT, BLACK_JACKET = np.s_[228:542, 26:132], np.s_[232:516, 130:210]


def filmed(draw, duration_s, rate_hz):
    """Yield `draw(stamp_s)` as frames."""
    for index in range(round(duration_s * rate_hz)):
        yield Frame(Header(round(index / rate_hz * 1e9), "camera"), draw(index / rate_hz))


def clip(path, start_s=0.0, end_s=math.inf):
    """Return a function from a time, counted from `start_s`, to the video's image then, 640 pixels wide."""
    stamps_s, images = [], []
    for frame in read_video(path):
        if start_s <= frame.header.stamp_s <= end_s:
            scale = 640 / frame.image_bgr.shape[1]
            stamps_s.append(frame.header.stamp_s - start_s)
            images.append(cv2.resize(frame.image_bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
    return lambda stamp_s: images[min(np.searchsorted(stamps_s, stamp_s), len(images) - 1)]


def with_noise(image):
    grains = np.random.default_rng(0).normal(0, 3, (7, *image.shape)).round().astype(np.int16)
    images = [cv2.add(image, grain, dtype=cv2.CV_8U) for grain in grains]
    return lambda stamp_s: images[round(stamp_s * 10) % len(images)]


def moved(image, shift_px=0.0, zoom=1.0):
    """Return the view of a camera that has turned and driven forward."""
    height, width = image.shape[:2]
    motion = cv2.getRotationMatrix2D((width / 2, height / 2), 0, zoom)
    motion[0, 2] += shift_px
    return cv2.warpAffine(image, motion, (width, height), borderMode=cv2.BORDER_REPLICATE)


def crossing(street, share):
    """Two men pass each other before a wall. The one in the white coat goes right, and in front."""
    image = np.full((400, 640, 3), 140, np.uint8)
    for cut, progress in ((BLACK_JACKET, 1 - share), (WHITE_COAT, share)):
        man, left = street[cut], round(20 + 490 * progress)
        image[380 - len(man) : 380, left : left + man.shape[1]] = man
    return image
