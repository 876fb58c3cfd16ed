"""The last still scene, and what differs from it other than by light."""

from dataclasses import dataclass

import cv2
import numpy as np

from har_nodes.counter.background.difference import CoarseDifference
from har_nodes.counter.regions import (
    Region,
    Window,
    connected_to,
    filled,
    grow,
    rank,
    spread,
    strongest,
    without_blur,
)
from har_nodes.counter.thresholds import (
    CLIPPED,
    FAINT_OUTLINE,
    MAX_NEW_PATTERN,
    MAX_SHADE,
    MIN_EDGE,
    MIN_TINT,
    MOSTLY,
    NEARLY_ALL,
    OUTLINE,
    PARTLY,
)

_SUM = np.ones((1, 3), np.float32)
_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Edges:
    """The parts of an outline that are an edge only now, and only in the still scene."""

    new: float
    gone: float

    @property
    def arrived(self) -> bool:
        return self.new > max(FAINT_OUTLINE, 2 * self.gone) and self.gone < OUTLINE

    @property
    def left(self) -> bool:
        return self.gone > max(OUTLINE, 3 * self.new)


class StillScene:
    """Holds `before`, the scene as it was accepted, in the light of `now`, and the mask `changed`."""

    def __init__(self, picture: np.ndarray, stamp_s: float) -> None:
        self.now = self.before = _smoothed(picture)
        self._accepted = self.now.copy()
        self.changed = np.zeros(picture.shape[:2], bool)
        self.recolored = self.changed.copy()
        self._light = np.ones_like(self.now)
        self.coarse = CoarseDifference(picture, stamp_s)

    def compare(self, picture: np.ndarray) -> None:
        """Compare in full the picture that the coarse difference has just taken."""
        self.now, self._light = _smoothed(picture), cv2.resize(self.coarse.light, picture.shape[1::-1])
        self.before = np.minimum(self._accepted * self._light, 255)
        # What was clipped to white may have been any brighter.
        np.copyto(self.before, np.maximum(self.before, self.now), where=self._accepted > CLIPPED)
        bright_now, bright_before = _total(self.now), _total(self.before)
        shade = np.clip((bright_now + 1) / (bright_before + 1), 1 / MAX_SHADE, MAX_SHADE)
        tint = _total(cv2.absdiff(self.now, self.before * cv2.merge([shade] * 3)))
        same = ~self.changed[::4, ::4]
        noise = 1.4 * rank(tint[::4, ::4][same], 0.3) if same.any() else 0.0
        log_now, log_before = cv2.log(bright_now + 90), cv2.log(bright_before + 90)
        # An edge that both pictures have may have shifted by part of a pixel.
        slack = np.minimum(spread(log_now), spread(log_before))
        tint /= max(MIN_TINT, 4 * noise) + bright_now * (0.03 + 0.15 * slack)
        sharpness = (spread(log_now - log_before) - slack) / max(MIN_EDGE, 0.04 * noise)
        self.recolored, evidence = tint > 1, cv2.max(tint, sharpness)
        sure, faint = (cv2.medianBlur((evidence > x).view(np.uint8), 3).view(bool) for x in (1, 0.6))
        self.changed = filled(grow(grow(connected_to(sure, faint), 2), -2))

    def accept(self, mask: np.ndarray) -> None:
        """Make what is now seen in `mask` part of the still scene."""
        cv2.copyTo(self.now / self._light, mask.view(np.uint8), self._accepted)
        self.before = cv2.copyTo(self.now, mask.view(np.uint8), self.before.copy())
        self.changed = self.changed & ~mask
        self.coarse.accept(mask)

    def renew(self) -> None:
        """Take the whole of the present picture, with its light, as the still scene."""
        self._accepted = self.now.copy()

    def update_coarse_reference(self) -> None:
        self.coarse.expect(self._accepted, self.changed)

    def edges(self, region: Region, earlier: np.ndarray | None = None) -> Edges:
        """Compare with the still scene, or with an `earlier` one."""
        window = region.window(3)
        outline = region.outline.mask[window]
        now, before = (
            spread(image[window], 2)[outline]
            for image in (self.now, self.before if earlier is None else earlier)
        )
        return Edges(float(np.mean(now > 1.6 * before + 8)), float(np.mean(before > 1.6 * now + 8)))

    def only_light(self, region: Region) -> bool:
        """Tell whether `region` kept its colors and its pattern, as under a shadow or a patch of sun."""
        core = region.grown(-3)
        if core.share(self.recolored) > PARTLY:
            return False
        window = core.window(3)
        shade = np.log((_total(self.now[window]) + 30) / (_total(self.before[window]) + 30))
        return bool(np.mean(spread(shade)[core.mask[window]] > MIN_EDGE / 2) < MAX_NEW_PATTERN)

    def shows_through(self, region: Region) -> bool:
        """Tell whether the still scene's fine pattern can still be seen in `region`."""
        now, before = self._patterns(region.grown(-4))
        return bool(now @ before > 0.6 * np.linalg.norm(now) * np.linalg.norm(before) + len(now))

    def new_edges(self, window: Window) -> np.ndarray:
        """Return the mask of the edges in `window` that the still scene does not have."""
        now, before = (spread(image[window]) for image in (self.now, self.before))
        mask = np.zeros_like(self.changed)
        mask[window] = (now > 1.6 * cv2.dilate(before, _SQUARE) + 16) & self.changed[window]
        return mask

    def _patterns(self, region: Region) -> list[np.ndarray]:
        window = region.window(2)
        totals = (_total(image[window]) for image in (self.now, self.before))
        return [(total - cv2.blur(total, (5, 5)))[region.mask[window]] for total in totals]

    def body_of(self, region: Region) -> Region:
        """Return `region` without the blur around it and, where color tells them apart, its shadow."""
        window = region.window(3)
        step = strongest(cv2.absdiff(self.now[window], self.before[window]))
        inside = region.mask[window]
        colored = filled(grow(grow(self.recolored[window] & inside, 2), -2))
        if np.count_nonzero(colored) > MOSTLY * region.area and Region(colored).solidity > NEARLY_ALL:
            inside = inside & colored
        mask = np.zeros_like(region.mask)
        mask[window] = without_blur(inside, step)
        return Region(mask) if mask.any() else region


def _smoothed(picture: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(picture, (3, 3), 0).astype(np.float32)


def _total(image: np.ndarray) -> np.ndarray:
    return cv2.transform(image, _SUM)
