"""`har eval --benchmark breakfast`: recognition, assistance and the gain from fitting."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median
from typing import Any

from tqdm import tqdm

from har_nodes.recipes.book import RecipeBook
from har_nodes.recipes.scorer import RecipeScorer
from har_nodes.research.benchmarks.breakfast_trials import DishTrial, Scenario, run_trials
from har_nodes.research.datasets.breakfast import (
    OBJECTS_WITH_VESSELS,
    Performance,
    breakfast_example,
    read_breakfast,
)
from har_nodes.training.recipe_fit import RULES, Rule, fit
from har_nodes.training.tables import Cell, Tables

STRAY_SEEDS = 5
Figures = dict[str, Cell]

_NEED_MILK = ("cereal", "chocolate")
_VARIATIONS = {
    "objects move mid-label": Scenario(at=0.5),
    "objects move as the label starts": Scenario(at=0.0),
    "pouring also moves the vessel": Scenario(objects=OBJECTS_WITH_VESSELS),
}


def benchmark_breakfast(folder: Path, recipes: Path | None = None) -> tuple[Tables, dict[str, Any]]:
    """Score everyone with the book as it is; fit it on every other person, and score the rest with both."""
    book, everyone = RecipeBook.load(recipes), read_breakfast(folder)
    training_people = sorted({performance.person for performance in everyone})[::2]
    held_out = [performance for performance in everyone if performance.person not in training_people]
    fitted = fit(book, [breakfast_example(p) for p in everyone if p.person in training_people])

    rows = {f"{name}, all people": (rule, book, everyone) for name, rule in RULES.items()}
    for name, rule in RULES.items() if held_out else ():
        rows[f"{name}, held-out people"] = rule, book, held_out
        rows[f"{name}, held-out people, fitted"] = rule, fitted, held_out
    trials, recognition = {}, {}
    for title, (rule, its_book, people) in tqdm(rows.items(), "Scoring", disable=None, leave=False):
        trials[title] = run_trials(rule, its_book, people, Scenario(each_second=True))
        recognition[title] = _accuracy(trials[title], rule, its_book, people, Scenario()) | _timing(
            trials[title]
        )
    ours = trials["har_nodes, all people"]
    variations = {
        title: _accuracy(run_trials(RecipeScorer, book, everyone, how), RecipeScorer, book, everyone, how)
        for title, how in _VARIATIONS.items()
    }
    assistance = {
        "before the milk moves": _assistance(book, everyone, ours, at=1.0, reach_at=1.0),
        "mid-label moves, before pour_milk starts": _assistance(book, everyone, ours, at=0.5, reach_at=0.0),
    }
    durations: dict[str, Figures] = {x.name: {"Duration, s": round(x.duration_s)} for x in fitted.recipes}
    tables = {"Recognition": recognition, "Variations": variations, "Assistance": assistance}
    tables |= {"Fitted weights": {"": fitted.weights.model_dump()}, "Fitted durations": durations}
    return Tables(tables), {
        "benchmark": "breakfast",
        "frame_accuracy": _timing(ours)["Seconds right"],
        "clip_accuracy": fmean(trial.right for trial in ours),
        "training_people": training_people,
        "predictions": [
            {
                "source": f"{t.performance.person}_{t.performance.dish}",
                "truth": t.performance.recipe,
                "label": t.verdict,
            }
            for t in ours
        ],
    }


def _mean(values: Iterable[bool]) -> float | None:
    return fmean(listed) if (listed := list(values)) else None


def _median(values: Sequence[float]) -> int | None:
    return round(median(values)) if values else None


def _accuracy(
    clean: Sequence[DishTrial],
    rule: Rule,
    book: RecipeBook,
    performances: Sequence[Performance],
    how: Scenario,
) -> Figures:
    scenarios = (replace(how, strays=True, seed=seed) for seed in range(STRAY_SEEDS))
    noisy = [trial for scenario in scenarios for trial in run_trials(rule, book, performances, scenario)]
    return {
        "Recipes right": _mean(trial.right for trial in clean if trial.performance.recipe),
        "Others empty": _mean(trial.right for trial in clean if not trial.performance.recipe),
        "With strays: recipes right": _mean(trial.right for trial in noisy if trial.performance.recipe),
        "With strays: others empty": _mean(trial.right for trial in noisy if not trial.performance.recipe),
        "With strays: all dishes": _mean(trial.right for trial in noisy),
    }


def _timing(trials: Sequence[DishTrial]) -> Figures:
    """The medians are over the recipes that end up right, from when the answer is right for good."""
    delays_s, leads_s = [], []
    for trial in trials:
        dish, right_s = trial.performance, None
        for stamp_s, recipe in trial.answers:
            right_s = (right_s or stamp_s) if recipe == dish.recipe else None
        if dish.recipe and trial.right and right_s and (moves := dish.moves()):
            delays_s.append(right_s - moves[0].stamp_s)
            leads_s.append(dish.end_s - right_s)
    return {
        "Seconds right": _mean(
            recipe == trial.performance.recipe
            for trial in trials
            for stamp_s, recipe in trial.answers
            if stamp_s.is_integer()
        ),
        "Answer after first move, s": _median(delays_s),
        "Answer before the end, s": _median(leads_s),
    }


def _assistance(
    book: RecipeBook,
    performances: Sequence[Performance],
    stocked: Sequence[DishTrial],
    at: float,
    reach_at: float,
) -> Figures:
    """With no milk, count the cereal and chocolate performances that reach for it after their ingredient."""
    trials = run_trials(RecipeScorer, book, performances, Scenario(absent="milk", at=at, each_second=True))
    needing = [trial for trial in trials if trial.performance.recipe in _NEED_MILK]
    leads_s = []
    for trial in needing:
        dish = trial.performance
        moves = [move for move in dish.moves(at=reach_at) if move.name in (dish.recipe, "milk")]
        reach_s = next((move.stamp_s for move in moves if move.name == "milk"), None)
        if reach_s and moves[0].name != "milk":
            announced_s = (stamp_s for stamp_s, item in trial.announced if item == "milk")
            leads_s.append(reach_s - next(announced_s, reach_s))
    strays = (Scenario(seed, strays=True, absent="milk", at=at) for seed in range(STRAY_SEEDS))
    busy = [trial for scenario in strays for trial in run_trials(RecipeScorer, book, performances, scenario)]
    return {
        "Milk announced in time": _mean(lead_s > 1e-6 for lead_s in leads_s),
        "Of performances": len(leads_s),
        "Median lead, s": _median(leads_s),
        "Announced in other dishes": sum(len(t.announced) for t in trials)
        - sum(len(t.announced) for t in needing),
        "With strays: announced in dishes that need milk": _mean(
            bool(t.announced) for t in busy if t.performance.recipe in _NEED_MILK
        ),
        "With strays: announced in other dishes": _mean(
            bool(t.announced) for t in busy if t.performance.recipe not in _NEED_MILK
        ),
        "Announced when stocked": sum(len(trial.announced) for trial in stocked),
    }
