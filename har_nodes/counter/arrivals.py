"""A thing has come to rest: is it an object, and is it new or was it moved?"""

import math
from dataclasses import dataclass

import numpy as np

from har_nodes.counter.changes import SMALL_AREA_PX, Change
from har_nodes.counter.inventory import Inventory, Item, best_match, colors_of, has_colors
from har_nodes.counter.look import Look
from har_nodes.counter.regions import box_overlap, filled, grow, regions_of
from har_nodes.counter.survey import MIN_AREA_PX, has_shape
from har_nodes.records import Action

FAINT_OUTLINE = 0.3
"""With less of its outline than this, it can only be an object that has been lifted."""

UNCOVER_S = 0.5
LOOK_ALIKE = 0.4
"""The `mismatch` to stay under where colors are the only evidence."""


@dataclass(frozen=True)
class _Arrival:
    seen: Item
    change: Change
    alone: bool
    """No body is near it, as far as the picture tells."""
    clear: bool
    """Nor as far as the networks tell."""
    plain: bool
    """It has the shape and the outline of an object."""
    vouched_for: bool
    """The detector knows it. At the picture's edge, where an arm passes for a knife, that takes more."""

    @property
    def is_object(self) -> bool:
        """Whether it needs no past to be believed."""
        change, seen = self.change, self.seen
        if not seen.name:
            return self.clear and self.plain and change.is_plain and not change.light
        apart = self.alone or change.attached or (self.plain and self.vouched_for)
        return apart and change.outlined > FAINT_OUTLINE


def arrive(look: Look, inventory: Inventory, change: Change) -> bool:
    """Give the thing that came its action, or return False while it is not known to be an object."""
    if change.outlined <= FAINT_OUTLINE and not inventory.lifted:
        return False
    if (arrival := _examine(look, change)) is None:
        return False
    seen = arrival.seen
    overlaps = {x: box_overlap(x.region.box, seen.region.box) for x in inventory.standing if not x.buried}
    if best_match((item for item in overlaps if overlaps[item] > 0.8), seen, LOOK_ALIKE):
        return False  # It is that object, in other light.
    holders = [item for item in inventory.standing if seen.region.share(item.region.grown(2).mask) > 0.9]
    if known := _lifted_match(look, inventory, arrival, bool(holders)):
        inventory.place(known, seen, look.apart(known.region, seen.region))
        return True
    believed = arrival.is_object or (arrival.plain and not seen.region.touches_border)
    if believed and (twin := _hidden_twin(look, inventory, seen)):
        # Wait a moment to see whether it is still there, then take the likelier answer: it moved.
        return (look.last or look.rested_s(seen.region) >= UNCOVER_S) and _move(look, inventory, twin, seen)
    if not arrival.is_object:
        return False
    if twin := _unlisted_twin(look, inventory, seen):
        inventory.add(twin)
        return _move(look, inventory, twin, seen)
    # What is poured into a bowl is no object of its own, and neither is a second piece of a clear bottle.
    wholes = holders + [x for x in inventory.standing if look.is_piece_of(x, seen.region, x.placed_s)]
    wholes += [item for item in overlaps if overlaps[item] > 0.5 and seen.name]
    if not any(seen.name in ("", whole.name) for whole in wholes):
        inventory.add(seen, None if change.attached and _was_uncovered(look, change) else Action.ADD)
    return True


def _examine(look: Look, change: Change) -> _Arrival | None:
    region = change.came[0]
    alone = not (change.attached or region.touches_border) and look.stands_alone(region)
    if not (alone or change.attached or look.has_room(change.zone)):
        return None
    seen, sighting = look.thing(region), look.sightings.at(region, look.stamp_s)
    if sighting and sighting.rules_out and not seen.by_color:
        return None
    if not seen.name and region.area < 2 * MIN_AREA_PX:
        return None
    if not seen.by_shape and look.is_enclosed(region):
        return None
    seen.placed_s = look.stamp_s
    # What is clear, like a bottle, has a ragged body but a whole outline.
    whole = change.outlined > 0.85 and change.zone.area > SMALL_AREA_PX and change.zone.solidity > 0.85
    plain = whole or (change.outlined > 0.5 and has_shape(look.scene.now, region))
    proven = seen.shape_probability > 0.5 and look.rested_s(region) > 2 * UNCOVER_S
    vouched_for = proven if region.touches_border else bool(seen.by_shape)
    return _Arrival(seen, change, alone, alone and region.share(look.people) < 0.5, plain, vouched_for)


