"""Object actions without tracking: what came to rest is matched with what left the still scene."""

import math
from dataclasses import dataclass

import numpy as np

from har_nodes.counter.actions.changes import SMALL_AREA_PX, Change, read_change, released
from har_nodes.counter.actions.context import FrameContext
from har_nodes.counter.actions.inventory import (
    ALIKE,
    Inventory,
    Item,
    best_match,
    color_distance,
    colors_of,
    has_colors,
)
from har_nodes.counter.background.survey import MIN_AREA_PX, has_shape, object_sized
from har_nodes.counter.regions import Region, box_overlap, filled, grow, regions_of, union
from har_nodes.records import Action

LIGHT_SETTLES_S = 2.5
"""Long enough for the detector to say that a gray patch is an object after all."""

SCENERY_SETTLES_S = 20.0
RENEW_AFTER_S = 0.5
TRAIL_S = 2.0
LANDING_S = 0.25
"""At a low frame rate no motion joins two places, and one may come to rest just before the other."""
FAINT_OUTLINE = 0.3
"""With less of its outline than this, it can only be an object that has been lifted."""

UNCOVER_S = 0.5
LOOK_ALIKE = 0.4
"""The `mismatch` to stay under where colors are the only evidence."""


def find_actions(context: FrameContext, inventory: Inventory) -> bool:
    """Bring the inventory and the still scene up to date, and tell whether anything is left undecided."""
    scene = context.scene
    in_sight = [item for item in inventory.standing if not item.buried]
    touched = [item for item in in_sight if item.region.outline.share(scene.changed) > 0.3]
    others = context.union(item for item in in_sight if item not in touched)
    zones = regions_of(context.union(touched) | scene.changed, MIN_AREA_PX)
    changes = [
        read_change(context, zone, [item for item in touched if item.region.share(zone.mask) > 0.5], others)
        for zone in zones
        if context.rests(zone) and zone.share(context.limbs) < 0.5
    ]
    for change in sorted(changes, key=lambda change: (bool(change.came), not change.left)):
        _settle(context, inventory, change)
    waiting = [zone for zone in zones if zone.share(scene.changed) > 0.1]
    lights = [change.zone for change in changes if change.light]
    bodies = [zone for zone in waiting if zone not in lights]
    for change in released(context, bodies if inventory.is_in_use else [], others):
        _settle(context, inventory, change)
    _give_up_on_lifted(context, inventory, bodies)
    if not waiting and context.stamp_s - context.motion.moved_s.max() > RENEW_AFTER_S:
        scene.renew()
    return bool(waiting or inventory.lifted)


def _settle(context: FrameContext, inventory: Inventory, change: Change) -> None:
    zone = change.zone
    if _explain(context, inventory, change):
        _accept(context, inventory, zone, covers=bool(change.came))
    elif change.light and context.rested_s(zone) > LIGHT_SETTLES_S:
        colored = regions_of(zone.mask & context.scene.recolored, 2 * MIN_AREA_PX)
        context.scene.accept(grow(zone.mask, 2) & ~grow(union(colored, zone.mask.shape), 2))
    elif context.rested_s(zone) > SCENERY_SETTLES_S and zone.share(context.people) < 0.2:
        _accept(context, inventory, zone, covers=True)


def _explain(context: FrameContext, inventory: Inventory, change: Change) -> bool:
    """Record the actions that `change` shows, or return False while it may be a body, or light."""
    zone = change.zone
    if not context.placement.watches(zone):
        return False
    if change.outlined and not change.came:
        return not change.light and _depart(context, inventory, change)
    if zone.share(context.limbs) > 0.5 or not object_sized(zone):
        return False
    if change.outlined and arrive(context, inventory, change):
        return True
    if change.light or zone.touches_border or not context.stands_alone(zone) or context.is_enclosed(zone):
        return False
    if change.left:
        return _exchange(context, inventory, change)
    return zone.share(context.people) < 0.5 and context.rested_s(zone) > LIGHT_SETTLES_S


def _depart(context: FrameContext, inventory: Inventory, change: Change) -> bool:
    zone, uncertain = change.zone, context.uncertain
    if zone.share(context.limbs) > 0.2:
        return False
    if sure := [item for item in change.left if not item.doubtful]:
        for known in sure:
            _lift(context, known)
        return True
    item = max(change.left, key=lambda item: item.region.area, default=None)
    a_body = zone.share(uncertain.no_object) > 0.5 or context.is_enclosed(zone)
    if a_body or item is None or item.region.area < zone.area / 3:
        return zone.share(context.people) < 0.2 and context.rested_s(zone) > UNCOVER_S
    item.crowded = not context.stands_alone(zone) or zone.share(uncertain.near_people) > 0.5
    item.crowded |= any(context.is_piece_of(other, item.region, other.lifted_s) for other in inventory.lifted)
    unsure = zone.share(context.union(x for x in inventory.standing if x is not item)) > 0.5
    item.doubtful = item.crowded or unsure or zone.touches_border or not change.is_plain
    if not item.id:
        inventory.add(item)
    _lift(context, item)
    return True


