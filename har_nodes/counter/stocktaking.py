"""Lists and names the objects that were there all along, without giving them an action."""

import numpy as np

from har_nodes.counter.inventory import Inventory, Item, colors_of
from har_nodes.counter.look import Look
from har_nodes.counter.naming import counter_name
from har_nodes.counter.regions import Region, box_overlap, grow
from har_nodes.counter.survey import MIN_AREA_PX, islands, object_sized, stands_free, thing_in


def take_detections(look: Look, inventory: Inventory) -> None:
    """Name known objects from the newest detections, and list those that are part of the still scene."""
    for sighting in look.sightings.unread():
        box = Region.of_box(sighting.box, look.limbs.shape)
        on_counter = object_sized(box) and look.placement.watches(box)
        if not (on_counter and look.scene.glance.showed(box, sighting.stamp_s)):
            continue
        name = counter_name(sighting.class_name)
        fits = {item: box_overlap(item.region.box, sighting.box) for item in inventory.standing}
        known = max(fits, key=fits.__getitem__, default=None)
        if known and fits[known] > 0.45:
            known.call(name, sighting.probability)
            continue
        region = thing_in(look.scene.before, sighting.box)
        inventory.items = [x for x in inventory.items if x.name or x.news or x.region.share(box.mask) < 0.8]
        namesakes = look.union(item for item in inventory.standing if item.by_color or item.by_shape == name)
        if region.share(look.limbs) < 0.5 and region.share(namesakes) < 0.5:
            item = Item(region, colors_of(look.scene.before, region))
            item.hidden = region.share(look.scene.glance.changed) > 0.25
            item.by_color = "" if item.hidden else look.color_match(region).name
            item.call(name, sighting.probability)
            inventory.add(item)


def name_by_color(look: Look, inventory: Inventory) -> None:
    """Ask the gallery again about objects that it did not know: the light or the view may be better now."""
    for item in inventory.standing:
        if not (item.by_color or item.hidden or item.buried):
            item.by_color = look.color_match(item.region).name
            item.doubtful &= not item.by_color


def take_islands(look: Look, inventory: Inventory, first: bool) -> None:
    """List what the gallery knows or what plainly is an object, wherever the scene has newly come to rest."""
    uncovered = look.doubts.unsurveyed
    clear = look.placement.watched & ~grow(look.scene.changed | look.motion.moving | look.limbs, 2)
    fresh = uncovered & clear & ~grow(look.union(inventory.standing), 5)
    if np.count_nonzero(grow(fresh, -2)) < MIN_AREA_PX or not (first or look.gallery.names):
        return
    uncovered &= ~clear
    picture = look.scene.now.astype(np.uint8)
    candidates = islands(picture, ~(look.scene.changed | look.limbs), fresh)
    matches = {region: look.color_match(region) for region in candidates}
    # Of several outlines for one object, the truest is compact, and the one that the gallery knows best.
    order = {x: (not match.name, match.distance + (1 - x.solidity) / 2) for x, match in matches.items()}
    for region in sorted(order, key=order.__getitem__):
        name, on_people = matches[region].name, region.share(look.people)
        if region.touches_border or region.share(look.union(inventory.standing)) > 0.3:
            continue
        if on_people < 0.9 if name else first and on_people < 0.5 and stands_free(picture, region):
            inventory.add(item := Item(region, colors_of(look.scene.now, region), name))
            item.doubtful = not name
