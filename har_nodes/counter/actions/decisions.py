"""Object actions without tracking: each change that has come to rest is compared with the still scene."""

import numpy as np

from har_nodes.boxes import iou
from har_nodes.counter.actions.arrivals import Arrival, arrive, released, stands_out
from har_nodes.counter.actions.context import CounterContext
from har_nodes.counter.actions.inventory import Inventory, Item, colors_of
from har_nodes.counter.background.survey import has_shape, object_sized
from har_nodes.counter.regions import Region, grow, regions_of, standing_out, union
from har_nodes.counter.thresholds import (
    BARELY,
    LANDING_S,
    LIGHT_SETTLES_S,
    MIN_AREA_PX,
    MOSTLY,
    NEARLY_ALL,
    PARTLY,
    SCENERY_SETTLES_S,
    TRAIL_S,
    UNCOVER_S,
)


def find_actions(context: CounterContext, inventory: Inventory) -> bool:
    """Bring the inventory and the still scene up to date, and tell whether anything is left undecided."""
    scene = context.scene
    in_sight = [item for item in inventory.standing if item.id and not item.buried]
    touched = [item for item in in_sight if item.region.outline.share(scene.changed) > PARTLY]
    others = context.union(item for item in in_sight if item not in touched)
    zones = regions_of(context.union(touched) | scene.changed, MIN_AREA_PX)
    resting = [zone for zone in zones if context.rests(zone) and zone.share(context.limbs) < PARTLY]
    for zone in sorted(resting, key=lambda zone: not scene.edges(zone).left):
        if context.placement.watches(zone):
            _judge(
                context, inventory, zone, [x for x in touched if x.region.share(zone.mask) > MOSTLY], others
            )
    waiting = [zone for zone in zones if zone.share(scene.changed) > BARELY]
    lights = [zone for zone in waiting if zone in resting and scene.only_light(zone)]
    bodies = [zone for zone in waiting if zone not in lights]
    for arrival in released(context, inventory, union(bodies, others.shape)) if bodies else ():
        if context.placement.watches(arrival.region) and arrive(context, inventory, arrival):
            _accept(context, inventory, arrival.region, covers=True)
    _give_up_on_lifted(context, inventory, bodies)
    for zone in () if context.last else resting:
        if zone in lights and context.rests(zone, LIGHT_SETTLES_S):
            colored = regions_of(zone.mask & scene.recolored, 2 * MIN_AREA_PX)
            scene.accept(grow(zone.mask, 2) & ~grow(union(colored, zone.mask.shape), 2))
        elif zone in bodies and zone.share(context.people) < PARTLY:
            free = object_sized(zone) and not zone.touches_border
            if context.rests(zone, LIGHT_SETTLES_S if free else SCENERY_SETTLES_S):
                _accept(context, inventory, zone, covers=True)
    if not waiting and context.stamp_s - context.motion.moved_s.max() > UNCOVER_S:
        scene.renew()
    return bool(waiting or inventory.lifted)


def _judge(
    context: CounterContext, inventory: Inventory, zone: Region, items: list[Item], others: np.ndarray
) -> None:
    """Did something come, go, or both? `zone` holds all of `items`, and `others` masks the other objects."""
    scene = context.scene
    if not (parts := regions_of(zone.mask & scene.changed, MIN_AREA_PX)):
        return
    edges, light = scene.edges(zone), scene.only_light(parts[0])
    if light and scene.shows_through(parts[0]):
        return
    body = scene.body_of(parts[0])
    if edges.left:
        outlines_it = any(iou(item.region.box, body.box) > MOSTLY for item in items)
        if outlines_it or not light:
            _depart(context, inventory, zone, body, items)
        return
    exchanged = items and not (edges.arrived or light or zone.touches_border)
    now = _things(scene.now, zone, others) if exchanged else []
    before = _things(scene.before, zone, others) if now else []
    if before and (edges.new + edges.gone > BARELY or zone.share(scene.recolored) > MOSTLY):
        # An object was nudged or turned, or another took its place.
        for item in items:
            item.region = before[0] if len(items) == len(before) == 1 else item.region
            _lift(context, item)
        for region in now:
            outlined = (1 - scene.edges(region).gone) * region.share(scene.changed)
            arrive(context, inventory, Arrival(region, zone, outlined))
        _accept(context, inventory, zone, covers=True)
    elif arrive(context, inventory, Arrival(body, zone, edges.new, light)):
        _accept(context, inventory, zone, covers=True)


def _depart(
    context: CounterContext, inventory: Inventory, zone: Region, body: Region, items: list[Item]
) -> None:
    scene, memory = context.scene, context.memory
    gone = [item for item in items if item.region.share(scene.changed) > MOSTLY]
    # A person who was in the first picture leaves a shape too.
    enclosed = context.is_enclosed(zone)
    plain = scene.edges(zone).gone > NEARLY_ALL and object_sized(body) and stands_out(scene.before, body, 1.0)
    plain &= (
        not (zone.touches_border or enclosed) and zone.share(memory.no_object | memory.near_people) < MOSTLY
    )
    if not gone and plain and zone.share(context.union(inventory.standing)) < MOSTLY:
        gone.append(Item(body, colors_of(scene.before, body)))
        inventory.add(gone[0])
    for item in gone:
        # The shape that is left behind is a better outline than a survey's or a detector's.
        if len(gone) == 1 and iou(item.region.box, body.box) > MOSTLY:
            item.region, item.doubtful = body, item.doubtful and not plain
        _lift(context, item)
    memory.no_object |= zone.mask & enclosed
    memory.vacate(
        zone.mask & ~context.union(x for x in gone if not x.doubtful), scene.before, context.stamp_s
    )
    _accept(context, inventory, zone, covers=False)


def _things(image: np.ndarray, zone: Region, others: np.ndarray) -> list[Region]:
    parts = regions_of(grow(grow(standing_out(image, zone, others), -1), 1), 2 * MIN_AREA_PX)
    return [part for part in parts if object_sized(part) and has_shape(image, part)]


def _lift(context: CounterContext, item: Item) -> None:
    item.colors, item.lifted_s = colors_of(context.scene.before, item.region), context.stamp_s


def _accept(context: CounterContext, inventory: Inventory, zone: Region, covers: bool) -> None:
    """Make `zone` part of the still scene, and note which objects that buries or brings back."""
    mask = grow(zone.mask, 2)
    for item in inventory.standing:
        if item.placed_s != context.stamp_s and item.region.share(mask) > MOSTLY:
            unseen = not context.shows(item)
            if unseen and not covers and (item.buried or item.doubtful):
                item.lifted_s = context.stamp_s
            item.buried = unseen and covers
    context.scene.accept(mask)
    context.memory.no_object &= ~mask
    context.memory.near_people &= ~mask


def _give_up_on_lifted(context: CounterContext, inventory: Inventory, zones: list[Region]) -> None:
    """An object is removed once the motion that began at its place has ended or left the picture."""
    bodies = union(zones, context.limbs.shape)
    landing = any(object_sized(zone) and not (zone.touches_border or context.rests(zone)) for zone in zones)
    for item in inventory.lifted:
        assert item.lifted_s is not None
        trail = context.trail(item.region, item.lifted_s - TRAIL_S, bodies)
        carried = np.count_nonzero(trail & bodies) > max(4 * MIN_AREA_PX, PARTLY * item.region.area)
        patience_s = context.settings.carry_s if carried else LANDING_S * landing
        if context.last or context.stamp_s - item.lifted_s >= patience_s:
            inventory.remove(item)
