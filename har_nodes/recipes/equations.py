"""Eq. (1) to (8) of "Human Activity Recognition without Vision Tracking", for one recipe."""

import math
from collections import deque
from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

from har_nodes.recipes.recipe import Recipe, Weights
from har_nodes.records import Action


class Values(NamedTuple):
    """V[M], V[A] and V[Un], or the factors α, β and γ that weigh them."""

    moved: float
    added: float
    unchanged: float


def list_values(recipe: Recipe, weights: Weights, actions: Mapping[str, Action]) -> Values:
    """Eq. (1) to (3): a·I + b·T + c·S over the moved, the added and the unchanged objects.

    I, T and S are fractions of the recipe's lists. An item counts once, and a tool's substitute
    only while the tool itself is not there. An ingredient's substitute is that ingredient.
    """
    values = dict.fromkeys(Action, 0.0)
    for item in recipe.ingredients:
        seen = [actions[name] for name in (item, *recipe.substitutes.get(item, ())) if name in actions]
        if seen:
            values[max(seen)] += weights.ingredients / len(recipe.ingredients)
    for item in recipe.tools:
        if item in actions:
            values[actions[item]] += weights.tools / len(recipe.tools)
        elif seen := [actions[name] for name in recipe.substitutes.get(item, ()) if name in actions]:
            values[max(seen)] += weights.substitutes / len(recipe.tools)
    return Values(values[Action.MOVE], values[Action.ADD], values[Action.UNCHANGED])


def progress(recipe: Recipe, weights: Weights, names: Iterable[str]) -> float:
    """Eq. (1) for these objects alone, as a share of a + b."""
    moved = list_values(recipe, weights, dict.fromkeys(names, Action.MOVE)).moved
    return moved / (weights.ingredients + weights.tools)


def time_factors(weights: Weights, countdown: float) -> Values:
    """Eq. (5) to (7). `countdown` is ElapsedTime / AverageTime, which falls from 1 to 0."""
    gamma = weights.unchanged * countdown
    return Values(weights.moved * (1 - 2 * gamma), (1 - weights.moved) * (1 - 2 * gamma), gamma)


def instant_score(values: Values, factors: Values) -> float:
    """Eq. (4)."""
    return factors.moved * values.moved + factors.added * values.added + factors.unchanged * values.unchanged


class _Piece(NamedTuple):
    """From `start_s` on, Eq. (4) is `final + extra * countdown`; `area` is its integral up to there."""

    start_s: float
    final: float
    extra: float
    area: float


class Window:
    """Eq. (8) for one recipe: the mean of Eq. (4) over its usual duration.

    Between two changes Eq. (4) is linear in the countdown, so the integral is exact at any message rate.
    """

    def __init__(self, recipe: Recipe, weights: Weights) -> None:
        self.recipe = recipe
        self._weights = weights
        self._factors = time_factors(weights, 0), time_factors(weights, 1)
        self._resting: Mapping[str, Action] = {}
        self._actions: dict[str, tuple[float, Action]] = {}
        self.restart(0.0, counting=False)

    def restart(self, now_s: float, counting: bool, spent: Set[str] = frozenset()) -> None:
        """Empty the window. Either count down, keeping the actions that are not `spent`, or go idle."""
        self._actions = {
            name: (until_s, action)
            for name, (until_s, action) in self._actions.items()
            if counting and name not in spent and until_s > now_s
        }
        self._countdown_from_s = now_s if counting else math.inf
        self._pieces: deque[_Piece] = deque()
        self._change(now_s)

    def observe(self, now_s: float, resting: Mapping[str, Action], actions: Mapping[str, Action]) -> None:
        """Take in the objects that are UNCHANGED or UNDETERMINED from now on, and new ADDs and MOVEs."""
        self._expire(now_s)
        self._resting = resting
        for name in actions.keys() & self.recipe.item_of.keys():
            self._actions[name] = now_s + self.recipe.duration_s, actions[name]
        self._change(now_s)

    def scores(self, now_s: float) -> tuple[float, float]:
        """Return Eq. (4) and Eq. (8)."""
        if now_s >= self._next_expiry_s:
            self._expire(now_s)
        first, last, duration_s = self._first_piece(now_s), self._pieces[-1], self.recipe.duration_s
        countdown = min(1.0, max(0.0, 1 - (now_s - self._countdown_from_s) / duration_s))
        instant = last.final + last.extra * countdown
        from_s = max(first.start_s, now_s - duration_s)
        if now_s <= from_s:
            return instant, instant
        return instant, (self._area(last, now_s) - self._area(first, from_s)) / (now_s - from_s)

    def _first_piece(self, now_s: float) -> _Piece:
        pieces = self._pieces
        while len(pieces) > 1 and pieces[1].start_s <= now_s - self.recipe.duration_s:
            pieces.popleft()
        return pieces[0]

    def _expire(self, now_s: float) -> None:
        while (expiry_s := self._next_expiry_s) <= now_s:
            self._actions = {name: at for name, at in self._actions.items() if at[0] > expiry_s}
            self._change(expiry_s)

    def _change(self, now_s: float) -> None:
        states = {name: self._resting[name] for name in self.recipe.item_of if name in self._resting}
        states.update((name, action) for name, (_, action) in self._actions.items())
        values = list_values(self.recipe, self._weights, states)
        final, initial = (instant_score(values, factors) for factors in self._factors)
        area = self._area(self._pieces[-1], now_s) if self._pieces else 0.0
        self._pieces.append(_Piece(now_s, final, initial - final, area))
        self._next_expiry_s = min((until_s for until_s, _ in self._actions.values()), default=math.inf)

    def _area(self, piece: _Piece, until_s: float) -> float:
        length_s = counted_s = until_s - piece.start_s
        if self._countdown_from_s < math.inf:
            duration_s = self.recipe.duration_s
            zero_s = self._countdown_from_s + duration_s
            counted_s = (max(0.0, zero_s - piece.start_s) ** 2 - max(0.0, zero_s - until_s) ** 2) / (
                2 * duration_s
            )
        return piece.area + piece.final * length_s + piece.extra * counted_s
