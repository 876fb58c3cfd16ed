"""Reads one zone that has come to rest: did something come, did something go, or was it only light?"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from har_nodes.counter.actions.context import FrameContext
from har_nodes.counter.actions.inventory import Item, colors_of
from har_nodes.counter.background.survey import MIN_AREA_PX, has_shape, object_sized, stands_free, thing_in
from har_nodes.counter.regions import Region, box_overlap, grow, regions_of, standing_out, union

SMALL_AREA_PX = 600
BARELY = 0.01


@dataclass
class Change:
    zone: Region
    left: list[Item] = field(default_factory=list)
    """Known objects, or new ones without an id."""
    came: list[Region] = field(default_factory=list)
    outlined: float = 0.0
    """The part of the outline that shows the coming or the going; 0 for an exchange, or for neither."""
    light: bool = False
    """Only brightness changed, as for a shadow, but also for a plain gray object."""
    attached: bool = False
    """The zone was cut out of a larger one, which may be a body."""

    @property
    def is_plain(self) -> bool:
        """Whether the outline alone proves an object. Reflections are small, so a small zone needs more."""
        return self.outlined > (0.7 if self.zone.area > SMALL_AREA_PX else 0.85)


def read_change(context: FrameContext, zone: Region, items: list[Item], others: np.ndarray) -> Change:
    """Judge `zone`, which holds all of `items`; `others` is the mask of the remaining objects."""
    scene = context.scene
    parts = regions_of(zone.mask & scene.changed, MIN_AREA_PX) if items else [zone]
    if not parts:
        return Change(zone)
    edges, light = scene.edges(zone), scene.only_light(parts[0])
    if light and scene.shows_through(parts[0]):
        return Change(zone, light=True)
    if edges.arrived:
        return Change(zone, came=[scene.body_of(parts[0])], outlined=edges.new, light=light)
    if edges.left:
        body = scene.body_of(parts[0])
        gone = [item for item in items if item.region.share(scene.changed) > 0.5]
        if all(item.doubtful for item in gone):
            gone = sorted(gone, key=lambda item: -item.region.area)[:1]
        # The shape that is left behind is a better outline than a survey's or a detector's.
        if len(gone) == 1 and (gone[0].doubtful or box_overlap(gone[0].region.box, body.box) > 0.6):
            light &= box_overlap(gone[0].region.box, body.box) < 0.6
            gone[0].region = body
        return Change(zone, gone or _unknown(context, [body]), outlined=edges.gone, light=light)
    if light or zone.touches_border or not object_sized(zone):
        return Change(zone, light=light)
    sure = any(not item.doubtful for item in items)
    exchangeable = sure or (zone.area > 2 * MIN_AREA_PX and zone.share(context.people | others) < 0.5)
    now = _things(scene.now, zone, others) if exchangeable else []
    before = _things(scene.before, zone, others) if now else []
    free = before and now and stands_free(scene.before, before[0]) and stands_free(scene.now, now[0])
    replaced = zone.share(scene.recolored) > 0.7
    if not (free or (sure and now)) or (edges.new + edges.gone < 0.15 and not replaced):
        # A thing put on a patterned one, such as a plate, may wipe out as many edges as it makes.
        outlined = 0.4 if replaced and zone.share(others) > 0.8 else max(edges.new / 2, BARELY)
        return Change(zone, came=[scene.body_of(parts[0])], outlined=outlined)
    if len(items) == len(before) == 1:
        items[0].region = before[0]
    return Change(zone, items or _unknown(context, before), now)


def released(context: FrameContext, zones: list[Region], others: np.ndarray) -> Iterator[Change]:
    """Yield the objects that were let go within zones that cannot be judged as a whole.

    That happens where an object is put down on the spot that a person, or it itself, has just cleared.
    """
    scene = context.scene
    regions, boxes = [], []
    for detection in context.detections.things(context.stamp_s):
        boxes.append(Region.of_box(detection.box, others.shape))
        if boxes[-1].share(scene.changed) > 0.4 and context.rests(boxes[-1]):
            regions.append(thing_in(scene.now, detection.box))
    detected = union(boxes, others.shape)
    for zone in zones:
        if zone.area > 8 * MIN_AREA_PX and zone.touches_border:
            regions += [thing for thing in _things(scene.now, zone, others) if thing.share(detected) < 0.7]
    for region in regions:
        if region.touches_border or region.share(scene.changed) < 0.5 or not context.rests(region):
            continue
        edges = scene.edges(region)
        if edges.new > 0.4 and edges.arrived and _is_let_go(context, region):
            yield Change(region, came=[region], outlined=edges.new, attached=True)
    if context.last:
        yield from _just_let_go(context, union(zones, others.shape))


def _just_let_go(context: FrameContext, bodies: np.ndarray) -> Iterator[Change]:
    """When the input ends, a hand's shadow may still tie an object to it, though not by color."""
    colored = grow(grow(context.scene.recolored & bodies, -1), 1)
    for region in regions_of(grow(grow(colored, -2), 2), 4 * MIN_AREA_PX):
        compact = not region.touches_border and region.solidity > 0.8
        if compact and region.grown(3).outline.share(colored) < 0.2 and not context.scene.edges(region).left:
            yield Change(region, came=[region], outlined=BARELY, attached=True)


def _is_let_go(context: FrameContext, region: Region) -> bool:
    """Tell whether there is no new edge near `region`, as a hand on it would make. A shadow's counts less."""
    ring, edges = (
        Region(region.grown(7).mask & ~region.grown(3).mask),
        context.scene.new_edges(region.window(8)),
    )
    return bool(ring.area) and ring.share(edges) < 0.13 and ring.share(edges & context.scene.recolored) < 0.04


def _things(image: np.ndarray, zone: Region, others: np.ndarray) -> list[Region]:
    parts = regions_of(grow(grow(standing_out(image, zone, others), -1), 1), 2 * MIN_AREA_PX)
    return [part for part in parts if object_sized(part) and has_shape(image, part)]


def _unknown(context: FrameContext, regions: list[Region]) -> list[Item]:
    before = context.scene.before
    things = (region for region in regions if object_sized(region) and has_shape(before, region))
    return [Item(region, colors_of(before, region), doubtful=True) for region in things]
