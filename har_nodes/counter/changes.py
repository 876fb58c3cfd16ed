"""Reads one zone that has come to rest: did something come, did something go, or was it only light?"""

from dataclasses import dataclass, field

import numpy as np

from har_nodes.counter.inventory import Item, colors_of
from har_nodes.counter.look import Look
from har_nodes.counter.regions import Region, box_overlap, regions_of, standing_out
from har_nodes.counter.survey import MIN_AREA_PX, has_shape, object_sized


@dataclass
class Change:
    zone: Region
    left: list[Item] = field(default_factory=list)
    """Known objects, or new ones without an id, each with the region that it had."""
    came: list[Region] = field(default_factory=list)
    clear: bool = False
    """The outline shows a coming or a going, and not both."""
    outlined: bool = False
    """And it does so nearly all the way round a compact shape, unlike a reflection or a fold."""
    light: bool = False
    """Only brightness changed, as for a shadow, but also for a plain gray object."""


def read_change(look: Look, zone: Region, items: list[Item], others: np.ndarray) -> Change:
    """Judge `zone`, which holds all of `items`; `others` is the mask of the remaining objects."""
    scene = look.scene
    parts = regions_of(zone.mask & scene.changed, MIN_AREA_PX)
    if not parts:
        return Change(zone)
    edges, light = scene.edges(zone), scene.only_light(parts[0])
    if light and scene.shows_through(parts[0]):
        return Change(zone, light=True)
    body = scene.body_of(parts[0])
    outlined = max(edges.new, edges.gone) > 0.5 and has_shape(
        scene.now if edges.arrived else scene.before, body
    )
    if edges.arrived:
        return Change(zone, came=[body], clear=True, outlined=outlined, light=light)
    if edges.left:
        gone = [item for item in items if item.region.share(scene.changed) > 0.5]
        if len(gone) == 1 and box_overlap(gone[0].region.box, body.box) > 0.6:
            gone[0].region, light = body, False
        return Change(zone, gone or _unknown(look, [body]), clear=True, outlined=outlined, light=light)
    before, now = (
        [
            each
            for each in regions_of(standing_out(image, zone, others), zone.area // 10)
            if has_shape(image, each)
        ]
        for image in (scene.before, scene.now)
    )
    if light or not object_sized(zone):
        return Change(zone, light=light)
    if not now or not (items or before):
        return Change(zone)
    if len(items) == len(before) == 1:
        items[0].region = before[0]
    return Change(zone, items or _unknown(look, before), now)


def _unknown(look: Look, regions: list[Region]) -> list[Item]:
    sized = filter(object_sized, regions)
    return [Item(region, colors_of(look.scene.before, region), doubtful=True) for region in sized]
