"""Everything that is known about one moment, for those who judge it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from har_nodes.counter.actions.detections import RecentDetections
from har_nodes.counter.actions.inventory import Item, color_distance, colors_of
from har_nodes.counter.background.motion import MotionDetector
from har_nodes.counter.background.scene import StillScene
from har_nodes.counter.calibration.placement import Placement
from har_nodes.counter.naming.classes import counter_name
from har_nodes.counter.naming.gallery import Gallery, Match, Segment
from har_nodes.counter.regions import Region, connected_to, grow, rank, union
from har_nodes.counter.settings import CounterSettings
from har_nodes.counter.thresholds import ALIKE, BARELY, GAP_PX, LOOK_ALIKE, RAY_PX

_DIRECTIONS = np.array([(math.cos(x), math.sin(x)) for x in np.linspace(0, math.tau, 24, endpoint=False)])


class SceneMemory:
    """What the still scene showed until lately, and where what it shows is in doubt."""

    def __init__(self, limbs: np.ndarray, people: np.ndarray) -> None:
        self.no_object = limbs.copy()
        """A person in the first picture, or an object that has since turned up elsewhere."""
        self.near_people = people.copy()
        self.unsurveyed = np.ones_like(limbs)
        self.former = np.zeros((*limbs.shape, 3), np.float32)
        self.vacated_s = np.full(limbs.shape, -np.inf)

    def vacate(self, mask: np.ndarray, before: np.ndarray, stamp_s: float) -> None:
        """Note that whatever `before` shows in `mask` has gone."""
        self.unsurveyed |= mask
        gone = mask & ~self.no_object
        self.former[gone], self.vacated_s[gone] = before[gone], stamp_s


@dataclass(eq=False)
class CounterContext:
    stamp_s: float
    image: np.ndarray
    """At full resolution."""
    scene: StillScene
    motion: MotionDetector
    memory: SceneMemory
    detections: RecentDetections
    placement: Placement
    gallery: Gallery
    settings: CounterSettings
    has_encoder: bool = False
    """It will tell an object from a hand before any action is reported."""
    last: bool = False
    """The input has ended, which counts as the end of motion."""

    def __post_init__(self) -> None:
        self.limbs, self.people = self.detections.bodies(self.stamp_s)

    def rests(self, region: Region, for_s: float = 0.0) -> bool:
        if self.last:
            return True
        moved_s = rank(region.of(self.motion.moved_s), 1 - BARELY)
        return self.motion.rests(region) and self.stamp_s - moved_s >= for_s

    def shows(self, item: Item) -> bool:
        """Tell whether the item's place has its colors."""
        return color_distance(item.colors, colors_of(self.scene.now, item.region)) < ALIKE * LOOK_ALIKE

    def union(self, items: Iterable[Item]) -> np.ndarray:
        return union((item.region for item in items), self.limbs.shape)

    def trail(self, start: Region, since_s: float, bodies: np.ndarray) -> np.ndarray:
        """Return the mask of all that motion since `since_s`, or the mask `bodies`, connects with `start`."""
        return connected_to(start.mask, grow(self.motion.since(since_s) | bodies, GAP_PX))

    def is_enclosed(self, region: Region) -> bool:
        """Tell whether other changes lie in most directions from `region`, as they do from a shirt's fold."""
        reach_px = np.arange(RAY_PX + math.sqrt(region.area) / 2)
        x, y = np.moveaxis(region.centroid + reach_px[:, None, None] * _DIRECTIONS, 2, 0).astype(int)
        height, width = region.mask.shape
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        others = self.scene.changed & ~region.grown(GAP_PX).mask
        hits = (others[y.clip(0, height - 1), x.clip(0, width - 1)] & inside).any(axis=0)
        return bool(hits.sum() > 1 + (~hits & inside[-1]).sum())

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
