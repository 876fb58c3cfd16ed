"""Everything that is known about one moment, for those who judge it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from har_nodes.counter.actions.detections import RecentDetections
from har_nodes.counter.actions.inventory import Item, colors_of
from har_nodes.counter.background.motion import MotionDetector
from har_nodes.counter.background.scene import StillScene
from har_nodes.counter.calibration.placement import Placement
from har_nodes.counter.naming.classes import counter_name
from har_nodes.counter.naming.gallery import Gallery, Match, Segment
from har_nodes.counter.regions import Region, connected_to, grow, rank, regions_of, union
from har_nodes.counter.settings import CounterSettings

GAP_PX = 5
RAY_PX = 45
TOGETHER_S = 0.8
_DIRECTIONS = np.array([(math.cos(x), math.sin(x)) for x in np.linspace(0, math.tau, 24, endpoint=False)])


class UncertainMasks:
    """Three masks: a person who was in the first picture leaves a shape that is no removed object."""

    def __init__(self, limbs: np.ndarray, people: np.ndarray) -> None:
        self.no_object = limbs.copy()
        self.near_people = people.copy()
        self.unsurveyed = np.ones_like(limbs)

    def vacate(self, mask: np.ndarray) -> None:
        """Note that the object which the still scene shows in `mask` has turned up elsewhere."""
        self.no_object |= mask
        self.unsurveyed |= mask

    def accept(self, mask: np.ndarray, uncovers: bool) -> None:
        """Note that the still scene has been renewed in `mask`."""
        self.no_object &= ~mask
        self.near_people &= ~mask
        if uncovers:
            self.unsurveyed |= mask


@dataclass(eq=False)
class FrameContext:
    stamp_s: float
    image: np.ndarray
    """At full resolution."""
    scene: StillScene
    motion: MotionDetector
    uncertain: UncertainMasks
    detections: RecentDetections
    placement: Placement
    gallery: Gallery
    settings: CounterSettings
    last: bool = False
    """The input has ended, which counts as the end of motion."""

    def __post_init__(self) -> None:
        self.limbs, self.people = self.detections.bodies(self.stamp_s)

    def rests(self, region: Region) -> bool:
        return self.last or self.motion.rests(region)

    def rested_s(self, region: Region) -> float:
        return self.stamp_s - rank(region.of(self.motion.moved_s), 0.9)

    def apart(self, first: Region, second: Region) -> bool:
        return self.placement.apart(first, second, self.settings.move_tolerance_mm)

    def union(self, items: Iterable[Item]) -> np.ndarray:
        return union((item.region for item in items), self.limbs.shape)

    def trail(self, start: Region, since_s: float, bodies: np.ndarray) -> np.ndarray:
        """Return the mask of all that motion since `since_s`, or the mask `bodies`, connects with `start`."""
        return connected_to(start.mask, grow(self.motion.since(since_s) | bodies, GAP_PX))

    def is_piece_of(self, item: Item, region: Region, handled_s: float | None) -> bool:
        """Tell whether `region` adjoins an object that came or went a moment ago."""
        recent = handled_s is not None and self.stamp_s - handled_s < TOGETHER_S
        return recent and region.area < item.region.area and region.share(item.region.grown(GAP_PX).mask) > 0

    def stands_alone(self, region: Region) -> bool:
        """Tell an object from a fold of a shirt, one of many changes that reach the picture's edge."""
        crowd = next((each for each in self._crowds if region.share(each.mask) > 0.5), None)
        return crowd is None or region.grown(GAP_PX).area > 0.6 * crowd.area

    def has_room(self, zone: Region) -> bool:
        """Tell whether `zone` is thick and compact, with little else that changed right beside it."""
        ring = zone.grown(8).mask & ~zone.mask
        compact = zone.outline.area < 0.5 * zone.area and zone.solidity > 0.7
        return compact and np.count_nonzero(ring & self.scene.changed) <= 0.15 * np.count_nonzero(ring)

    def is_enclosed(self, region: Region) -> bool:
        """Tell whether other changes lie in most directions from `region`, as they do within a body."""
        reach_px = np.arange(0, RAY_PX + math.sqrt(region.area) / 2, 1.5)
        x, y = np.moveaxis(region.centroid + reach_px[:, None, None] * _DIRECTIONS, 2, 0).astype(int)
        height, width = region.mask.shape
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        others = self.scene.changed & ~region.grown(5).mask
        hits = (others[y.clip(0, height - 1), x.clip(0, width - 1)] & inside).any(axis=0)
        return bool(hits.sum() > max(2, 1.5 * (~hits & inside[-1]).sum()))

    def color_match(self, region: Region) -> Match:
        if not self.gallery.names:
            return Match()
        return self.gallery.identify(Segment(*self.placement.cut_out(self.image, region)))

    def thing(self, region: Region) -> Item:
        """Describe and name what is now seen in `region`."""
        item = Item(region, colors_of(self.scene.now, region), self.color_match(region).name)
        if detection := self.detections.at(region, self.stamp_s):
            item.call(counter_name(detection.class_name), detection.probability)
        return item

    @cached_property
    def _crowds(self) -> list[Region]:
        groups = regions_of(grow(self.scene.changed, GAP_PX), 200)
        return [group for group in groups if group.touches_border]
