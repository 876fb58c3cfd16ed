"""Object actions without tracking: what came to rest is matched with what left the still scene."""

import numpy as np

from har_nodes.counter.changes import Change, read_change
from har_nodes.counter.inventory import ALIKE, Inventory, Item, best_match, color_distance, colors_of
from har_nodes.counter.look import Look
from har_nodes.counter.regions import Region, grow, regions_of
from har_nodes.counter.survey import MIN_AREA_PX, object_sized, thing_in
from har_nodes.records import Action

LIGHT_SETTLES_S = 2.5
"""Long enough for the detector to say that a gray patch is an object after all."""

SCENERY_SETTLES_S = 20.0
UNCOVER_S = 1.0
RENEW_AFTER_S = 0.5
TRAIL_GAP_PX = 5
TRAIL_S = 2.0


class Actions:
    """Keeps the inventory and the still scene in step. `uncovered` is what has yet to be surveyed."""

    def __init__(self, inventory: Inventory, first: Look) -> None:
        self._inventory = inventory
        self._had_limbs, self._had_people = first.limbs.copy(), first.people.copy()
        self.uncovered = np.ones_like(first.limbs)
        self.busy = False

    def update(self, look: Look) -> None:
        scene = look.scene
        in_sight = [item for item in self._inventory.standing if not item.buried]
        touched = [item for item in in_sight if item.region.outline.share(scene.changed) > 0.3]
        zones = regions_of(look.union(touched) | scene.changed, MIN_AREA_PX)
        others = look.union(item for item in in_sight if item not in touched)
        changes = [
            read_change(look, zone, [item for item in touched if item.region.share(zone.mask) > 0.5], others)
            for zone in zones
            if look.rests(zone)
        ]
        for change in sorted(changes, key=lambda change: bool(change.came)):
            self._settle(look, change)
        self._follow_detector(look)
        waiting = [zone for zone in zones if zone.share(scene.changed) > 0.1]
        lights = [change.zone for change in changes if change.light]
        self._give_up_on_lifted(look, [zone for zone in waiting if zone not in lights])
        for item in self._inventory.standing:
            item.hidden = item.region.share(scene.changed) > 0.25
        if not waiting and look.stamp_s - look.motion.moved_s.max() > RENEW_AFTER_S:
            scene.renew()
        self.busy = bool(waiting or self._inventory.lifted)

    def _settle(self, look: Look, change: Change) -> None:
        zone = change.zone
        if look.placement.watches(zone) and self._explain(look, change):
            self._accept(look, zone, bool(change.came))
        elif change.light and look.rested_s(zone) > LIGHT_SETTLES_S:
            colored = regions_of(zone.mask & look.scene.recolored, 2 * MIN_AREA_PX)
            look.scene.accept(grow(zone.mask, 2) & ~grow(look.union(Item(x, x.box) for x in colored), 2))
        elif look.rested_s(zone) > SCENERY_SETTLES_S and zone.share(look.people) < 0.2:
            self._accept(look, zone, covers=True)

    def _explain(self, look: Look, change: Change) -> bool:
        """Record the actions that `change` shows, or return False while it may be a body or light."""
        zone = change.zone
        if change.clear and not change.came:
            return self._explain_going(look, change)
        if zone.share(look.limbs) > 0.5 or not object_sized(zone):
            return False
        if change.clear:
            return self._arrive(look, look.thing(change.came[0]), change)
        if change.light or zone.touches_border or not look.stands_alone(zone):
            return False
        if not change.came:
            return look.rested_s(zone) > LIGHT_SETTLES_S
        known = any(item.id for item in change.left)
        if not known and zone.share(look.people | self._had_people) > 0.5:
            return False
        for item in change.left:
            self._lift(look, item)
        for region in change.came:
            seen = look.thing(region)
            if not self._arrive(look, seen, change) and seen.name:
                self._inventory.add(seen)
        return True

    def _explain_going(self, look: Look, change: Change) -> bool:
        zone = change.zone
        if change.light:
            return False
        for item in change.left:
            if item.id and not item.name and not change.outlined:
                self._inventory.items.remove(item)
                continue
            if not item.id:
                if not change.outlined:
                    return look.rested_s(zone) > LIGHT_SETTLES_S
                if zone.share(self._had_limbs | look.limbs) > 0.5:
                    return zone.share(look.people) < 0.2 and look.rested_s(zone) > UNCOVER_S
                item.crowded = not look.stands_alone(zone)
                inside = look.union(self._inventory.standing)
                item.doubtful = (
                    item.crowded or zone.touches_border or zone.share(self._had_people | inside) > 0.5
                )
            self._lift(look, item)
        return True

    def _lift(self, look: Look, item: Item) -> None:
        if item not in self._inventory.items:
            self._inventory.add(item)
        item.colors = colors_of(look.scene.before, item.region)
        item.lifted_s = look.stamp_s

    def _arrive(self, look: Look, seen: Item, change: Change) -> bool:
        """Give `seen` its action and return True, or return False if it is not yet known to be an object."""
        region = seen.region
        sighting = look.sightings.at(region, look.stamp_s)
        if sighting and sighting.rules_out and not seen.by_color:
            return False
        alone = look.stands_alone(region) and not region.touches_border
        limit = 0.5 if change.light else 1.0
        lifted = (
            item
            for item in self._inventory.lifted
            if not item.doubtful or (change.outlined and (alone or not item.crowded))
        )
        if known := best_match(lifted, seen, limit):
            self._inventory.place(known, seen, look.apart(known.region, region))
            return True
        if not (
            seen.name or (alone and change.outlined and not change.light and region.share(look.people) < 0.5)
        ):
            return False
        if not alone and not (seen.by_shape and self._is_let_go(look, region)):
            return False
        if not change.clear and not seen.name:
            return False
        return self._move_hidden(look, seen) if self._twin(look, seen) else self._add(look, seen)

    def _add(self, look: Look, seen: Item) -> bool:
        holders = (
            item for item in self._inventory.standing if seen.region.share(item.region.grown(2).mask) > 0.9
        )
        if not any(seen.name in ("", holder.name) for holder in holders):
            self._inventory.add(seen, Action.ADD)
        return True

    def _twin(self, look: Look, seen: Item) -> Item | None:
        """Return a look-alike of `seen` whose own place is out of sight."""
        hidden = (
            x for x in self._inventory.standing if x.region.share(look.scene.changed) > 0.5 and not x.buried
        )
        return best_match((x for x in hidden if x.region.share(seen.region.mask) < 0.7), seen, 0.4)

    def _move_hidden(self, look: Look, seen: Item) -> bool:
        """Wait a moment to see whether the twin is still there, then take the likelier answer: it moved."""
        twin = self._twin(look, seen)
        if twin is None or not (look.last or look.rested_s(seen.region) > UNCOVER_S):
            return False
        old_place = twin.region.grown(3).mask & ~seen.region.mask
        self._had_limbs |= old_place
        self.uncovered |= old_place
        self._inventory.place(twin, seen, look.apart(twin.region, seen.region))
        return True

    def _follow_detector(self, look: Look) -> None:
        """Find an object that the detector sees at rest in a zone that, as a whole, is not."""
        for sighting in look.sightings.things(look.stamp_s):
            box = Region.of_box(sighting.box, look.limbs.shape)
            if (
                box.share(look.scene.changed) < 0.4
                or not object_sized(box)
                or not look.placement.watches(box)
            ):
                continue
            region = thing_in(look.scene.now, sighting.box)
            if look.rested_s(region) < look.stamp_s - sighting.stamp_s or not self._is_let_go(look, region):
                continue
            seen = look.thing(region)
            if known := best_match(self._inventory.lifted, seen):
                self._inventory.place(known, seen, look.apart(known.region, region))
            elif not self._move_hidden(look, seen):
                continue
            self._accept(look, region, covers=True)

    def _is_let_go(self, look: Look, region: Region) -> bool:
        """Tell whether `region` rests, and has no new edge near it, as a hand on it would make."""
        ring = region.grown(7).mask & ~region.grown(3).mask
        if not look.rests(region) or not ring.any():
            return False
        return Region(ring).share(look.scene.new_edges(region.window(8))) < 0.04

    def _accept(self, look: Look, zone: Region, covers: bool) -> None:
        mask = grow(zone.mask, 2)
        for item in self._inventory.standing:
            if item.news is None and item.region.share(mask) > 0.6:
                unlike = color_distance(item.colors, colors_of(look.scene.now, item.region)) > ALIKE / 3
                if unlike and item.buried and not covers:
                    item.lifted_s = look.stamp_s
                item.buried = unlike and covers
        look.scene.accept(mask)
        self.uncovered |= mask
        self._had_limbs &= ~mask
        self._had_people &= ~mask

    def _give_up_on_lifted(self, look: Look, waiting: list[Region]) -> None:
        """An object is removed once the motion that began at its place has ended or left the picture."""
        for item in self._inventory.lifted:
            assert item.lifted_s is not None
            active = np.logical_or.reduce([np.zeros_like(look.limbs), *(zone.mask for zone in waiting)])
            trail = grow((look.motion.moved_s > item.lifted_s - TRAIL_S) | active, TRAIL_GAP_PX)
            carried = any(
                item.region.share(part.mask) > 0 and np.count_nonzero(part.mask & active) > 4 * MIN_AREA_PX
                for part in regions_of(trail, MIN_AREA_PX)
            )
            if look.last or not carried or look.stamp_s - item.lifted_s > look.settings.carry_s:
                self._inventory.remove(item)
