"""Eq. (4) and (8) for a whole book, under one countdown."""

import math
from collections.abc import Set

from har_nodes.recipes.book import RecipeBook
from har_nodes.recipes.equations import Window
from har_nodes.recipes.stock import Stock
from har_nodes.records import Action


class Scoreboard:
    """The countdown starts at the first action after idleness, and idleness at `idle_from_s`."""

    def __init__(self, book: RecipeBook) -> None:
        self._book = book
        self._windows = {recipe.name: Window(recipe, book.weights) for recipe in book.recipes}
        self._resting: dict[str, Action] = {}
        self.counting = False
        self.idle_from_s = math.inf

    def advance(self, now_s: float) -> None:
        if self.counting and now_s >= self.idle_from_s:
            self.counting = False
            for window in self._windows.values():
                window.restart(self.idle_from_s, counting=False)

    def observe(self, now_s: float, stock: Stock) -> None:
        changed = {name for name, _ in stock.resting.items() ^ self._resting.items()}
        self._resting = stock.resting
        for name in self._book.recipes_with(changed | stock.actions.keys()):
            self._windows[name].observe(now_s, stock.resting, stock.actions)
        if not self.counting and not stock.actions.keys().isdisjoint(self._book.users):
            self.restart(now_s, spent=set())

    def restart(self, now_s: float, spent: Set[str]) -> None:
        """Start the countdown and the windows afresh, without the actions on `spent` objects."""
        self.counting = True
        for window in self._windows.values():
            window.restart(now_s, counting=True, spent=spent)

    def scores(self, now_s: float) -> dict[str, tuple[float, float]]:
        """Return Eq. (4) and Eq. (8) by recipe."""
        return {name: window.scores(now_s) for name, window in self._windows.items()}

    def window(self, name: str, now_s: float) -> float:
        return self._windows[name].scores(now_s)[1]