def _exchange(context: FrameContext, inventory: Inventory, change: Change) -> bool:
    """An object was nudged or turned, or another took its place."""
    if change.left[0].doubtful and change.zone.share(context.people | context.uncertain.near_people) > 0.5:
        return False
    for item in change.left:
        if not item.id:
            inventory.add(item)
        _lift(context, item)
    for region in change.came:
        edges = context.scene.edges(region)
        arrive(context, inventory, Change(region, came=[region], outlined=1 - edges.gone))
    return True


def _lift(context: FrameContext, item: Item) -> None:
    item.colors, item.lifted_s = colors_of(context.scene.before, item.region), context.stamp_s


def _accept(context: FrameContext, inventory: Inventory, zone: Region, covers: bool) -> None:
    """Make `zone` part of the still scene, and note which objects that buries or brings back."""
    mask = grow(zone.mask, 2)
    for item in inventory.standing:
        if item.news is None and item.region.share(mask) > 0.6:
            unlike = color_distance(item.colors, colors_of(context.scene.now, item.region)) > ALIKE / 3
            if unlike and not covers and (item.buried or item.doubtful):
                item.lifted_s, item.crowded = context.stamp_s, True
            item.buried = unlike and covers
    context.scene.accept(mask)
    context.uncertain.accept(mask, uncovers=not covers and zone.area > 4 * MIN_AREA_PX)


def _give_up_on_lifted(context: FrameContext, inventory: Inventory, zones: list[Region]) -> None:
    """An object is removed once the motion that began at its place has ended or left the picture."""
    bodies = union(zones, context.limbs.shape)
    landing = any(object_sized(zone) and not (zone.touches_border or context.rests(zone)) for zone in zones)
    for item in inventory.items.copy():
        if item.lifted_s is None:
            continue
        trail = context.trail(item.region, item.lifted_s - TRAIL_S, bodies)
        carried = np.count_nonzero(trail & bodies) > max(4 * MIN_AREA_PX, item.region.area / 4)
        patience_s = context.settings.carry_s if carried else LANDING_S * landing
        if context.last or context.stamp_s - item.lifted_s >= patience_s:
            inventory.remove(item)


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


def arrive(context: FrameContext, inventory: Inventory, change: Change) -> bool:
    """Give the thing that came its action, or return False while it is not known to be an object."""
    if change.outlined <= FAINT_OUTLINE and not inventory.lifted:
        return False
    if (arrival := _examine(context, change)) is None:
        return False
    seen = arrival.seen
    overlaps = {x: box_overlap(x.region.box, seen.region.box) for x in inventory.standing if not x.buried}
    if best_match((item for item in overlaps if overlaps[item] > 0.8), seen, LOOK_ALIKE):
        return False  # It is that object, in other light.
    holders = [item for item in inventory.standing if seen.region.share(item.region.grown(2).mask) > 0.9]
    if known := _lifted_match(context, inventory, arrival, bool(holders)):
        inventory.place(known, seen, context.apart(known.region, seen.region))
        return True
    believed = arrival.is_object or (arrival.plain and not seen.region.touches_border)
    if believed and (twin := _hidden_twin(context, inventory, seen)):
        # Wait a moment to see whether it is still there, then take the likelier answer: it moved.
        return (context.last or context.rested_s(seen.region) >= UNCOVER_S) and _move(
            context, inventory, twin, seen
        )
    if not arrival.is_object:
        return False
    if twin := _unlisted_twin(context, inventory, seen):
        inventory.add(twin)
        return _move(context, inventory, twin, seen)
    # What is poured into a bowl is no object of its own, and neither is a second piece of a clear bottle.
    wholes = holders + [x for x in inventory.standing if context.is_piece_of(x, seen.region, x.placed_s)]
    wholes += [item for item in overlaps if overlaps[item] > 0.5 and seen.name]
    if not any(seen.name in ("", whole.name) for whole in wholes):
        inventory.add(seen, None if change.attached and _was_uncovered(context, change) else Action.ADD)
    return True


