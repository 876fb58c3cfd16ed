"""Finds what already stands on the counter: islands that differ from the surface around them."""

from collections.abc import Iterator

import cv2
import numpy as np

from har_nodes.counter.regions import Region, filled, grow, regions_of, spread, standing_out, strongest

MIN_AREA_PX = 40
MAX_AREA_SHARE = 0.2
MAX_ISLANDS = 40
MIN_RIM = 12


def object_sized(region: Region) -> bool:
    return MIN_AREA_PX <= region.area <= MAX_AREA_SHARE * region.mask.size


def islands(picture: np.ndarray, within: np.ndarray) -> Iterator[Region]:
    """Yield candidates that lie in the mask `within`; several may describe the same object."""
    for mask in (_enclosed_by_edges(picture), *_unlike_surroundings(picture)):
        for part in regions_of(grow(grow(mask, -1), 1), MIN_AREA_PX)[:MAX_ISLANDS]:
            region = Region(filled(part.mask))
            if object_sized(region) and region.share(within) > 0.9:
                yield region


def has_shape(image: np.ndarray, region: Region) -> bool:
    """Tell a thing from a reflection, a fold or a sliver: it is compact, with an edge most of the way round."""
    if region.area < 2 * MIN_AREA_PX or region.solidity < 0.7 or region.outline.area > 0.6 * region.area:
        return False
    window = region.window(3)
    rim = cv2.dilate(spread(image[window]), np.ones((3, 3), np.uint8))[region.outline.mask[window]]
    return bool(np.percentile(rim, 30) > MIN_RIM)


def stands_free(image: np.ndarray, region: Region) -> bool:
    """Tell whether `region` is a thing with plain surface all around it."""
    if region.touches_border or not has_shape(image, region):
        return False
    window = region.window(8)
    steps = spread(image[window])
    rim, ring = steps[region.outline.mask[window]], steps[region.grown(5).outline.mask[window]]
    return bool(np.median(rim) > 1.5 * np.percentile(ring, 92) and np.median(rim) > 4 * np.median(ring))


def thing_in(picture: np.ndarray, box: np.ndarray) -> Region:
    """Return the object in a detector's box."""
    zone = Region.of_box(box, picture.shape)
    parts = regions_of(standing_out(picture, zone, zone.mask), zone.area // 4 + 1)
    return parts[0] if parts else zone


def _enclosed_by_edges(picture: np.ndarray) -> np.ndarray:
    """Return all but the wide, smooth areas, which suits a plain surface in any light."""
    steps = spread(cv2.GaussianBlur(picture, (3, 3), 0))
    smooth = grow(steps < max(10, 2.5 * np.median(steps)), -1)
    surface = np.zeros_like(smooth)
    for area in regions_of(smooth, smooth.size // 50):
        if area.touches_border or area.area > MAX_AREA_SHARE * smooth.size:
            surface |= area.mask
    things = ~grow(surface, 2)
    # The counter's own edges are lines that would tie objects together, and enclose the surface.
    return grow(grow(things, -2), 2)


def _unlike_surroundings(picture: np.ndarray) -> Iterator[np.ndarray]:
    """Yield what differs from the median color around it, which suits a patterned surface."""
    quarter = cv2.resize(picture, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    surface = cv2.resize(cv2.medianBlur(quarter, 31), picture.shape[1::-1])
    contrast = strongest(cv2.absdiff(cv2.medianBlur(picture, 3), surface))
    for factor in (1, 2):
        yield grow(grow(contrast > factor * max(16, 3 * np.median(contrast)), 1), -1)
