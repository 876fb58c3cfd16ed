"""Fitting a recipe book's weights and durations to labelled dishes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from har_nodes.errors import HarError
from har_nodes.recipes.book import RecipeBook
from har_nodes.recipes.book_file import MAX_DURATION_S, MIN_DURATION_S
from har_nodes.recipes.paper_scorer import PaperScorer
from har_nodes.recipes.recipe import Recipe, Weights
from har_nodes.recipes.scorer import RecipeScorer
from har_nodes.recipes.stock import Stock
from har_nodes.records import Action
from har_nodes.training.recipe_examples import Example, read_examples

Rule = Callable[[RecipeBook], RecipeScorer | PaperScorer]
RULES: dict[str, Rule] = {"har_nodes": RecipeScorer, "the paper's rule": PaperScorer}

SHARPNESS = 30.0  # Turns differences in Eq. (8) into log odds.
PRIOR_SPREAD = 0.15  # How far each weight is expected to lie from the paper's.


def fit_recipe_book(
    data: Path,
    output: Path,
    recipes: Path | None = None,
    weights: Path | None = None,
    examples: Sequence[Example] = (),
) -> str:
    """Write the book `recipes`, fitted to the dishes in `data`, or to `examples`, and return a report."""
    if output.suffix.lower() not in (".yaml", ".yml"):
        raise HarError(f"{output}: a recipe book's name ends in .yaml")
    book = RecipeBook.load(recipes)
    if recipes and output.exists() and output.samefile(recipes):
        raise HarError(f"{output}: the fitted book keeps no comments, so write it to another file")
    examples = examples or read_examples(data, weights)
    fitted = fit(book, examples)
    fitted.save(output)
    return _report(book, fitted, examples)


def fit(book: RecipeBook, examples: Sequence[Example]) -> RecipeBook:
    """A recipe without examples keeps its duration."""
    lengths_s = {recipe.name: _lengths_s(recipe, examples) for recipe in book.recipes}
    if not any(lengths_s.values()):
        labels = ", ".join(sorted({example.label for example in examples})[:10])
        raise HarError(f"no recording shows a recipe of the book being made; the labels are: {labels}")
    recipes = tuple(
        replace(recipe, duration_s=float(np.clip(round(median(found)), MIN_DURATION_S, MAX_DURATION_S)))
        if (found := lengths_s[recipe.name])
        else recipe
        for recipe in book.recipes
    )
    weights = _fit_weights(recipes, [e for e in examples if e.label in book.by_name])
    return RecipeBook(recipes, weights, book.descriptions)


def _lengths_s(recipe: Recipe, examples: Sequence[Example]) -> list[float]:
    """From the first action on one of the recipe's objects, where the countdown starts, to the dish's end."""
    lengths_s = []
    for counters in (example.counters for example in examples if example.label == recipe.name):
        acted = (c for c in counters if not Stock.of(c).actions.keys().isdisjoint(recipe.item_of))
        if first := next(acted, None):
            lengths_s.append(counters[-1].header.stamp_s - first.header.stamp_s)
    return lengths_s


def _fit_weights(recipes: tuple[Recipe, ...], examples: Sequence[Example]) -> Weights:
    """Maximize the posterior of the labels, under a softmax of Eq. (8) at each dish's end.

    Eq. (8) is linear in (a, b, c), in γ's start and in α's share, each taken alone. So the windows
    under twelve corner weights give those under any other.
    """
    corners = [
        Weights(ingredients=a, tools=b, substitutes=c, unchanged=unchanged, moved=moved)
        for a, b, c in np.eye(3)
        for unchanged in (0, 0.5)
        for moved in (0, 1)
    ]
    windows = np.array([_final_windows(RecipeBook(recipes, corner), examples) for corner in corners])
    truths = [[recipe.name for recipe in recipes].index(example.label) for example in examples]
    paper = np.array(list(Weights().model_dump().values()))

    def loss(values: np.ndarray) -> float:
        *lists, unchanged, moved = values
        mix = np.kron(np.kron(lists, [1 - 2 * unchanged, 2 * unchanged]), [1 - moved, moved])
        log_probabilities = log_softmax(SHARPNESS * np.tensordot(mix, windows, 1), axis=1)
        prior = np.sum((values - paper) ** 2) / (2 * PRIOR_SPREAD**2)
        return prior - log_probabilities[np.arange(len(truths)), truths].sum()

    # Only a counter on which things are both added and moved says how the two compare.
    actions = {thing.action for e in examples for counter in e.counters for thing in counter.objects}
    moved_bounds = (0.1, 0.9) if {Action.ADD, Action.MOVE} <= actions else (0.5, 0.5)
    result = minimize(
        loss,
        paper,
        method="SLSQP",
        bounds=[(0.1, 1), (0, 1), (0, 1), (0, 0.5), moved_bounds],
        constraints=[
            {"type": "eq", "fun": lambda values: values[:3].sum() - 1},
            # No substitute outweighs its tool.
            {"type": "ineq", "fun": lambda values: values[1] - values[2]},
        ],
    )
    return Weights(
        **{name: abs(round(float(x), 3)) for name, x in zip(Weights.model_fields, result.x, strict=True)}
    )


def _final_windows(book: RecipeBook, examples: Sequence[Example]) -> list[list[float]]:
    finals = (list(map(PaperScorer(book).update, example.counters))[-1] for example in examples)
    return [[score.window for score in final.scores] for final in finals]


def _right(rule: Rule, book: RecipeBook, examples: Sequence[Example]) -> int:
    answers = (list(map(rule(book).update, example.counters))[-1].recipe for example in examples)
    truths = (example.label if example.label in book.by_name else "" for example in examples)
    return sum(answer == truth for answer, truth in zip(answers, truths, strict=True))


def _report(book: RecipeBook, fitted: RecipeBook, examples: Sequence[Example]) -> str:
    rows = [
        (f"weight of {name}", f"{before:.3f}", f"{after:.3f}")
        for (name, before), (_, after) in zip(book.weights, fitted.weights, strict=True)
    ]
    labels = [example.label for example in examples]
    rows += [
        (f"{old.name} ({labels.count(old.name)} recorded)", f"{old.duration_s:g} s", f"{new.duration_s:g} s")
        for old, new in zip(book.recipes, fitted.recipes, strict=True)
        if old.name in labels
    ]
    for name, rule in RULES.items():
        before, after = (f"{_right(rule, each, examples)} of {len(examples)}" for each in (book, fitted))
        rows.append((f"right on these recordings, {name}", before, after))
    width = max(len(row[0]) for row in rows)
    lines = [f"{name:{width}}  {old:>12}  {new:>12}" for name, old, new in [("", "before", "fitted"), *rows]]
    if others := sorted(set(labels) - book.by_name.keys()):
        lines.append(f"Not in the book, so counted as no recipe: {', '.join(others)}")
    return "\n".join(lines)
