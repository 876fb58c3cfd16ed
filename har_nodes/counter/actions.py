"""Object actions without tracking: what came to rest is matched with what left the still scene."""

import numpy as np

from har_nodes.counter.arrivals import UNCOVER_S, arrive
from har_nodes.counter.changes import Change, read_change, released
from har_nodes.counter.inventory import ALIKE, Inventory, Item, color_distance, colors_of
from har_nodes.counter.look import Look
from har_nodes.counter.regions import Region, grow, regions_of, union
from har_nodes.counter.survey import MIN_AREA_PX, object_sized

LIGHT_SETTLES_S = 2.5
"""Long enough for the detector to say that a gray patch is an object after all."""

SCENERY_SETTLES_S = 20.0
RENEW_AFTER_S = 0.5
TRAIL_S = 2.0
LANDING_S = 0.25
"""At a low frame rate no motion joins two places, and one may come to rest just before the other."""


def find_actions(look: Look, inventory: Inventory) -> bool:
    """Bring the inventory and the still scene up to date, and tell whether anything is left undecided."""
    scene = look.scene
    in_sight = [item for item in inventory.standing if not item.buried]
    touched = [item for item in in_sight if item.region.outline.share(scene.changed) > 0.3]
    others = look.union(item for item in in_sight if item not in touched)
    zones = regions_of(look.union(touched) | scene.changed, MIN_AREA_PX)
    changes = [
        read_change(look, zone, [item for item in touched if item.region.share(zone.mask) > 0.5], others)
        for zone in zones
        if look.rests(zone) and zone.share(look.limbs) < 0.5
    ]
    for change in sorted(changes, key=lambda change: (bool(change.came), not change.left)):
        _settle(look, inventory, change)
    waiting = [zone for zone in zones if zone.share(scene.changed) > 0.1]
    lights = [change.zone for change in changes if change.light]
    bodies = [zone for zone in waiting if zone not in lights]
    for change in released(look, bodies if inventory.is_in_use else [], others):
        _settle(look, inventory, change)
    _give_up_on_lifted(look, inventory, bodies)
    if not waiting and look.stamp_s - look.motion.moved_s.max() > RENEW_AFTER_S:
        scene.renew()
    return bool(waiting or inventory.lifted)


def _settle(look: Look, inventory: Inventory, change: Change) -> None:
    zone = change.zone
    if _explain(look, inventory, change):
        _accept(look, inventory, zone, covers=bool(change.came))
    elif change.light and look.rested_s(zone) > LIGHT_SETTLES_S:
        colored = regions_of(zone.mask & look.scene.recolored, 2 * MIN_AREA_PX)
        look.scene.accept(grow(zone.mask, 2) & ~grow(union(colored, zone.mask.shape), 2))
    elif look.rested_s(zone) > SCENERY_SETTLES_S and zone.share(look.people) < 0.2:
        _accept(look, inventory, zone, covers=True)


def _explain(look: Look, inventory: Inventory, change: Change) -> bool:
    """Record the actions that `change` shows, or return False while it may be a body, or light."""
    zone = change.zone
    if not look.placement.watches(zone):
        return False
    if change.outlined and not change.came:
        return not change.light and _depart(look, inventory, change)
    if zone.share(look.limbs) > 0.5 or not object_sized(zone):
        return False
    if change.outlined and arrive(look, inventory, change):
        return True
    if change.light or zone.touches_border or not look.stands_alone(zone) or look.is_enclosed(zone):
        return False
    if change.left:
        return _exchange(look, inventory, change)
    return zone.share(look.people) < 0.5 and look.rested_s(zone) > LIGHT_SETTLES_S


def _depart(look: Look, inventory: Inventory, change: Change) -> bool:
    zone, doubts = change.zone, look.doubts
    if zone.share(look.limbs) > 0.2:
        return False
    if sure := [item for item in change.left if not item.doubtful]:
        for known in sure:
            _lift(look, known)
        return True
    item = max(change.left, key=lambda item: item.region.area, default=None)
    a_body = zone.share(doubts.no_object) > 0.5 or look.is_enclosed(zone)
    if a_body or item is None or item.region.area < zone.area / 3:
        return zone.share(look.people) < 0.2 and look.rested_s(zone) > UNCOVER_S
    item.crowded = not look.stands_alone(zone) or zone.share(doubts.near_people) > 0.5
    item.crowded |= any(look.is_piece_of(other, item.region, other.lifted_s) for other in inventory.lifted)
    unsure = zone.share(look.union(x for x in inventory.standing if x is not item)) > 0.5
    item.doubtful = item.crowded or unsure or zone.touches_border or not change.is_plain
    if not item.id:
        inventory.add(item)
    _lift(look, item)
    return True


def _exchange(look: Look, inventory: Inventory, change: Change) -> bool:
    """An object was nudged or turned, or another took its place."""
    if change.left[0].doubtful and change.zone.share(look.people | look.doubts.near_people) > 0.5:
        return False
    for item in change.left:
        if not item.id:
            inventory.add(item)
        _lift(look, item)
    for region in change.came:
        edges = look.scene.edges(region)
        arrive(look, inventory, Change(region, came=[region], outlined=1 - edges.gone))
    return True


def _lift(look: Look, item: Item) -> None:
    item.colors, item.lifted_s = colors_of(look.scene.before, item.region), look.stamp_s


def _accept(look: Look, inventory: Inventory, zone: Region, covers: bool) -> None:
    """Make `zone` part of the still scene, and note which objects that buries or brings back."""
    mask = grow(zone.mask, 2)
    for item in inventory.standing:
        if item.news is None and item.region.share(mask) > 0.6:
            unlike = color_distance(item.colors, colors_of(look.scene.now, item.region)) > ALIKE / 3
            if unlike and not covers and (item.buried or item.doubtful):
                item.lifted_s, item.crowded = look.stamp_s, True
            item.buried = unlike and covers
    look.scene.accept(mask)
    look.doubts.accept(mask, uncovers=not covers and zone.area > 4 * MIN_AREA_PX)


def _give_up_on_lifted(look: Look, inventory: Inventory, zones: list[Region]) -> None:
    """An object is removed once the motion that began at its place has ended or left the picture."""
    bodies = union(zones, look.limbs.shape)
    landing = any(object_sized(zone) and not (zone.touches_border or look.rests(zone)) for zone in zones)
    for item in inventory.items.copy():
        if item.lifted_s is None:
            continue
        trail = look.trail(item.region, item.lifted_s - TRAIL_S, bodies)
        carried = np.count_nonzero(trail & bodies) > max(4 * MIN_AREA_PX, item.region.area / 4)
        patience_s = look.settings.carry_s if carried else LANDING_S * landing
        if look.last or look.stamp_s - item.lifted_s >= patience_s:
            inventory.remove(item)
