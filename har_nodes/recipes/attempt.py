"""One go at one recipe: what was handled for it, and how long that keeps it alive."""

import math
from collections.abc import Collection, Mapping, Set

from har_nodes.recipes.recipe import Recipe

LINGER = 0.7  # Of the usual duration.
OUTSIDERS_TO_END = 2


class Attempt:
    """`handled` maps each item to when it was first handled. `told_s` is when that told the recipe apart."""

    def __init__(self, recipe: Recipe, users: Mapping[str, Set[str]], pause_s: float) -> None:
        self.recipe = recipe
        self.handled: dict[str, float] = {}
        self.put_away: set[str] = set()
        self.told_s = math.inf
        self.advanced_s = self.touched_s = -math.inf
        self._users = users
        self._pause_s = max(pause_s, recipe.duration_s)
        self._ingredient_names: set[str] = set()
        self._outsiders = 0

    @property
    def told(self) -> bool:
        return self.told_s < math.inf

    @property
    def finished(self) -> bool:
        return all(item in self.handled or item in self.put_away for item in self.recipe.ingredients)

    @property
    def confirmed(self) -> bool:
        """Whether it rests on more than one object, which could have been moved for any reason."""
        return len(self.handled) > 1

    def handle(self, now_s: float, names: Collection[str]) -> None:
        """Take in the objects that one message adds or moves, whether or not they are this recipe's."""
        recipe = self.recipe
        own = [name for name in names if name in recipe.item_of]
        if not own:
            self._outsiders += 1
            return
        if not self.told:
            self.forget({item for item, at_s in self.handled.items() if at_s <= now_s - self._pause_s})
        for name in own:
            item = recipe.item_of[name]
            if item not in self.handled or not self.told:
                self.handled[item] = self.advanced_s = now_s
            if item in recipe.ingredients:
                self._ingredient_names.add(name)
                self.advanced_s = now_s if len(self._users[name]) == 1 else self.advanced_s
        self.touched_s, self._outsiders = now_s, 0
        if not self.told and self._tells_recipe_apart():
            self.told_s = now_s

    def remove(self, names: Collection[str]) -> None:
        """An object that leaves the counter during the attempt was used, so nobody need fetch it."""
        self.put_away.update(self.recipe.item_of[name] for name in names if name in self.recipe.item_of)

    def forget(self, items: Set[str]) -> None:
        self.handled = {item: at_s for item, at_s in self.handled.items() if item not in items}
        self._ingredient_names = {n for n in self._ingredient_names if self.recipe.item_of[n] not in items}
        self.put_away -= items

    def alive(self, now_s: float) -> bool:
        """Whether another action would continue this attempt."""
        if self.told and self.finished:
            return self._fresh(now_s)
        return bool(self.handled) and now_s < self.touched_s + self._pause_s

    def reportable(self, now_s: float, waiting: bool) -> bool:
        """One stray move is soon dropped; a cook who is halfway, or `waiting` for an item, may pause."""
        return self.alive(now_s) and (self.confirmed or waiting or self._fresh(now_s))

    def _fresh(self, now_s: float) -> bool:
        return self._outsiders < OUTSIDERS_TO_END and now_s < self.touched_s + LINGER * self.recipe.duration_s

    def _tells_recipe_apart(self) -> bool:
        """All ingredients were handled, or some that no other recipe has together."""
        if not self._ingredient_names:
            return False
        first, *others = sorted((self._users[name] for name in self._ingredient_names), key=len)
        alone = len(first) == 1 or (bool(others) and len(set(first).intersection(*others)) == 1)
        return alone or all(item in self.handled for item in self.recipe.ingredients)

    def finished_before(self, at_s: float) -> bool:
        return all(self.handled.get(i, math.inf) < at_s or i in self.put_away for i in self.recipe.ingredients)
