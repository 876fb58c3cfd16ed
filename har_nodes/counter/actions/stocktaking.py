"""Lists and names the objects that were there all along, without giving them an action."""

import numpy as np

from har_nodes.boxes import iou
from har_nodes.counter.actions.context import CounterContext
from har_nodes.counter.actions.inventory import Inventory, Item, colors_of
from har_nodes.counter.background.survey import (
    has_shape,
    islands,
    object_sized,
    printed,
    stands_free,
    thing_in,
)
from har_nodes.counter.naming.classes import counter_name
from har_nodes.counter.regions import Region, grow
from har_nodes.counter.thresholds import (
    GAP_PX,
    MIN_AREA_PX,
    MIN_PACKAGE_PX,
    MOSTLY,
    NEARLY_ALL,
    PARTLY,
    SAME_BOX,
)


def take_detections(context: CounterContext, inventory: Inventory) -> None:
    """Name known objects from the newest detections, and list those that are part of the still scene."""
    for detection in context.detections.unread():
        box = Region.of_box(detection.box, context.limbs.shape)
        on_counter = object_sized(box) and context.placement.watches(box)
        if not (on_counter and context.scene.coarse.showed(box, detection.stamp_s)):
            continue
        name = counter_name(detection.class_name)
        fits = {
            item: iou(item.region.box, detection.box) for item in inventory.standing if item.id or item.name
        }
        known = max(fits, key=fits.__getitem__, default=None)
        if known and fits[known] > SAME_BOX:
            known.call(name, detection.probability)
            if (
                not (name or known.by_color or known.placed_s)
                and detection.probability > known.shape_probability
            ):
                inventory.dismiss(known)
            continue
        if not name:
            continue
        region = thing_in(context.scene.before, detection.box)
        inventory.items = [
            x for x in inventory.items if x.name or x.news or x.region.share(box.mask) < NEARLY_ALL
        ]
        namesakes = context.union(
            item for item in inventory.standing if item.by_color or item.by_shape == name
        )
        if region.share(context.limbs) < MOSTLY and region.share(namesakes) < MOSTLY:
            item = Item(region, colors_of(context.scene.before, region))
            item.hidden = region.share(context.scene.coarse.changed) > PARTLY
            item.by_color = "" if item.hidden else context.color_match(region).name
            item.call(name, detection.probability)
            inventory.add(item)


def name_by_color(context: CounterContext, inventory: Inventory) -> None:
    """Ask the gallery again about objects that it did not know: the light or the view may be better now."""
    for item in inventory.standing:
        if not (item.by_color or item.is_covered):
            item.by_color = context.color_match(item.region).name
            item.doubtful &= not item.by_color


def take_islands(context: CounterContext, inventory: Inventory, first: bool) -> None:
    """List what the gallery knows or what plainly is an object, wherever the scene has newly come to rest."""
    uncovered = context.memory.unsurveyed
    clear = context.placement.watched & ~grow(
        context.scene.changed | context.motion.moving | context.limbs, 2
    )
    fresh = uncovered & clear & ~grow(context.union(inventory.standing), GAP_PX)
    if np.count_nonzero(grow(fresh, -2)) < MIN_AREA_PX or not (
        first or context.gallery.names or context.has_encoder
    ):
        return
    uncovered &= ~clear
    picture = context.scene.now.astype(np.uint8)
    candidates = islands(picture, ~(context.scene.changed | context.limbs), fresh)
    matches = {region: context.color_match(region) for region in candidates}
    # Of several outlines for one object, the truest is compact, and the one that the gallery knows best.
    order = {x: (not match.name, match.distance + (1 - x.solidity) / 2) for x, match in matches.items()}
    for region in sorted(order, key=order.__getitem__):
        name, on_people = matches[region].name, region.share(context.people)
        detection = context.detections.at(region, context.stamp_s)
        if detection and not (name or counter_name(detection.class_name)):
            continue
        if region.touches_border or region.share(context.union(inventory.standing)) > PARTLY:
            continue
        if on_people < NEARLY_ALL if name else first and on_people < MOSTLY and stands_free(picture, region):
            inventory.add(Item(region, colors_of(context.scene.now, region), name, doubtful=not name))
    # What may be a package is listed only once the encoder has a name for it.
    shaped = [
        x for x in matches if x.area > MIN_PACKAGE_PX and has_shape(picture, x) and x.solidity > NEARLY_ALL
    ]
    for region in (
        (*sorted(shaped, key=lambda x: -x.area), *printed(picture, fresh)) if context.has_encoder else ()
    ):
        if region.share(context.union(inventory.standing) | context.people | ~clear) < PARTLY:
            inventory.add(item := Item(region, colors_of(context.scene.now, region)))
            inventory.dismiss(item)
