"""A cheap comparison with the still scene, at half size, that tells when a full one is worth its cost."""

from collections import deque

import cv2
import numpy as np

from har_nodes.counter.background.motion import MotionDetector, halved
from har_nodes.counter.regions import Region, grow, strongest
from har_nodes.counter.thresholds import (
    BARELY,
    CLIPPED,
    JUST_RESTED_S,
    MAX_SOFT_SHADE,
    MIN_CHANGE,
    MIN_COARSE_AREA_PX,
    NEARLY_BLACK,
    PARTLY,
)

HISTORY_FRAMES = 25
SHADE_SOFTNESS = 7
TINT_SOFTNESS = 25
BLACK = 10.0
"""Added to every value, so that the ratio of two dark pixels is not noise."""

_TO_SHADE_AND_TINT = np.array([[1, 1, 1], [2, -1, -1], [-1, -1, 2]]) / 3
_FROM_SHADE_AND_TINT = np.linalg.inv(_TO_SHADE_AND_TINT)


class CoarseDifference:
    """Holds the `light`, the small picture `relit` without it, and a rough mask of what has `changed`."""

    def __init__(self, picture: np.ndarray, stamp_s: float) -> None:
        self.relit = halved(picture)
        self.changed = np.zeros(picture.shape[:2], bool)
        self._history = deque([(stamp_s, self.changed)], maxlen=HISTORY_FRAMES)
        self.expect(picture.astype(np.float32), self.changed)
        self.light = np.ones_like(self._coarse)

    def expect(self, still: np.ndarray, changed: np.ndarray) -> None:
        """Take the still scene, and the mask of what the last full comparison left unexplained."""
        small = halved(still)
        self._still, self._coarse = cv2.convertScaleAbs(small), halved(small)
        self._unexplained = _resized(grow(changed, 2), self._coarse)

    def take(self, small: np.ndarray, stamp_s: float, noise: float) -> None:
        self.light = lighting(halved(small).astype(np.float32), self._coarse, self._unexplained)
        light = cv2.resize(self.light, small.shape[1::-1])
        self.relit = cv2.convertScaleAbs(small.astype(np.float32) / light)
        steps = strongest(cv2.absdiff(self.relit, self._still))
        self._rough = cv2.medianBlur((steps > max(MIN_CHANGE, 4 * noise)).view(np.uint8), 3).view(bool)
        self.changed = _resized(self._rough, self.changed)
        self._history.append((stamp_s, self.changed))

    def accept(self, mask: np.ndarray) -> None:
        """Note that the still scene now holds this picture in `mask`, and no longer the earlier ones."""
        self.changed = self.changed & ~mask
        *earlier, (stamp_s, _) = self._history
        self._history.clear()
        self._history.extend(
            [*((at_s, changed | mask) for at_s, changed in earlier), (stamp_s, self.changed)]
        )

    def showed(self, region: Region, stamp_s: float) -> bool:
        """Tell whether the frame at `stamp_s` showed in `region` what the still scene now holds there."""
        earlier = [changed for at_s, changed in self._history if at_s <= stamp_s]
        later = [changed for at_s, changed in self._history if stamp_s <= at_s < stamp_s + 0.2]
        return bool(earlier) and all(region.share(changed) < PARTLY for changed in (earlier[-1], *later[:1]))

    def something_came_to_rest(self, motion: MotionDetector, limbs: np.ndarray, stamp_s: float) -> bool:
        """Tell whether a change that touches nobody has just stopped moving."""
        patches = grow(self._rough, 2)
        count, labels = cv2.connectedComponents(patches.view(np.uint8))
        masks = (patches, motion.since(stamp_s - JUST_RESTED_S), motion.moving, limbs)
        area, stirred, moving, on_limbs = (
            np.bincount(labels[_resized(mask, patches) & patches], minlength=count) for mask in masks
        )
        return bool(
            (
                (area >= MIN_COARSE_AREA_PX)
                & (stirred > BARELY * area)
                & (moving < BARELY * area)
                & (on_limbs == 0)
            ).any()
        )


def _resized(mask: np.ndarray, like: np.ndarray) -> np.ndarray:
    return cv2.resize(mask.view(np.uint8), like.shape[1::-1], interpolation=cv2.INTER_NEAREST).view(bool)


def lighting(now: np.ndarray, before: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """Return the smooth factor, for each pixel and channel, that lights `before` as `now` is lit.

    It is one gain for each channel, as from a lamp or auto-exposure, times what soft shadows add to that.
    Both pictures are float32 and some 80 pixels wide. Pixels in the mask `changed` have no say.
    """
    # A channel that is clipped, or nearly black, says nothing about the light.
    usable = (strongest(now) <= CLIPPED) & (strongest(-before) <= -NEARLY_BLACK)
    same = usable & ~changed
    chosen = (same if np.count_nonzero(same) > same.size / 10 else usable)[::3, ::3]
    ratios = np.sort(now[::3, ::3][chosen] / before[::3, ::3][chosen], axis=0)
    gains = np.diag(ratios[len(ratios) // 2].clip(0.1, 10) if len(ratios) else np.ones(3))
    logs = cv2.log((now + BLACK) / (cv2.transform(before, gains) + BLACK))
    shade, blue, red = cv2.split(cv2.transform(logs, _TO_SHADE_AND_TINT))
    depth = np.abs(shade)
    weights = (same & (depth < MAX_SOFT_SHADE) & (np.abs(blue) + np.abs(red) < 0.06 + depth / 4)).astype(
        np.float32
    )
    local = cv2.merge([*_soft([shade], weights, SHADE_SOFTNESS), *_soft([blue, red], weights, TINT_SOFTNESS)])
    return cv2.transform(cv2.exp(cv2.transform(local, _FROM_SHADE_AND_TINT)), gains)


def _soft(planes: list[np.ndarray], weights: np.ndarray, width_px: int) -> list[np.ndarray]:
    """Return the weighted mean around each pixel, which fades to 0 where nothing has weight."""
    size = (width_px, width_px)
    stack = cv2.merge([weights, *(plane * weights for plane in planes)])
    weight, *totals = cv2.split(cv2.blur(cv2.blur(stack, size), size))
    return [total / (weight + 0.02) for total in totals]
