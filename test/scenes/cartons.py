"""Drawn cartons, in photos and as the counter cuts them out."""

import cv2
import numpy as np

CARTONS = {
    "milk": ((200, 110, 30), (225, 225, 225)),
    "juice": ((20, 120, 225), (60, 190, 90)),
    "cereal": ((30, 200, 225), (40, 40, 200)),
    "soap": ((200, 110, 30), (150, 40, 200)),
}


def carton(name, height_px):
    body, label = CARTONS[name]
    image = np.full((240, 120, 3), body, np.uint8)
    cv2.rectangle(image, (20, 70), (100, 170), label, cv2.FILLED)
    return cv2.resize(image, (height_px // 2, height_px), interpolation=cv2.INTER_AREA)


def photo(name, view, backdrop="plain"):
    """`backdrop` is plain, cluttered, or none for a photo that is cropped to the carton."""
    random = np.random.default_rng(view)
    image = carton(name, 160)
    if backdrop != "none":
        patches = random.integers(60, 170, (9, 9, 1), np.uint8) + random.integers(0, 30, (9, 9, 3), np.uint8)
        table = np.full((240, 240, 3), (120, 140, 160), np.uint8)
        table = (
            table if backdrop == "plain" else cv2.resize(patches, (240, 240), interpolation=cv2.INTER_NEAREST)
        )
        placing = cv2.getRotationMatrix2D((40, 80), random.uniform(-25, 25), random.uniform(0.8, 1.1))
        placing[:, 2] += (80, 40)
        image = cv2.warpAffine(image, placing, (240, 240), table, borderMode=cv2.BORDER_TRANSPARENT)
    return _exposed(image, random.uniform(0.8, 1.1), random)


def on_counter(name, height_px=80, gain=1.0):
    """Return a crop, and a mask that is a pixel too wide."""
    image = cv2.copyMakeBorder(
        carton(name, height_px), 6, 6, 6, 6, cv2.BORDER_CONSTANT, value=(190, 205, 215)
    )
    mask = np.pad(np.ones((height_px + 2, height_px // 2 + 2), bool), 5)
    return _exposed(image, gain, np.random.default_rng(0)), mask


def _exposed(image, gain, random):
    return (image * gain + random.normal(0, 2, image.shape)).clip(0, 255).astype(np.uint8)
