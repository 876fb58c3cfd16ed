"""Where and when the picture last moved, by mixture-of-Gaussians background subtraction."""

import math

import cv2
import numpy as np

from har_nodes.counter.regions import Region, grow, rank
from har_nodes.counter.thresholds import BARELY, MAX_SPECKS_PX, MEMORY_S, MIN_STEP, REST_S

PICTURE_PIXELS = 320 * 240
MIN_SIDE_PX = 32


def reduced(image: np.ndarray) -> np.ndarray:
    """Return `image` with at most PICTURE_PIXELS pixels, the size that all distances in pixels refer to."""
    height, width = image.shape[:2]
    scale = min(math.sqrt(PICTURE_PIXELS / (height * width)), 1)
    size = max(round(width * scale), MIN_SIDE_PX), max(round(height * scale), MIN_SIDE_PX)
    if height == 1:  # OpenCV 4.5 fails on a single pixel.
        image = image.repeat(2, axis=0)
    while image.shape[1] > 2 * size[0]:
        image = halved(image)
    return cv2.resize(image, size)


def halved(image: np.ndarray) -> np.ndarray:
    # Halving averages as INTER_AREA does, and is several times faster than a larger step.
    return cv2.resize(image, (max(image.shape[1] // 2, 1), max(image.shape[0] // 2, 1)))


class MotionDetector:
    """Keeps, for each pixel, the last time at which it was foreground."""

    def __init__(self, picture: np.ndarray, stamp_s: float) -> None:
        self._mixture = cv2.createBackgroundSubtractorMOG2(detectShadows=False)
        self._mixture.setNMixtures(3)
        self._mixture.setBackgroundRatio(0.5)
        self._seen = self._small = halved(picture)
        self._mixture.apply(self._small)
        self._stamp_s = stamp_s
        self.noise = 0.0
        self.moved_s = np.full(picture.shape[:2], -np.inf)
        self.moving = np.zeros(picture.shape[:2], bool)
        self.widespread = False

    def differs(self, picture: np.ndarray) -> bool:
        """Tell cheaply whether `picture` is more than noise away from the last one given to `update`."""
        steps = cv2.absdiff(halved(picture), self._seen)
        return np.count_nonzero(steps > max(MIN_STEP, 6 * self.noise)) > MAX_SPECKS_PX

    def update(self, picture: np.ndarray, relit: np.ndarray, stamp_s: float) -> None:
        """Take one frame. The mixture sees `relit`, the halved picture without changes of light."""
        self._seen, small = halved(picture), relit
        steps = cv2.subtract(small, self._small, dtype=cv2.CV_16S)[::2, ::2, 1]
        # Differences between neighbors cancel a change of light, and the median ignores what moves.
        self.noise = 0.75 * rank(np.abs(steps[:, 1:] - steps[:, :-1]), 0.5)
        variance = max(16.0, 3 * self.noise**2)
        self._mixture.setVarMin(variance)
        self._mixture.setVarInit(1.5 * variance)
        self._mixture.setVarMax(3 * variance)
        rate = 1 - math.exp(-min(stamp_s - self._stamp_s, 2 * MEMORY_S) / MEMORY_S)
        foreground = cv2.medianBlur(self._mixture.apply(small, learningRate=rate), 3)
        self.moved_s[grow(cv2.resize(foreground, picture.shape[1::-1]) > 0, 1)] = stamp_s
        self.moving = self.since(stamp_s - REST_S)
        cells = cv2.resize(foreground, (8, 6), interpolation=cv2.INTER_AREA)
        self.widespread = np.count_nonzero(cells) > cells.size / 3
        self._small, self._stamp_s = small, stamp_s

    def since(self, stamp_s: float) -> np.ndarray:
        return self.moved_s > stamp_s

    def rests(self, region: Region) -> bool:
        return region.share(self.moving) < BARELY
