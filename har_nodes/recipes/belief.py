"""Where one dish ends and the next begins: a Bayesian filter over the counter's actions.

Each action is a step of the dish in progress, the first step of a new dish, or a stray move. A reading is
one way to explain the actions so far, and each action multiplies its weight by the rate at which the
reading expects that action. Readings differ in how many strays they hold, and so in their rate of strays.
"""

import heapq
import math
from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from har_nodes.recipes.attempt import DETOUR_ODDS, Attempt
from har_nodes.recipes.book import RecipeBook
from har_nodes.recipes.equations import progress
from har_nodes.recipes.recipe import Recipe, Weights

DISHES_PER_S = 1 / 200
SETTLE_S = 27.0  # A new dish is less likely this soon after the last one's last step,
HURRIED_SHARE = 0.25  # but never less than this.

# Recent strays are counted, so a busy counter needs more evidence than a quiet one.
PRIOR_STRAYS = 0.18
STRAY_MEMORY_S = 250.0
SHARED_STRAY_COUNT = 0.45  # Tools and shared ingredients also serve dishes that are in no recipe.
RECOUNT_S = 60.0  # Fiddling with one object says little about the others.

MAX_READINGS = 256
NEGLIGIBLE = 1e-4


@dataclass(slots=True)
class _Mass:
    """The weight of some readings, and the mean number of strays in them."""

    weight: float = 0.0
    strays: float = 0.0

    def add(self, weight: float, strays: float) -> None:
        self.weight += weight
        if weight:
            self.strays += (strays - self.strays) * weight / self.weight


class Guess(NamedTuple):
    """The probability that a recipe is being made, and the likeliest attempt at it."""

    probability: float
    attempt: Attempt


class Belief:
    def __init__(self, book: RecipeBook, pause_s: float) -> None:
        self._users = book.users
        self._ingredients = {n for r in book.recipes for n, i in r.item_of.items() if i in r.ingredients}
        self._blank = {
            recipe.name: Attempt(recipe, _odds(recipe, book.weights), max(pause_s, recipe.duration_s))
            for recipe in book.recipes
        }
        self._readings: list[tuple[Attempt, _Mass]] = []
        self._no_dish = _Mass(1.0)
        self._last_s = 0.0
        self._moved_s: dict[str, float] = {}

    def act(self, now_s: float, names: Collection[str], present: Set[str]) -> None:
        """Take in the objects that one message adds or moves."""
        fading = math.exp((self._last_s - now_s) / STRAY_MEMORY_S)
        self._last_s = now_s
        self._no_dish.strays *= fading
        for attempt, mass in self._readings:
            mass.strays *= fading
            attempt.outsiders += attempt.recipe.item_of.keys().isdisjoint(names)
        for name in sorted(name for name in names if name in self._users):
            self._explain(now_s, name, present)
            self._moved_s[name] = now_s

    def guesses(self, now_s: float, present: Set[str]) -> list[Guess]:
        """Return the recipes that may be in the making. What their probabilities leave is for none."""
        total = self._no_dish.weight
        found: dict[str, list[Guess]] = {}
        for attempt, mass in self._readings:
            end, survival = attempt.end_share(present), attempt.gap_survival(now_s)
            total += mass.weight * (end + (1 - end) * survival)
            if attempt.named and survival:
                lingering = attempt.lingering(now_s, present, mass.strays)
                weight = mass.weight * (end * lingering + (1 - end) * survival)
                found.setdefault(attempt.recipe.name, []).append(Guess(weight, attempt))
        return [
            Guess(sum(guess.probability for guess in each) / total, max(each, key=lambda g: g[0]).attempt)
            for each in found.values()
        ]

    def _explain(self, now_s: float, name: str, present: Set[str]) -> None:
        free = _Mass(self._no_dish.weight, self._no_dish.strays)
        count = self._stray_count(now_s, name)
        kept, steps = [], []
        for attempt, mass in self._readings:
            end, survival = attempt.end_share(present), attempt.gap_survival(now_s)
            settled = min(1.0, HURRIED_SHARE + ((now_s - attempt.last_s) / SETTLE_S) ** 2)
            free.add(mass.weight * end * settled, mass.strays)
            if not survival:
                self._no_dish.add(mass.weight * end, mass.strays)
                continue
            if name in attempt.recipe.item_of:
                rate = mass.weight * (1 - end) * attempt.gap_density(now_s)
                steps.append(self._step(attempt, name, now_s, rate, mass.strays))
            self._read_as_stray(mass, count)
            kept.append((mass.weight * (end + (1 - end) * survival), attempt, mass))
        self._read_as_stray(self._no_dish, count)
        for recipe_name in sorted(self._users[name]):
            rate = free.weight * DISHES_PER_S / len(self._blank)
            steps.append(self._step(self._blank[recipe_name], name, now_s, rate, free.strays))
        self._keep(kept + [(mass.weight, attempt, mass) for attempt, mass in _merged(steps)])

    def _step(
        self, attempt: Attempt, name: str, now_s: float, rate: float, strays: float
    ) -> tuple[Attempt, _Mass]:
        return attempt.after(name, now_s, self._users), _Mass(rate * attempt.step_share(name), strays)

    def _read_as_stray(self, mass: _Mass, count: float) -> None:
        mass.weight *= (PRIOR_STRAYS + mass.strays) / STRAY_MEMORY_S / len(self._ingredients)
        mass.strays += count

    def _stray_count(self, now_s: float, name: str) -> float:
        """How much a stray move of this object says about the rate of strays."""
        telling = name in self._ingredients and len(self._users[name]) == 1
        rested_s = now_s - self._moved_s.get(name, -math.inf)
        return (1.0 if telling else SHARED_STRAY_COUNT) * min(1.0, rested_s / RECOUNT_S)

    def _keep(self, readings: Sequence[tuple[float, Attempt, _Mass]]) -> None:
        """Keep the readings that are likeliest now, and scale the weights so that they cannot overflow."""
        total = self._no_dish.weight + sum(weight for weight, _, _ in readings)
        best = heapq.nlargest(MAX_READINGS, readings, key=lambda reading: reading[0])
        self._readings = [(attempt, mass) for weight, attempt, mass in best if weight > NEGLIGIBLE * total]
        for _, mass in self._readings:
            mass.weight /= total
        self._no_dish.weight = max(self._no_dish.weight / total, NEGLIGIBLE**3)


def _odds(recipe: Recipe, weights: Weights) -> dict[str, float]:
    """The more an object counts in Eq. (1), the likelier it is to be handled next."""
    return {
        name: DETOUR_ODDS if item in recipe.optional else max(DETOUR_ODDS, progress(recipe, weights, [name]))
        for name, item in recipe.item_of.items()
    }


def _merged(steps: Sequence[tuple[Attempt, _Mass]]) -> list[tuple[Attempt, _Mass]]:
    """Add up the readings that lead to the same items of the same recipe; the likeliest keeps its start."""
    merged: dict[tuple[str, frozenset[str]], tuple[Attempt, _Mass]] = {}
    for attempt, mass in sorted(steps, key=lambda step: -step[1].weight):
        _, total = merged.setdefault((attempt.recipe.name, attempt.handled), (attempt, _Mass()))
        total.add(mass.weight, mass.strays)
    return list(merged.values())
