"""What the cook has handled, and what is therefore left to fetch."""

import math
from collections import Counter as Tally
from collections.abc import Set
from typing import NamedTuple

from har_nodes.recipes.attempt import Attempt
from har_nodes.recipes.book import RecipeBook
from har_nodes.recipes.equations import progress
from har_nodes.recipes.stock import Stock

MAX_ALTERNATIVES = 3


class Advice(NamedTuple):
    candidates: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()


class Needs(NamedTuple):
    missing: tuple[str, ...]
    unused: tuple[str, ...]


class _Use(NamedTuple):
    """`spent` says that the use belongs to its own dish, and cannot be the run-up to a later one."""

    at_s: float
    spent: bool


class Assistant:
    def __init__(self, book: RecipeBook, pause_s: float) -> None:
        self._book = book
        self._pause_s = pause_s
        self._uses: dict[str, _Use] = {}
        self._dish: Attempt | None = None
        self._dish_start_s = 0.0
        self._open_advice: tuple[Set[str], Set[str], Advice] = (set(), set(), Advice())
        self._needs = {recipe.name: Needs(recipe.needed, ()) for recipe in book.recipes}
        self._needs_for: tuple[Set[str], Set[str]] = (set(), set())

    def observe(self, now_s: float, stock: Stock, attempt: Attempt | None) -> None:
        """Note the actions of one message. `attempt` is what is being made, with them taken into account."""
        known = self._book.users.keys()
        if not known & (stock.actions.keys() | stock.removed):
            return
        if attempt:
            self._dish_start_s, self._dish = self._start_s(attempt), attempt
        from_s = (self._dish_start_s if attempt else now_s) - self._pause_s
        self._uses = {name: use for name, use in self._uses.items() if use.at_s > from_s}
        self._uses.update((name, _Use(now_s, False)) for name in known & stock.actions.keys())
        # Taking away what was used is tidying up. Anything else is in use, if a dish with it has begun.
        begun = self._book.recipes_with(self.used(None))
        for name in (known & stock.removed) - self._uses.keys():
            self._uses[name] = _Use(now_s, spent=begun.isdisjoint(self._book.users[name]))
        if attempt:
            for name in self.used(attempt) & attempt.recipe.item_of.keys():
                self._uses[name] = _Use(max(self._uses[name].at_s, self._dish_start_s), True)

    def forget(self) -> None:
        self._uses.clear()

    def used(self, attempt: Attempt | None) -> set[str]:
        """Return the objects that were handled for this attempt or, with none, since the last dish."""
        start_s = self._start_s(attempt) if attempt else math.inf
        return {name for name, use in self._uses.items() if not use.spent or use.at_s >= start_s}

    def _start_s(self, attempt: Attempt) -> float:
        """Readings of one dish may disagree on its start. The earliest holds, so that a use is not undone."""
        same_dish = self._dish and attempt.continues(self._dish)
        return min(attempt.start_s, self._dish_start_s) if same_dish else attempt.start_s

    def needs(self, present: Set[str], used: Set[str]) -> dict[str, Needs]:
        """Return each recipe's missing and unused items."""
        changed = (present ^ self._needs_for[0]) | (used ^ self._needs_for[1])
        self._needs_for = present, used
        for name in self._book.recipes_with(changed):
            recipe = self._book.by_name[name]
            left = recipe.lacking(recipe.needed, used)
            missing = recipe.lacking(left, present)
            self._needs[name] = Needs(missing, tuple(item for item in left if item not in missing))
        return self._needs

    def open_advice(self, present: Set[str], used: Set[str]) -> Advice:
        """While no recipe is named: those that fit what was handled, and what the best of them lack."""
        if self._open_advice[:2] != (present, used):
            self._open_advice = present, used, self._advise(present, used)
        return self._open_advice[2]

    def _advise(self, present: Set[str], used: Set[str]) -> Advice:
        counts = Tally(recipe for name in used for recipe in self._book.users[name])
        most = max(counts.values(), default=0)
        if 2 * most <= len(used):
            return Advice()
        fitting = [recipe for recipe in self._book.recipes if counts[recipe.name] == most]
        shares = {recipe.name: round(progress(recipe, self._book.weights, used), 9) for recipe in fitting}
        fitting.sort(key=lambda recipe: -shares[recipe.name])
        best = [recipe for recipe in fitting if shares[recipe.name] == shares[fitting[0].name]]
        candidates = tuple(recipe.name for recipe in fitting)
        begun = any(recipe.lacking(recipe.ingredients, used) != recipe.ingredients for recipe in best)
        lacks = [self.needs(present, used)[recipe.name].missing for recipe in best]
        # Two tools could be for anything, and a recipe that lacks nothing needs no help.
        handled = max(len({r.item_of[name] for name in used & r.item_of.keys()}) for r in best)
        if handled < (2 if begun else 3) or not all(lacks):
            return Advice(candidates)
        for_any = tuple(dict.fromkeys(item for items in lacks for item in items))
        for_all = tuple(item for item in lacks[0] if all(item in items for items in lacks))
        return Advice(candidates, for_all or (for_any if len(best) <= MAX_ALTERNATIVES else ()))
