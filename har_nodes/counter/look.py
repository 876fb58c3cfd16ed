"""Everything that is known about one moment, for those who judge it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from har_nodes.counter.gallery import Gallery
from har_nodes.counter.inventory import Item, colors_of
from har_nodes.counter.motion import MotionDetector
from har_nodes.counter.naming import counter_name
from har_nodes.counter.placement import Placement
from har_nodes.counter.regions import Region, grow, regions_of
from har_nodes.counter.scene import StillScene
from har_nodes.counter.settings import CounterSettings
from har_nodes.counter.sightings import Sightings

CROWD_GAP_PX = 5


@dataclass(eq=False)
class Look:
    stamp_s: float
    image: np.ndarray
    """At full resolution."""
    scene: StillScene
    motion: MotionDetector
    sightings: Sightings
    placement: Placement
    gallery: Gallery
    settings: CounterSettings
    last: bool = False
    """The input has ended, which counts as the end of motion."""

    def __post_init__(self) -> None:
        self.limbs, self.people = self.sightings.bodies(self.stamp_s)

    def rests(self, region: Region) -> bool:
        return self.last or self.motion.rests(region)

    def rested_s(self, region: Region) -> float:
        moved_s = np.sort(region.of(self.motion.moved_s))
        return self.stamp_s - float(moved_s[int(0.98 * (region.area - 1))])

    def apart(self, first: Region, second: Region) -> bool:
        return self.placement.apart(first, second, self.settings.move_tolerance_mm)

    def union(self, items: Iterable[Item]) -> np.ndarray:
        mask = np.zeros_like(self.limbs)
        for item in items:
            mask |= item.region.mask
        return mask

    def stands_alone(self, region: Region) -> bool:
        """Tell an object from a fold of a shirt, which is one of many changes that reach the picture's edge."""
        crowd = next((each for each in self._crowds if region.share(each.mask) > 0.5), None)
        return crowd is None or region.grown(CROWD_GAP_PX).area > 0.6 * crowd.area

    def thing(self, region: Region) -> Item:
        """Describe and name what is now seen in `region`."""
        by_color = self.gallery.match(*self.placement.cut_out(self.image, region))
        item = Item(region, colors_of(self.scene.now, region), by_color)
        if sighting := self.sightings.at(region, self.stamp_s):
            item.call(counter_name(sighting.class_name), sighting.probability)
        return item

    @cached_property
    def _crowds(self) -> list[Region]:
        groups = regions_of(grow(self.scene.changed, CROWD_GAP_PX), 200)
        return [group for group in groups if group.touches_border]
