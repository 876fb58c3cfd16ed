"""One pass of a recipe scorer over the Breakfast labels, each person's dishes back to back."""

import random
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from har_nodes.fusion.episodes import RecipeEpisodes
from har_nodes.recipes.book import RecipeBook
from har_nodes.records import EventKind
from har_nodes.research.datasets.breakfast import (
    OBJECTS_OF_LABEL,
    STOCK,
    Performance,
    back_to_back,
    counter_stream,
    stray_moves,
)
from har_nodes.training.recipe_fit import Rule

VERDICT_AFTER_S = 3.0


@dataclass(frozen=True)
class Scenario:
    """`at` is where in its label an object moves. `each_second` adds a message a second between the moves."""

    seed: int = 0
    strays: bool = False
    absent: str = ""
    at: float = 1.0
    objects: Mapping[str, tuple[str, ...]] = field(default_factory=lambda: OBJECTS_OF_LABEL)
    each_second: bool = False


@dataclass(frozen=True)
class DishTrial:
    """One dish. `answers` has the stamp and recipe of each message during it; `announced`, stamp and item."""

    performance: Performance
    verdict: str
    answers: Sequence[tuple[float, str]]
    announced: Sequence[tuple[float, str]]

    @property
    def right(self) -> bool:
        return self.verdict == self.performance.recipe


def run_trials(
    rule: Rule, book: RecipeBook, performances: Sequence[Performance], scenario: Scenario
) -> list[DishTrial]:
    trials: list[DishTrial] = []
    for person in sorted({performance.person for performance in performances}):
        generator = random.Random(f"{scenario.seed} {person}")
        dishes = [performance for performance in performances if performance.person == person]
        generator.shuffle(dishes)
        trials += _morning(rule, book, back_to_back(dishes), scenario, generator)
    return trials


def _morning(
    rule: Rule, book: RecipeBook, dishes: Sequence[Performance], scenario: Scenario, generator: random.Random
) -> Iterator[DishTrial]:
    moves = [move for dish in dishes for move in dish.moves(scenario.objects, scenario.at)]
    if scenario.strays:
        moves += stray_moves(dishes[-1].end_s, generator)
    stamps_s = [dish.end_s + VERDICT_AFTER_S for dish in dishes]
    if scenario.each_second:
        stamps_s += range(int(dishes[-1].end_s) + 1)
    counters = counter_stream(
        (move for move in moves if move.name != scenario.absent),
        stamps_s,
        [name for name in STOCK if name != scenario.absent],
    )
    episodes = RecipeEpisodes()
    answers, announced = [], []
    for scores in map(rule(book).update, counters):
        answers.append((scores.header.stamp_s, scores.recipe))
        events = (event for event in episodes.update(scores) if event.kind == EventKind.ITEM_MISSING)
        announced += [(scores.header.stamp_s, item) for event in events for item in event.items]
    for dish in dishes:
        _, verdict = answers[bisect_left(answers, (dish.end_s + VERDICT_AFTER_S - 1e-6,))]
        yield DishTrial(dish, verdict, _during(dish, answers), _during(dish, announced))


def _during(dish: Performance, stamped: Sequence[tuple[float, str]]) -> list[tuple[float, str]]:
    return [entry for entry in stamped if dish.start_s + 1e-6 < entry[0] <= dish.end_s + 1e-6]
