"""What has come to rest, and where it came from: an object that was lifted here, or nowhere in view."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from har_nodes.boxes import iou
from har_nodes.counter.actions.context import CounterContext
from har_nodes.counter.actions.inventory import Inventory, Item, best_match, colors_of, has_colors
from har_nodes.counter.background.survey import has_shape, object_sized, thing_in
from har_nodes.counter.regions import Region, filled, grow, regions_of
from har_nodes.counter.thresholds import (
    BARELY,
    COMPACT,
    GAP_PX,
    LANDING_S,
    LOOK_ALIKE,
    MAX_SIZE_RATIO,
    MIN_AREA_PX,
    MOSTLY,
    NEARLY_ALL,
    PARTLY,
    SAME_ACTION_S,
    THICK_PX,
    UNCOVER_S,
)
from har_nodes.records import Action


@dataclass(frozen=True)
class Arrival:
    region: Region
    zone: Region
    """The change that it is part of, with its shadow."""
    outlined: float
    """The share of its outline that is a new edge."""
    light: bool = False
    """Only brightness changed, as for a shadow, but also for a plain gray object."""
    attached: bool = False
    """It was cut out of a larger change, which may be a body."""


def arrive(context: CounterContext, inventory: Inventory, arrival: Arrival) -> bool:
    """Give the thing that came its action, or return False while it is not known to be an object."""
    region = arrival.region
    detection = context.detections.at(region, context.stamp_s)
    if region.share(context.limbs) > PARTLY or not object_sized(region):
        return False
    seen = context.thing(region)
    seen.placed_s = context.stamp_s
    if not seen.name and (region.area < 2 * MIN_AREA_PX or (detection and detection.is_living)):
        return False
    if known := _origin(context, inventory, arrival, seen):
        if known.lifted_s is None and known.id and not context.rests(region, UNCOVER_S * known.hidden):
            return False
        context.memory.no_object |= (place := known.region.grown(3).mask) & context.scene.changed
        context.memory.vacated_s[place] = -np.inf
        tolerance_mm = context.settings.move_tolerance_mm
        moved = context.placement.apart(known.region, region, tolerance_mm) and not _is_settling(known, seen)
        seen.doubtful = context.has_encoder and known.doubtful
        inventory.place(known, seen, moved)
        return True
    if whole := _whole_of(context, inventory, seen):
        if region.area > whole.region.area and whole.placed_s is not None:
            whole.placed_s = context.stamp_s  # Which gets it another look.
        whole.region = Region(whole.region.mask | region.mask)
        return True
    if not _is_object(context, arrival, seen):
        return False
    # What is poured into a bowl is no object of its own. But the encoder may know a carton on a tray.
    seen.doubtful = any(seen.name in ("", holder.name) for holder in _holders(inventory, region))
    if not seen.doubtful or (context.has_encoder and not seen.name):
        inventory.add(seen, Action.ADD)
    return True


def released(context: CounterContext, inventory: Inventory, bodies: np.ndarray) -> Iterator[Arrival]:
    """Yield the things that have been let go in the mask `bodies`, tied to them by a shadow or a ghost."""
    scene = context.scene
    colored = scene.recolored & bodies
    boxes = (x.box for x in context.detections.things(context.stamp_s))
    regions = [thing_in(scene.now, x) for x in boxes if Region.of_box(x, bodies.shape).share(bodies) > PARTLY]
    regions += regions_of(grow(grow(filled(colored), -2), 2), 4 * MIN_AREA_PX)
    for item in inventory.items:
        if item.hidden or item.lifted_s is not None:
            regions += _places_like(item, scene.now, colored)[:1]
    for region in regions:
        whole = not region.touches_border and region.solidity > COMPACT
        if whole and region.share(scene.changed) > MOSTLY and context.rests(region, LANDING_S):
            ring = Region(region.grown(GAP_PX + 1).mask & ~region.grown(2).mask)
            held = ring.share(scene.new_edges(ring.window()) & scene.recolored | context.limbs)
            if held < (PARTLY if context.last else BARELY / 2) and not (edges := scene.edges(region)).left:
                yield Arrival(region, region, edges.new, attached=True)


def _holders(inventory: Inventory, region: Region) -> list[Item]:
    return [x for x in inventory.standing if x.id and region.share(x.region.grown(2).mask) > NEARLY_ALL]


def _is_object(context: CounterContext, arrival: Arrival, seen: Item) -> bool:
    """Tell whether it needs no past to be believed."""
    region = arrival.region
    if region.touches_border:  # An arm passes for a knife there.
        return seen.shape_probability > MOSTLY and context.rests(region, 2 * UNCOVER_S) and not context.last
    if seen.name:
        return arrival.outlined > (MOSTLY if arrival.attached else PARTLY)
    if arrival.light or arrival.attached or arrival.outlined < MOSTLY or context.is_enclosed(arrival.zone):
        return False
    shaped, thick = has_shape(context.scene.now, region), is_thick(region)
    if context.has_encoder:
        return shaped or thick
    # What is clear, like a bottle, has a ragged body but a whole outline.
    return thick and (shaped or arrival.outlined > NEARLY_ALL) and region.share(context.people) < MOSTLY


def _whole_of(context: CounterContext, inventory: Inventory, seen: Item) -> Item | None:
    """Return the object that `seen` is more of, or that it is in other light."""
    for item in inventory.standing:
        least = NEARLY_ALL if item.placed_s is None else MOSTLY
        same = iou(item.region.box, seen.region.box) > least and context.shows(item)
        if (same or _is_settling(item, seen)) and seen.name in ("", item.name):
            return item
    return None


def _is_settling(item: Item, seen: Item) -> bool:
    """Tell whether `seen` adjoins an object that was set down a moment before."""
    recent = item.placed_s is not None and (seen.placed_s or 0) - item.placed_s < SAME_ACTION_S
    return (
        recent
        and seen.region.share(grow(Region.of_box(item.region.box, seen.region.mask.shape).mask, GAP_PX)) > 0
    )


def _origin(context: CounterContext, inventory: Inventory, arrival: Arrival, seen: Item) -> Item | None:
    """Return the object that `seen` was: one that was lifted, one that is hidden, or one never listed."""
    scene, region = context.scene, seen.region
    unclear = scene.changed & ~region.mask
    if region.touches_border:  # It may well be a hand, unless the hand is elsewhere.
        hand = context.trail(region, context.stamp_s - 2 * UNCOVER_S, unclear) & unclear
        if np.count_nonzero(hand) < region.area:
            return best_match(inventory.lifted, seen, LOOK_ALIKE)
    shaped = not arrival.light and has_shape(scene.now, region)
    distinct = shaped and stands_out(scene.now, region)
    lifted = [x for x in inventory.lifted if not x.doubtful or (shaped and arrival.outlined > BARELY)]
    vacated = context.memory.vacated_s > context.stamp_s - context.settings.carry_s
    earlier = cv2.copyTo(context.memory.former, vacated.view(np.uint8), scene.before.copy())
    if distinct or (shaped and not arrival.attached and arrival.outlined > MOSTLY and is_thick(region)):
        lifted += _gone_from(context, earlier, regions_of(grow(vacated, -1), MIN_AREA_PX))
    # A glass that was filled has other colors, but the same outline.
    in_place = (
        x for x in lifted if iou(x.region.box, region.box) > NEARLY_ALL and not _holders(inventory, region)
    )
    limit = 1.0 if seen.name or distinct or (shaped and not arrival.attached) else LOOK_ALIKE
    if known := best_match(lifted, seen, limit) or best_match(in_place, seen, math.inf):
        return known
    if arrival.outlined < PARTLY or not (shaped or seen.name):
        return None
    hidden = [x for x in inventory.standing if not x.buried and x.region.share(unclear) > PARTLY]
    for item in hidden:
        item.colors = colors_of(scene.before, item.region)
    if distinct and not (arrival.attached and context.is_enclosed(region)):
        # It may have been in someone's hand from the start, or the hand's ghost is still around its place.
        taken = context.memory.no_object | context.union(x for x in inventory.standing if not x.doubtful)
        hidden += _gone_from(
            context, earlier, _places_like(seen, earlier, (vacated | scene.changed) & ~taken)
        )
    return best_match(hidden, seen, LOOK_ALIKE)


def _gone_from(context: CounterContext, earlier: np.ndarray, places: list[Region]) -> Iterator[Item]:
    """Yield the things that were never listed, but that the scene `earlier` shows in places now empty."""
    for place in places:
        gone = context.scene.edges(place, earlier).gone
        if place.share(context.limbs) < BARELY and gone > PARTLY and stands_out(earlier, place, gone):
            yield Item(place, colors_of(earlier, place), doubtful=True)


def is_thick(region: Region) -> bool:
    return bool(grow(region.mask, -THICK_PX // 2).any())


def stands_out(image: np.ndarray, region: Region, outlined: float = 0.0) -> bool:
    """Tell an object from a fold, a reflection or a piece of the background.

    Either its colors do not go on around it, or nearly all of its outline came or went with it.
    """
    if not (is_thick(region) and has_shape(image, region)):
        return False
    around = region.grown(GAP_PX).outline.of(image)
    return outlined > NEARLY_ALL or has_colors(around, colors_of(image, region)).mean() < MOSTLY


def _places_like(item: Item, image: np.ndarray, within: np.ndarray) -> list[Region]:
    """Return the parts of the mask `within` in which `image` has the item's colors, the largest first."""
    alike = np.zeros_like(within)
    alike[within] = has_colors(image[within], item.colors)
    solid = grow(grow(filled(grow(grow(alike, 1), -1)), -1), 1)
    return regions_of(solid, max(item.region.area // MAX_SIZE_RATIO, MIN_AREA_PX))
