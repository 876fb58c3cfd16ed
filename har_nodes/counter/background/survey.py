"""Finds what already stands on the counter: islands that differ from the surface around them."""

from collections.abc import Iterator

import cv2
import numpy as np

from har_nodes.counter.regions import (
    Region,
    connected_to,
    contrast_with,
    filled,
    grow,
    rank,
    regions_of,
    spread,
    standing_out,
    strongest,
    union,
)
from har_nodes.counter.thresholds import (
    BARELY,
    COMPACT,
    GAP_PX,
    MAX_AREA_SHARE,
    MIN_AREA_PX,
    MIN_CONTRAST,
    MIN_PACKAGE_PX,
    MIN_RIM,
    MOSTLY,
    NEARLY_ALL,
    OTHER_SURFACE,
    PARTLY,
    THICK,
    THICK_PX,
)

MAX_ISLANDS = 40


def object_sized(region: Region) -> bool:
    return MIN_AREA_PX <= region.area <= MAX_AREA_SHARE * region.mask.size


def islands(picture: np.ndarray, within: np.ndarray, near: np.ndarray) -> Iterator[Region]:
    """Yield candidates that lie `within` one mask and reach into `near`; several may outline one object."""
    boxes = set()
    for mask in (*_enclosed_by_edges(picture, near), *_unlike_surroundings(picture)):
        for part in regions_of(grow(grow(mask, -1), 1), MIN_AREA_PX, MAX_ISLANDS):
            if part.touches_border or part.share(within) < NEARLY_ALL or part.share(near) < PARTLY:
                continue
            region = Region(filled(part.mask))
            if (
                object_sized(region)
                and region.solidity > MOSTLY
                and (box := region.box.tobytes()) not in boxes
            ):
                boxes.add(box)
                yield _standing_out_in(picture, region)


def printed(picture: np.ndarray, within: np.ndarray) -> list[Region]:
    """Return the patches that are dense with edges, as the print on a package is, even in clutter."""
    edges = (spread(picture) > MIN_CONTRAST) & within
    dense = cv2.blur(edges.astype(np.float32), (2 * GAP_PX + 1,) * 2) > MOSTLY
    patches = regions_of(grow(grow(filled(dense), -THICK_PX), THICK_PX), MIN_PACKAGE_PX)
    return [patch for patch in patches if object_sized(patch)]


def has_shape(image: np.ndarray, region: Region) -> bool:
    """Tell a thing from a reflection, a fold or a sliver: it is compact, with an edge nearly all round."""
    if (
        region.area < 2 * MIN_AREA_PX
        or region.solidity < COMPACT
        or region.outline.area > THICK * region.area
    ):
        return False
    window = region.window(3)
    rim = cv2.dilate(spread(image[window]), np.ones((3, 3), np.uint8))[region.outline.mask[window]]
    return bool(rank(rim, 0.3) > MIN_RIM)


def stands_free(image: np.ndarray, region: Region) -> bool:
    """Tell whether `region` is a thing with plain surface all around it."""
    if region.touches_border or not has_shape(image, region):
        return False
    window = region.window(8)
    steps = spread(image[window])
    around = region.grown(5).outline
    rim, ring = rank(steps[region.outline.mask[window]], 0.5), steps[around.mask[window]]
    # A hand has a sleeve on one side.
    unlike = np.abs(around.of(image) - np.median(around.of(image), axis=0)).max(axis=1) > OTHER_SURFACE
    return bool(rim > max(1.5 * rank(ring, 0.92), 4 * rank(ring, 0.5)) and unlike.mean() < BARELY)


def thing_in(picture: np.ndarray, box: np.ndarray) -> Region:
    """Return the object in a detector's box."""
    return _standing_out_in(picture, Region.of_box(box, picture.shape))


def _standing_out_in(picture: np.ndarray, zone: Region) -> Region:
    parts = regions_of(standing_out(picture, zone, zone.mask), zone.area // 4 + 1)
    return parts[0] if parts else zone


def _enclosed_by_edges(picture: np.ndarray, near: np.ndarray) -> Iterator[np.ndarray]:
    """Yield all but the wide, smooth areas, which suits a plain surface in any light."""
    steps = spread(cv2.GaussianBlur(picture, (3, 3), 0))
    areas = regions_of(grow(steps < max(10, 2.5 * rank(steps, 0.5)), -1), steps.size // 50)
    # A smooth area in the middle of the picture is a large plate, or else a small table.
    outer = [area for area in areas if area.touches_border or not object_sized(area)]
    for surfaces in (outer, areas) if len(outer) < len(areas) else (areas,):
        # The counter's own edges are lines that would tie objects together.
        yield grow(grow(~grow(union(surfaces, steps.shape), 2), -2), 2)
    # An object close to the counter's edge is parted from it only by the counter's color.
    for area in sorted(areas, key=lambda area: -area.area * area.share(near))[:2]:
        alike = contrast_with(picture, area.mask) < MIN_CONTRAST
        counter = Region(connected_to(area.mask, alike | area.mask))
        yield cv2.fillConvexPoly(np.zeros(steps.shape, np.uint8), counter.hull, (1,)).view(bool) & ~alike


def _unlike_surroundings(picture: np.ndarray) -> Iterator[np.ndarray]:
    """Yield what differs from the median color around it, which suits a patterned surface."""
    quarter = cv2.resize(picture, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    for reach, factor in ((31, 1), (31, 2), (11, 1)):
        surface = cv2.resize(cv2.medianBlur(quarter, reach), picture.shape[1::-1])
        contrast = strongest(cv2.absdiff(cv2.medianBlur(picture, 3), surface))
        yield grow(grow(contrast > factor * np.clip(3 * rank(contrast, 0.5), MIN_CONTRAST, 45), 1), -1)
