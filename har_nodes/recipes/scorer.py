"""Which recipe is being made, and what is missing for it."""

import math
from collections import Counter as Tally
from collections.abc import Collection

from pydantic import Field

from har_nodes.recipes.attempt import Attempt
from har_nodes.recipes.book import RecipeBook
from har_nodes.recipes.equations import Window, list_values
from har_nodes.recipes.recipe import Recipe
from har_nodes.recipes.stock import Stock
from har_nodes.records import Action, Counter, RecipeScore, RecipeScores
from har_nodes.settings import Settings

CLOCK_JITTER_S = 1.0


class RecipeSettings(Settings):
    recipe_pause_s: float = Field(
        120.0, ge=1, le=3600, description="How long a cook may pause within an unfinished recipe."
    )
    recipe_switch_s: float = Field(
        15.0, ge=0, le=600, description="How long a recipe must stall before one moved object replaces it."
    )


class RecipeScorer:
    def __init__(self, book: RecipeBook, settings: RecipeSettings | None = None) -> None:
        self._book = book
        self._settings = settings or RecipeSettings()
        self._recipes = {recipe.name: recipe for recipe in book.recipes}
        self.reset()

    def reset(self) -> None:
        self._windows = {r.name: Window(r, self._book.weights) for r in self._book.recipes}
        self._attempts: dict[str, Attempt] = {}
        self._told: list[Attempt] = []
        self._current: Attempt | None = None
        self._loose: dict[str, float] = {}
        self._resting: dict[str, Action] = {}
        self._out_of_view: set[str] = set()
        self._lists: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {}
        self._origin_ns: int | None = None
        self._now_s = 0.0
        self._idle_from_s = math.inf

    def update(self, counter: Counter) -> RecipeScores:
        self._advance(counter.header.stamp_ns)
        if counter.suspended:
            self._out_of_view |= self._resting.keys() & self._book.users.keys()
            self._observe(Stock())
        else:
            self._observe(Stock.of(counter))
        now_s = self._now_s
        scores = tuple(
            RecipeScore(name, *window.scores(now_s), *self._missing_and_unused(name))
            for name, window in self._windows.items()
        )
        front = self._front()
        if not front:
            return RecipeScores(counter.header, "", 0.0, *self._open_guess(), scores)
        names = tuple(attempt.recipe.name for attempt in front)
        confidence = self._progress(front[0].recipe, front[0].handled) / len(front)
        return RecipeScores(counter.header, names[0], confidence, names, self._missing(names[0]), scores)

    def _advance(self, stamp_ns: int) -> None:
        if self._origin_ns is None or (stamp_ns - self._origin_ns) / 1e9 < self._now_s - CLOCK_JITTER_S:
            self.reset()
            self._origin_ns = stamp_ns
        self._now_s = max(self._now_s, (stamp_ns - self._origin_ns) / 1e9)
        if self._now_s >= self._idle_from_s:
            for window in self._windows.values():
                window.restart(self._idle_from_s, counting=False)
            self._idle_from_s = math.inf
            self._loose.clear()
        for name in [name for name, attempt in self._attempts.items() if not attempt.alive(self._now_s)]:
            self._drop(name)

    def _drop(self, name: str) -> None:
        attempt = self._attempts.pop(name)
        self._lists.pop(name, None)
        if attempt.told:
            self._told.remove(attempt)

    def _observe(self, stock: Stock) -> None:
        users = self._book.users
        if self._is_stocking(stock.actions):
            stock.actions.clear()
        changed = {name for name, _ in stock.resting.items() ^ self._resting.items()}
        if stock.actions.keys() & users.keys():
            changed |= self._out_of_view
            self._out_of_view = set()
        self._resting = stock.resting
        self._out_of_view -= stock.removed
        for name in {r for n in changed | stock.actions.keys() | stock.removed for r in users.get(n, ())}:
            self._windows[name].observe(self._now_s, stock.resting, stock.actions)
            self._lists.pop(name, None)
        if stock.actions:
            self._act(stock.actions)
        if stock.removed:
            for attempt in self._attempts.values():
                attempt.remove(stock.removed if attempt.told else [])

    def _is_stocking(self, names: Collection[str]) -> bool:
        if len(names) < 4:
            return False
        known = [self._book.users[name] for name in names if name in self._book.users]
        return len(known) - max(Tally(r for users in known for r in users).values(), default=0) > 2

    def _act(self, actions: dict[str, Action]) -> None:
        now_s, users, pause_s = self._now_s, self._book.users, self._settings.recipe_pause_s
        for name in sorted({r for n in actions for r in users.get(n, ())} - self._attempts.keys()):
            self._attempts[name] = Attempt(self._recipes[name], users, pause_s)
        for attempt in self._attempts.values():
            attempt.handle(now_s, actions)
        self._told = [attempt for attempt in self._attempts.values() if attempt.told]
        self._lists.clear()
        for later in [attempt for attempt in self._told if attempt.confirmed]:
            for attempt in list(self._told):
                if attempt.told_s < later.told_s and attempt.finished_before(later.told_s):
                    self._drop(attempt.recipe.name)
        front = self._front()
        leader = front[0] if front else None
        if leader:
            self._loose.clear()
            used = {n for n in leader.recipe.names if leader.recipe.item_of[n] in leader.handled}
            for attempt in self._attempts.values():
                recipe = attempt.recipe
                if not attempt.told and not set(leader.recipe.ingredients) <= set(recipe.ingredients):
                    attempt.forget(
                        {
                            recipe.item_of[n]
                            for n in used
                            if n in recipe.item_of
                            and attempt.handled.get(recipe.item_of[n])
                            == leader.handled[leader.recipe.item_of[n]]
                        }
                    )
        else:
            self._loose = {n: at_s for n, at_s in self._loose.items() if at_s > now_s - pause_s}
            self._loose.update((name, now_s) for name in actions if name)
        previous = self._current
        if self._idle_from_s == math.inf or (previous and previous is not leader and previous.finished):
            spent = set(previous.recipe.names) - actions.keys() if previous else set()
            for window in self._windows.values():
                window.restart(now_s, True, spent)
        self._current = leader
        self._idle_from_s = now_s + pause_s

    def _front(self) -> list[Attempt]:
        now_s = self._now_s
        told = [a for a in self._told if a.reportable(now_s, bool(self._missing(a.recipe.name)))]
        if len(told) < 2:
            return told
        recent_s = min(now_s - self._settings.recipe_switch_s, max(a.advanced_s for a in told))
        front = [attempt for attempt in told if attempt.advanced_s >= recent_s]
        return sorted(
            front,
            key=lambda a: (a.confirmed, self._windows[a.recipe.name].scores(now_s)[1] if a.confirmed else a.told_s),
            reverse=True,
        )

    def _progress(self, recipe: Recipe, handled: Collection[str]) -> float:
        weights = self._book.weights
        whole = weights.ingredients + weights.tools * bool(recipe.tools)
        return min(1.0, list_values(recipe, weights, dict.fromkeys(handled, Action.MOVE)).moved / whole)

    def _open_guess(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return (), ()

    def _missing(self, name: str) -> tuple[str, ...]:
        return self._missing_and_unused(name)[0]

    def _missing_and_unused(self, name: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
        if name not in self._lists:
            recipe, attempt = self._recipes[name], self._attempts.get(name)
            used = attempt.handled.keys() | attempt.put_away if attempt else set()
            there = {i for n, i in recipe.item_of.items() if n in self._resting or n in self._out_of_view}
            left = [item for item in recipe.needed if item not in used]
            self._lists[name] = (
                tuple(item for item in left if item not in there),
                tuple(item for item in left if item in there),
            )
        return self._lists[name]
