"""How the light differs between two pictures of one scene."""

import cv2
import numpy as np

from har_nodes.counter.regions import strongest

SHADE_SOFTNESS = 7
TINT_SOFTNESS = 25
BLACK = 10.0
"""Added to every value, so that the ratio of two dark pixels is not noise."""

_TO_SHADE_AND_TINT = np.array([[1, 1, 1], [2, -1, -1], [-1, -1, 2]]) / 3
_FROM_SHADE_AND_TINT = np.linalg.inv(_TO_SHADE_AND_TINT)


def lighting(now: np.ndarray, before: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """Return the smooth factor, for each pixel and channel, that lights `before` as `now` is lit.

    It is one gain for each channel, as from a lamp or auto-exposure, times what soft shadows add to that.
    Both pictures are float32 and some 80 pixels wide. Pixels in the mask `changed` have no say.
    """
    # A channel that is clipped, or nearly black, says nothing about the light.
    usable = (strongest(now) <= 250) & (strongest(-before) <= -8)
    same = usable & ~changed
    chosen = (same if np.count_nonzero(same) > same.size / 10 else usable)[::3, ::3]
    ratios = np.sort(now[::3, ::3][chosen] / before[::3, ::3][chosen], axis=0)
    gains = np.diag(ratios[len(ratios) // 2].clip(0.1, 10) if len(ratios) else np.ones(3))
    logs = cv2.log((now + BLACK) / (cv2.transform(before, gains) + BLACK))
    shade, blue, red = cv2.split(cv2.transform(logs, _TO_SHADE_AND_TINT))
    depth = np.abs(shade)
    weights = (same & (depth < 0.7) & (np.abs(blue) + np.abs(red) < 0.06 + depth / 4)).astype(np.float32)
    local = cv2.merge([*_soft([shade], weights, SHADE_SOFTNESS), *_soft([blue, red], weights, TINT_SOFTNESS)])
    return cv2.transform(cv2.exp(cv2.transform(local, _FROM_SHADE_AND_TINT)), gains)


def _soft(planes: list[np.ndarray], weights: np.ndarray, width_px: int) -> list[np.ndarray]:
    """Return the weighted mean around each pixel, which fades to 0 where nothing has weight."""
    size = (width_px, width_px)
    stack = cv2.merge([weights, *(plane * weights for plane in planes)])
    weight, *totals = cv2.split(cv2.blur(cv2.blur(stack, size), size))
    return [total / (weight + 0.02) for total in totals]
