"""A thing has come to rest: is it an object, and is it new or was it moved?"""

import math

import numpy as np

from har_nodes.counter.changes import Change
from har_nodes.counter.inventory import Inventory, Item, best_match, colors_of, has_colors
from har_nodes.counter.look import Look
from har_nodes.counter.regions import Region, box_overlap, filled, grow, regions_of
from har_nodes.counter.survey import MIN_AREA_PX, has_shape
from har_nodes.records import Action

PLAIN_OUTLINE = 0.7
"""With less of its outline than this, a thing without a name or a past may be a reflection."""

FAINT_OUTLINE = 0.3
"""With less than this, it can only be an object that has been lifted."""

UNCOVER_S = 0.5
LOOK_ALIKE = 0.4


def arrive(look: Look, inventory: Inventory, change: Change, region: Region) -> bool:
    """Give the thing in `region` its action, or return False while it is not known to be an object."""
    alone = not (change.attached or region.touches_border) and look.stands_alone(region)
    if change.outlined <= FAINT_OUTLINE and not inventory.lifted:
        return False
    if not (alone or change.attached or look.has_room(change.zone)):
        return False
    seen = look.thing(region)
    if _is_ruled_out(look, seen):
        return False
    plain = change.outlined > 0.5 and has_shape(look.scene.now, region)
    limit = LOOK_ALIKE if change.light or (change.attached and not seen.name) else 1.0
    clear = alone and region.share(look.people) < 0.5
    lifted = (x for x in inventory.lifted if not x.doubtful or (plain and (clear or not x.crowded)))
    holders = [item for item in inventory.standing if region.share(item.region.grown(2).mask) > 0.9]
    # A glass that was filled has other colors, but the same outline.
    filled_up = (x for x in inventory.lifted if not holders and box_overlap(x.region.box, region.box) > 0.8)
    if known := best_match(lifted, seen, limit) or best_match(filled_up, seen, math.inf):
        inventory.place(known, seen, look.apart(known.region, region))
        return True
    if seen.name:
        is_object = change.outlined > FAINT_OUTLINE and (
            alone or change.attached or (bool(seen.by_shape) and plain)
        )
    else:
        is_object = clear and plain and change.outlined > PLAIN_OUTLINE and not change.light
    twin = _hidden_twin(look, inventory, seen) if is_object or (plain and not region.touches_border) else None
    if twin := twin or (_unlisted_twin(look, inventory, seen) if is_object else None):
        return _move_hidden(look, inventory, twin, seen)
    if not is_object:
        return False
    # What is poured into a bowl is no object of its own.
    if not any(seen.name in ("", holder.name) for holder in holders):
        inventory.add(seen, None if change.attached and _was_uncovered(look, change) else Action.ADD)
    return True


def _was_uncovered(look: Look, change: Change) -> bool:
    """Tell whether an object in a larger zone may have stood there all along, behind someone who has left."""
    return change.outlined < PLAIN_OUTLINE or change.zone.grown(5).outline.share(look.scene.changed) > 0.3


def _is_ruled_out(look: Look, seen: Item) -> bool:
    sighting = look.sightings.at(seen.region, look.stamp_s)
    if sighting and sighting.rules_out and not seen.by_color:
        return True
    return (not seen.name and seen.region.area < 2 * MIN_AREA_PX) or (
        not seen.by_shape and look.is_enclosed(seen.region)
    )


def _hidden_twin(look: Look, inventory: Inventory, seen: Item) -> Item | None:
    """Return the listed object that looks like `seen`, and whose own place cannot be judged yet."""
    unclear = look.scene.changed & ~seen.region.mask
    hidden = (x for x in inventory.standing if not (x.buried or x.doubtful) and x.region.share(unclear) > 0.4)
    return best_match(hidden, seen, LOOK_ALIKE)


def _unlisted_twin(look: Look, inventory: Inventory, seen: Item) -> Item | None:
    """Look for the colors of `seen` in the still scene: it may have been in someone's hand from the start."""
    scene = look.scene
    unlisted = scene.changed & ~(
        seen.region.mask | look.union(x for x in inventory.standing if not x.doubtful) | look.doubts.no_object
    )
    alike = np.zeros_like(unlisted)
    alike[unlisted] = has_colors(scene.before[unlisted], seen.colors)
    places = (
        place
        for place in regions_of(filled(grow(grow(alike, -1), 1)), max(seen.region.area // 8, MIN_AREA_PX))
        if has_shape(scene.before, place) and scene.edges(place).gone > 0.4
    )
    return best_match((Item(x, colors_of(scene.before, x), doubtful=True) for x in places), seen, LOOK_ALIKE)


def _move_hidden(look: Look, inventory: Inventory, twin: Item, seen: Item) -> bool:
    """Wait a moment to see whether the twin is still there, then take the likelier answer: it moved."""
    if twin.id and not look.last and look.rested_s(seen.region) < UNCOVER_S:
        return False
    if not twin.id:
        inventory.add(twin)
    look.doubts.vacate(twin.region.grown(3).mask & ~seen.region.mask)
    inventory.place(twin, seen, look.apart(twin.region, seen.region))
    return True
