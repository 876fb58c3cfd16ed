"""One go at one recipe, and what a cook is likely to do next in it."""

import math
from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cached_property

from har_nodes.recipes.recipe import Recipe

# The odds of each next step, on the scale where a recipe's ingredients and tools add up to 1.
DETOUR_ODDS = 0.015  # An optional item or a repeat, while an ingredient is still to come.
LATE_ODDS = 0.1  # Any item, once all ingredients are in.
FINISH_ODDS = 0.8
ABANDON_ODDS = 0.001

LINGER_S = 40.0
LINGER_FADE_S = 2.0
LINGER_PER_OUTSIDER = 0.75
BUSY_LINGER_SHARE = 0.65  # What is left of it on a very busy counter,
BUSY_LONE_LINGER_SHARE = 0.15  # and for a dish of a single item, which is what a stray looks like.
HALF_BUSY_STRAYS = 0.4  # This many recent strays shorten it halfway to that.

MIN_GAP_SCALE_S = 13.0
GAP_SCALE_PER_DURATION = 0.2
GAP_SHIFT_S = 3.0  # Without it, a step right after another would be impossible.
TOGETHER_S = 1.0
TOGETHER_ODDS = 5.0


@dataclass
class Attempt:
    """`named`: the handled items tell the recipe apart. `outsiders`: later actions on other objects."""

    recipe: Recipe
    odds: Mapping[str, float]
    pause_s: float
    start_s: float = 0.0
    last_s: float = 0.0
    handled: frozenset[str] = frozenset()
    named: bool = False
    outsiders: int = 0

    @property
    def finished(self) -> bool:
        return self.handled.issuperset(self.recipe.ingredients)

    def continues(self, earlier: "Attempt") -> bool:
        """Whether both are readings of the same dish."""
        return self.recipe is earlier.recipe and self.start_s <= earlier.last_s

    def after(self, name: str, now_s: float, users: Mapping[str, Set[str]]) -> "Attempt":
        """Return the attempt with one more object handled."""
        handled = self.handled | {self.recipe.item_of[name]}
        start_s = self.start_s if self.handled else now_s
        attempt = Attempt(self.recipe, self.odds, self.pause_s, start_s, now_s, handled)
        sharing = [users[item] for item in self.recipe.ingredients if item in handled]
        alone = bool(sharing) and len(set(sharing[0]).intersection(*sharing[1:])) == 1
        attempt.named = alone or attempt.finished
        return attempt

    def step_share(self, name: str) -> float:
        """The probability that the next step, if there is one, is on this object."""
        return self._odds_of(name) / self._step_odds

    def may_end(self, present: Set[str]) -> bool:
        """Whether every ingredient was handled, or one cannot be because it is absent."""
        return self.finished or self._waiting(present)

    def end_share(self, present: Set[str]) -> float:
        """The probability that there is no next step."""
        odds = FINISH_ODDS if self.may_end(present) else ABANDON_ODDS
        return odds / (odds + self._step_odds)

    def gap_survival(self, now_s: float) -> float:
        """The probability that a next step takes this long to come: log-logistic, to allow for pauses."""
        gap_s = now_s - self.last_s
        return 1 / (1 + ((gap_s + GAP_SHIFT_S) / self._gap_scale_s) ** 2) if gap_s < self.pause_s else 0.0

    def gap_density(self, now_s: float) -> float:
        """Per second: the derivative of `gap_survival`, raised for objects that move together."""
        gap_s, survival = now_s - self.last_s, self.gap_survival(now_s)
        together = TOGETHER_ODDS if gap_s < TOGETHER_S else 1.0
        return together * 2 * survival * (1 - survival) / (gap_s + GAP_SHIFT_S)

    def lingering(self, now_s: float, present: Set[str], strays: float) -> float:
        """The probability that the dish is still the current one, although its last step is over."""
        if self._waiting(present) and not self.outsiders:
            linger_s = self.pause_s
        else:
            share = BUSY_LINGER_SHARE if len(self.handled) > 1 else BUSY_LONE_LINGER_SHARE
            linger_s = max(LINGER_S, self.start_s + self.recipe.duration_s - self.last_s)
            linger_s *= (HALF_BUSY_STRAYS + share * strays) / (HALF_BUSY_STRAYS + strays)
        linger_s *= LINGER_PER_OUTSIDER ** min(self.outsiders, 10)
        return (1 + math.tanh((self.last_s + linger_s - now_s) / (2 * LINGER_FADE_S))) / 2

    @property
    def _gap_scale_s(self) -> float:
        return max(MIN_GAP_SCALE_S, GAP_SCALE_PER_DURATION * self.recipe.duration_s)

    def _waiting(self, present: Set[str]) -> bool:
        return not self.handled.issuperset(self.recipe.lacking(self.recipe.ingredients, present))

    def _odds_of(self, name: str) -> float:
        if self.finished:
            return LATE_ODDS
        return DETOUR_ODDS if self.recipe.item_of[name] in self.handled else self.odds[name]

    @cached_property
    def _step_odds(self) -> float:
        return sum(map(self._odds_of, self.recipe.needed + self.recipe.optional))
