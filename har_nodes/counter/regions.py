"""Sets of pixels in the reduced picture."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

Window = tuple[slice, slice]


def grow(mask: np.ndarray, by_px: int) -> np.ndarray:
    """Return a boolean mask with its edge moved outward, or inward for a negative distance."""
    kernel = np.ones((2 * abs(by_px) + 1,) * 2, np.uint8)
    return (cv2.dilate if by_px > 0 else cv2.erode)(mask.view(np.uint8), kernel).view(bool)


def rank(values: np.ndarray, share: float) -> float:
    """Return the value that `share` of `values` lie below: `np.quantile`, without its overhead."""
    index = round(share * (values.size - 1))
    return float(np.partition(values, index, axis=None)[index])


def strongest(image: np.ndarray) -> np.ndarray:
    """Return the largest of each pixel's three channels."""
    blue, green, red = cv2.split(image)
    return cv2.max(cv2.max(blue, green), red)


def spread(image: np.ndarray, reach_px: int = 1) -> np.ndarray:
    """Return the range of values around each pixel: the strength of an edge."""
    ranges = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((2 * reach_px + 1,) * 2, np.uint8))
    return ranges if ranges.ndim == 2 else strongest(ranges)


def _outlines(mask: np.ndarray) -> Sequence[np.ndarray]:
    return cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


def filled(mask: np.ndarray) -> np.ndarray:
    """Return a boolean mask without its holes."""
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), _outlines(mask), -1, (1,), cv2.FILLED).view(bool)


def without_blur(mask: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    """Trim `mask` to where the contrast with the surface has reached half of its height."""
    if not mask.any():
        return mask
    height = np.minimum(cv2.dilate(contrast, np.ones((5, 5), np.uint8)), rank(contrast[mask], 0.6))
    return (mask & (contrast >= height / 2)) | grow(mask, -2)


def connected_to(seeds: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Return the connected parts of `mask` that hold any of `seeds`."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    chosen = np.zeros(count, bool)
    chosen[labels[seeds & mask]] = True
    return chosen.take(np.asarray(labels, np.int32))


@dataclass(frozen=True, eq=False)
class Region:
    """A boolean mask of the whole picture that is not empty, with the window that holds its pixels."""

    mask: np.ndarray

    @classmethod
    def of_box(cls, box: np.ndarray, shape: tuple[int, ...]) -> "Region":
        left, top = np.clip(np.round(box[:2]), 0, (shape[1] - 1, shape[0] - 1)).astype(int)
        mask = np.zeros(shape[:2], bool)
        mask[top : max(round(box[3]), top + 1), left : max(round(box[2]), left + 1)] = True
        return cls(mask)

    @cached_property
    def box(self) -> np.ndarray:
        left, top, width, height = cv2.boundingRect(self.mask.view(np.uint8))
        return np.array([left, top, left + width, top + height])

    @cached_property
    def area(self) -> int:
        return np.count_nonzero(self.mask)

    @cached_property
    def centroid(self) -> np.ndarray:
        """x and y, where the first pixel spans 0 to 1."""
        return np.argwhere(self.mask[self.window()]).mean(axis=0)[::-1] + self.box[:2] + 0.5

    @cached_property
    def outline(self) -> "Region":
        inner_edge = self.mask & ~grow(self.mask, -1)
        return Region(inner_edge) if inner_edge.any() else self

    @property
    def hull(self) -> np.ndarray:
        return cv2.convexHull(np.vstack(_outlines(self.mask)))

    @cached_property
    def solidity(self) -> float:
        """The part of its convex hull that the region fills."""
        return self.area / max(cv2.contourArea(self.hull), self.area)

    @property
    def touches_border(self) -> bool:
        left, top, right, bottom = self.box.tolist()
        return min(left, top, self.mask.shape[1] - right, self.mask.shape[0] - bottom) <= 1

    def window(self, margin_px: int = 0) -> Window:
        left, top, right, bottom = self.box.tolist()
        return np.s_[
            max(top - margin_px, 0) : bottom + margin_px, max(left - margin_px, 0) : right + margin_px
        ]

    def of(self, image: np.ndarray) -> np.ndarray:
        """Return the values of `image` in this region."""
        window = self.window()
        return image[window][self.mask[window]]

    def share(self, mask: np.ndarray) -> float:
        """Return the part of this region that lies in `mask`."""
        window = self.window()
        return np.count_nonzero(mask[window] & self.mask[window]) / self.area

    def grown(self, by_px: int) -> "Region":
        mask = grow(self.mask, by_px)
        return Region(mask) if by_px > 0 or mask.any() else self


def regions_of(mask: np.ndarray, min_area: int, limit: int = 60) -> list[Region]:
    """Return the connected parts of a boolean mask, the largest first and at most `limit`."""
    _, labels = cv2.connectedComponents(mask.view(np.uint8))
    areas = np.bincount(labels[mask])
    largest = np.argsort(-areas, kind="stable")[:limit].tolist()
    return [Region(labels == label) for label in largest if areas[label] >= min_area]


def union(regions: Iterable[Region], shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape, bool)
    for region in regions:
        mask |= region.mask
    return mask


def contrast_with(image: np.ndarray, surface: np.ndarray) -> np.ndarray:
    """Return how much each pixel differs from the nearest one in the mask `surface`."""
    elsewhere = (~surface).view(np.uint8)
    _, nearest = cv2.distanceTransformWithLabels(elsewhere, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    return strongest(cv2.absdiff(image, cv2.blur(image, (3, 3))[surface].take(nearest - 1, axis=0)))


def standing_out(image: np.ndarray, zone: Region, others: np.ndarray) -> np.ndarray:
    """Return the mask of what in `zone` differs from the nearest surface; `others` is no surface."""
    window = zone.window(8)
    inside = zone.mask[window]
    unknown = grow(inside | others[window], 2)
    mask = np.zeros_like(zone.mask)
    if not unknown.all():
        contrast = contrast_with(image[window], ~unknown)
        distinct = inside & (contrast > max(14, 0.3 * rank(contrast[inside], 0.9)))
        mask[window] = without_blur(filled(grow(grow(distinct, 1), -1)), contrast)
    return mask
