"""One go at one recipe, and what a cook is likely to do next in it."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

from har_nodes.recipes.recipe import Recipe

# The odds of each next step, on the scale where a recipe's ingredients and tools add up to 1.
OPTIONAL_ODDS = 0.1
REPEAT_ODDS = 0.04
FINISH_ODDS = 0.5
ABANDON_ODDS = 0.02

LINGER_S = 42.0
LINGER_PER_OUTSIDER = 0.75

MIN_GAP_SCALE_S = 36.0
GAP_SCALE_PER_DURATION = 0.5
TOGETHER_S = 1.0
TOGETHER_ODDS = 5.0


@dataclass(slots=True)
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
        odds = REPEAT_ODDS if self.recipe.item_of[name] in self.handled else self.odds[name]
        return odds / self._step_odds()

    def may_end(self, present: Set[str]) -> bool:
        """Whether every ingredient was handled, or one cannot be because it is absent."""
        return self.finished or self._waiting(present)

    def end_share(self, present: Set[str]) -> float:
        """The probability that there is no next step."""
        odds = FINISH_ODDS if self.may_end(present) else ABANDON_ODDS
        return odds / (odds + self._step_odds())

    def gap_survival(self, now_s: float) -> float:
        """The probability that a next step takes this long to come. The heavy tail allows for pauses."""
        gap_s = now_s - self.last_s
        return (1 + gap_s / self._gap_scale_s) ** -3 if gap_s < self.pause_s else 0.0

    def gap_density(self, now_s: float) -> float:
        """Per second: the derivative of `gap_survival`, raised for objects that move together."""
        gap_s = now_s - self.last_s
        together = TOGETHER_ODDS if gap_s < TOGETHER_S else 1.0
        return together * 3 * self.gap_survival(now_s) / (self._gap_scale_s + gap_s)

    def lingering(self, now_s: float, present: Set[str]) -> float:
        """The probability that the dish is still the current one, although its last step is over."""
        usual_end_s = self.start_s + self.recipe.duration_s
        linger_s = self.pause_s if self._waiting(present) else max(LINGER_S, usual_end_s - self.last_s)
        linger_s *= LINGER_PER_OUTSIDER ** min(self.outsiders, 10)
        return 1 / (1 + ((now_s - self.last_s) / linger_s) ** 10)

    @property
    def _gap_scale_s(self) -> float:
        return max(MIN_GAP_SCALE_S, GAP_SCALE_PER_DURATION * self.recipe.duration_s)

    def _waiting(self, present: Set[str]) -> bool:
        return not self.handled.issuperset(self.recipe.lacking(self.recipe.ingredients, present))

    def _step_odds(self) -> float:
        items = self.recipe.needed + self.recipe.optional
        return sum(REPEAT_ODDS if item in self.handled else self.odds[item] for item in items)