def _examine(context: FrameContext, change: Change) -> _Arrival | None:
    region = change.came[0]
    alone = not (change.attached or region.touches_border) and context.stands_alone(region)
    if not (alone or change.attached or context.has_room(change.zone)):
        return None
    seen, detection = context.thing(region), context.detections.at(region, context.stamp_s)
    if detection and detection.rules_out and not seen.by_color:
        return None
    if not seen.name and region.area < 2 * MIN_AREA_PX:
        return None
    if not seen.by_shape and context.is_enclosed(region):
        return None
    seen.placed_s = context.stamp_s
    # What is clear, like a bottle, has a ragged body but a whole outline.
    whole = change.outlined > 0.85 and change.zone.area > SMALL_AREA_PX and change.zone.solidity > 0.85
    plain = whole or (change.outlined > 0.5 and has_shape(context.scene.now, region))
    proven = seen.shape_probability > 0.5 and context.rested_s(region) > 2 * UNCOVER_S
    vouched_for = proven if region.touches_border else bool(seen.by_shape)
    return _Arrival(seen, change, alone, alone and region.share(context.people) < 0.5, plain, vouched_for)


def _lifted_match(
    context: FrameContext, inventory: Inventory, arrival: _Arrival, is_held: bool
) -> Item | None:
    seen, change, region = arrival.seen, arrival.change, arrival.seen.region
    sure = [item for item in inventory.lifted if not item.doubtful]
    plain = arrival.plain and (change.is_plain or region.area > SMALL_AREA_PX)
    doubtful = [x for x in inventory.lifted if x.doubtful and plain and (arrival.clear or not x.crowded)]
    if region.touches_border:
        # It may well be a hand, unless it was cut off by the picture's edge before and the hand is elsewhere.
        elsewhere = context.scene.changed & ~change.zone.mask
        let_go = (
            np.count_nonzero(context.trail(region, context.stamp_s - 1, elsewhere) & elsewhere) > region.area
        )
        cut_off = (item for item in sure + doubtful if let_go and item.region.touches_border)
        return best_match(sure, seen, LOOK_ALIKE) or best_match(cut_off, seen)
    limit = LOOK_ALIKE if change.light else 1.0 if seen.name or (plain and not change.attached) else 0.6
    # A glass that was filled has other colors, but the same outline.
    in_place = (x for x in inventory.lifted if not is_held and box_overlap(x.region.box, region.box) > 0.8)
    known = best_match(sure, seen, limit) or best_match(doubtful, seen, LOOK_ALIKE)
    return known or best_match(in_place, seen, math.inf)


def _was_uncovered(context: FrameContext, change: Change) -> bool:
    """Tell whether an object in a larger zone may have stood there all along, behind someone who has left."""
    return not change.is_plain or change.zone.grown(5).outline.share(context.scene.changed) > 0.3


def _hidden_twin(context: FrameContext, inventory: Inventory, seen: Item) -> Item | None:
    """Return the listed object that looks like `seen`, and whose own place cannot be judged yet."""
    trail = context.trail(seen.region, context.stamp_s - context.settings.carry_s, context.scene.changed)
    unclear = trail & context.scene.changed & ~seen.region.mask
    hidden = [x for x in inventory.standing if not (x.buried or x.doubtful) and x.region.share(unclear) > 0.4]
    for item in hidden:
        item.colors = colors_of(context.scene.before, item.region)
    return best_match(hidden, seen, LOOK_ALIKE)


def _unlisted_twin(context: FrameContext, inventory: Inventory, seen: Item) -> Item | None:
    """Look for the colors of `seen` in the still scene: it may have been in someone's hand from the start."""
    scene = context.scene
    listed = context.union(item for item in inventory.standing if not item.doubtful)
    unlisted = scene.changed & ~(seen.region.mask | listed | context.uncertain.no_object)
    alike = np.zeros_like(unlisted)
    alike[unlisted] = has_colors(scene.before[unlisted], seen.colors)
    places = (
        place
        for place in regions_of(filled(grow(grow(alike, -1), 1)), max(seen.region.area // 8, MIN_AREA_PX))
        if not place.touches_border and has_shape(scene.before, place) and scene.edges(place).gone > 0.4
    )
    return best_match((Item(x, colors_of(scene.before, x), doubtful=True) for x in places), seen, LOOK_ALIKE)


def _move(context: FrameContext, inventory: Inventory, twin: Item, seen: Item) -> bool:
    context.uncertain.vacate(twin.region.grown(3).mask & ~seen.region.mask)
    inventory.place(twin, seen, context.apart(twin.region, seen.region))
    return True