def _lifted_match(look: Look, inventory: Inventory, arrival: _Arrival, is_held: bool) -> Item | None:
    seen, change, region = arrival.seen, arrival.change, arrival.seen.region
    sure = [item for item in inventory.lifted if not item.doubtful]
    plain = arrival.plain and (change.is_plain or region.area > SMALL_AREA_PX)
    doubtful = [x for x in inventory.lifted if x.doubtful and plain and (arrival.clear or not x.crowded)]
    if region.touches_border:
        # It may well be a hand, unless it was cut off by the picture's edge before and the hand is elsewhere.
        elsewhere = look.scene.changed & ~change.zone.mask
        let_go = np.count_nonzero(look.trail(region, look.stamp_s - 1, elsewhere) & elsewhere) > region.area
        cut_off = (item for item in sure + doubtful if let_go and item.region.touches_border)
        return best_match(sure, seen, LOOK_ALIKE) or best_match(cut_off, seen)
    limit = LOOK_ALIKE if change.light else 1.0 if seen.name or (plain and not change.attached) else 0.6
    # A glass that was filled has other colors, but the same outline.
    in_place = (x for x in inventory.lifted if not is_held and box_overlap(x.region.box, region.box) > 0.8)
    known = best_match(sure, seen, limit) or best_match(doubtful, seen, LOOK_ALIKE)
    return known or best_match(in_place, seen, math.inf)


def _was_uncovered(look: Look, change: Change) -> bool:
    """Tell whether an object in a larger zone may have stood there all along, behind someone who has left."""
    return not change.is_plain or change.zone.grown(5).outline.share(look.scene.changed) > 0.3


def _hidden_twin(look: Look, inventory: Inventory, seen: Item) -> Item | None:
    """Return the listed object that looks like `seen`, and whose own place cannot be judged yet."""
    trail = look.trail(seen.region, look.stamp_s - look.settings.carry_s, look.scene.changed)
    unclear = trail & look.scene.changed & ~seen.region.mask
    hidden = [x for x in inventory.standing if not (x.buried or x.doubtful) and x.region.share(unclear) > 0.4]
    for item in hidden:
        item.colors = colors_of(look.scene.before, item.region)
    return best_match(hidden, seen, LOOK_ALIKE)


def _unlisted_twin(look: Look, inventory: Inventory, seen: Item) -> Item | None:
    """Look for the colors of `seen` in the still scene: it may have been in someone's hand from the start."""
    scene = look.scene
    listed = look.union(item for item in inventory.standing if not item.doubtful)
    unlisted = scene.changed & ~(seen.region.mask | listed | look.doubts.no_object)
    alike = np.zeros_like(unlisted)
    alike[unlisted] = has_colors(scene.before[unlisted], seen.colors)
    places = (
        place
        for place in regions_of(filled(grow(grow(alike, -1), 1)), max(seen.region.area // 8, MIN_AREA_PX))
        if not place.touches_border and has_shape(scene.before, place) and scene.edges(place).gone > 0.4
    )
    return best_match((Item(x, colors_of(scene.before, x), doubtful=True) for x in places), seen, LOOK_ALIKE)


def _move(look: Look, inventory: Inventory, twin: Item, seen: Item) -> bool:
    look.doubts.vacate(twin.region.grown(3).mask & ~seen.region.mask)
    inventory.place(twin, seen, look.apart(twin.region, seen.region))
    return True
