"""How the light differs between two pictures of one scene."""

import cv2
import numpy as np

STEP_PX = 4
SHADE_SOFTNESS_PX = 28
TINT_SOFTNESS_PX = 100
BLACK = 10.0
"""Added to every value, so that the ratio of two dark pixels is not noise."""


def lighting(now: np.ndarray, before: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """Return the smooth (H, W, 3) factor that lights `before` as `now` is lit.

    It is one gain for each channel, as from a lamp or auto-exposure, times what soft shadows add to that.
    Pixels in the mask `changed` have no say.
    """
    grid = np.s_[STEP_PX // 2 :: STEP_PX, STEP_PX // 2 :: STEP_PX]
    after, first = np.ascontiguousarray(now[grid]), np.ascontiguousarray(before[grid])
    usable = (cv2.inRange(after, (0,) * 3, (250,) * 3) & cv2.inRange(first, (8,) * 3, (1e4,) * 3)) > 0
    same = usable & ~changed[grid]
    chosen = (same if same.mean() > 0.1 else usable)[::2, ::2]
    gains = np.ones(3)
    if chosen.any():
        gains = np.clip(np.median(after[::2, ::2][chosen] / first[::2, ::2][chosen], axis=0), 0.1, 10)
    logs = cv2.log((after + BLACK) / (cv2.transform(first, np.diag(gains)) + BLACK))
    blue, green, red = cv2.split(logs)
    shaded = (
        same & (np.abs(green) < 0.7) & (np.abs(blue - green) + np.abs(red - green) < 0.08 + np.abs(green) / 3)
    )
    weights = shaded.astype(np.float32)
    brightness = (blue + green + red) / 3
    shade = _soft(brightness, weights, SHADE_SOFTNESS_PX)
    local = cv2.merge(
        [shade + _soft(channel - brightness, weights, TINT_SOFTNESS_PX) for channel in (blue, green, red)]
    )
    return cv2.resize(cv2.transform(cv2.exp(local), np.diag(gains)), now.shape[1::-1])


def _soft(values: np.ndarray, weights: np.ndarray, width_px: int) -> np.ndarray:
    """Return the weighted mean around each pixel, which fades to 0 where nothing has weight."""
    size = (width_px // STEP_PX | 1,) * 2
    total, weight = cv2.split(cv2.blur(cv2.blur(cv2.merge([values * weights, weights]), size), size))
    return total / (weight + 0.02)
