"""Fits the starter. What is not Eq. (5) is chosen by the log loss on people and photos that were held out."""

from collections.abc import Collection
from dataclasses import replace
from functools import reduce
from itertools import product
from operator import add
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from har_nodes.classifier.features.tracks import Features
from har_nodes.classifier.head import BACKGROUND, Head
from har_nodes.classifier.model import Model
from har_nodes.classifier.statistics import Statistics
from har_nodes.research.starter.calibration import calibration, log_loss
from har_nodes.research.starter.rows import (
    ACTIVE_VIDEO,
    CLASSES,
    FOLDS,
    IDLE_VIDEO,
    PHOTO,
    LabelledRows,
    Material,
)
from har_nodes.solver.gram import Gram
from har_nodes.training.examples import Examples, local_means, with_examples
from har_nodes.training.problem import Problem
from har_nodes.training.variations import without

# Each row also counts this much as it is without the encoder, so that the model knows what it then knows.
_WITHOUT_ENCODER = 0.1
# How many means of idle video, of video of activities, and of their photos are kept to try lessons on.
_EXAMPLES = (330, 200, 400)


class Choice(NamedTuple):
    video_weights: tuple[float, float]  # Of idle and of active video, against one label's photos.
    lambda1: float  # For each unit of weight.
    lambda2: float


CHOICES = [
    Choice(*values)
    for values in product(((1.5, 1.5), (1.5, 3.0), (3.0, 3.0)), (0.016, 0.004), (0.006, 0.002))
]


def build_starter(data: Path, weights: Path | None) -> Model:
    material = Material(data, weights)
    return Fitting(material.features, material.rows).model()


class Fitting:
    """Solves Eq. (5) without each fold in turn, for each of `choices`."""

    def __init__(self, features: Features, rows: LabelledRows, choices: Collection[Choice] = CHOICES) -> None:
        self._features, self._rows = features, rows
        self._heads: dict[Choice, list[Head]] = {choice: [] for choice in choices}
        self._sums = [self._summed(rows.at(rows.folds == fold)) for fold in range(FOLDS)]
        for weights, fold in tqdm(
            list(product({choice.video_weights for choice in choices}, range(FOLDS))),
            "Fitting",
            disable=None,
            leave=False,
        ):
            problem = Problem(features, self._statistics(weights, without_fold=fold))
            for choice in choices:
                if choice.video_weights == weights:
                    self._heads[choice].append(_solve(problem, choice, tolerance=1e-2))
        self._labels = problem.statistics.labels
        self.choice, self._calibration = self._choose(range(FOLDS))

    def model(self) -> Model:
        choice = self.choice
        statistics = self._statistics(choice.video_weights)
        head = _solve(Problem(self._features, statistics), choice, tolerance=1e-3)
        head = replace(head, **self._calibration, stored_statistics=statistics.stored())
        about = {"video_weights": choice.video_weights}
        return Model(self._features, _with_examples(head, self._rows), about=about)

    def model_without(self, fold: int) -> Model:
        """Return a model that was neither trained nor chosen by its results on this fold."""
        choice, fields = self._choose(set(range(FOLDS)) - {fold})
        return Model(self._features, replace(self._heads[choice][fold], **fields))

    def _summed(self, rows: LabelledRows) -> list[Gram]:
        """Return the sums of the idle video, of the active video, and of the rest."""
        kinds = [rows.sources == IDLE_VIDEO, rows.sources == ACTIVE_VIDEO]
        sums = [Gram.zeros(self._features.size, len(CLASSES)) for _ in range(3)]
        for gram, chosen in zip(sums, [*kinds, ~np.any(kinds, axis=0)], strict=True):
            part = rows.at(chosen & (rows.weights > 0))
            targets = (part.labels[:, None] == np.array(CLASSES)).astype(float)
            gram.add(part.x, targets, part.weights)
            gram.add(
                without(self._features, part.x, appearance=True), targets, _WITHOUT_ENCODER * part.weights
            )
        return sums

    def _statistics(self, video_weights: tuple[float, float], without_fold: int = -1) -> Statistics:
        """Rows get a mean weight of 1, as in any model. A class without rows is left out."""
        kept = [sums for fold, sums in enumerate(self._sums) if fold != without_fold]
        idle, active, others = (reduce(add, grams) for grams in zip(*kept, strict=True))
        gram = others + idle * video_weights[0] + active * video_weights[1]
        gram, known = gram * (len(self._rows.x) / gram.weight), gram.y_sum > 0
        gram = replace(gram, xy=gram.xy[:, known], yy=gram.yy[known], y_sum=gram.y_sum[known])
        return Statistics(tuple(np.array(CLASSES)[known].tolist()), gram)

    def _choose(self, folds: Collection[int]) -> tuple[Choice, dict]:
        """Photos have as much say in the choice as video, for having every label. Video alone calibrates."""
        rows = self._rows
        held = rows.at(np.isin(rows.folds, list(folds)) & rows.right.any(axis=1))
        photo = held.sources == PHOTO
        right = held.right[:, np.isin(CLASSES, self._labels)]
        scores = {
            choice: np.array([head.scores(held.x) for head in heads], float)[
                held.folds, np.arange(len(held.x))
            ]
            for choice, heads in self._heads.items()
        }

        def loss(choice: Choice) -> float:
            return sum(
                log_loss(scores[choice][part], right[part], held.weights[part]) for part in (photo, ~photo)
            )

        choice = min(scores, key=loss)
        return choice, calibration(scores[choice][~photo], right[~photo])


def _with_examples(head: Head, rows: LabelledRows) -> Head:
    """Photos of no activity are left out: many show things that a user may want to teach.

    Video that only may show an activity counts as that activity, and not at all if the head lacks it.
    """
    video, unclear = (
        np.isin(rows.sources, (IDLE_VIDEO, ACTIVE_VIDEO)),
        (rows.weights == 0) & (rows.labels == BACKGROUND),
    )
    labels = np.where(unclear, np.array(CLASSES)[rows.right.argmax(axis=1)], rows.labels)
    idle, known = labels == BACKGROUND, ~rows.right[:, ~np.isin(CLASSES, head.labels)].any(axis=1)
    kinds = (video & idle, video & ~idle & known, (rows.sources == PHOTO) & ~idle)
    parts = [
        local_means(Examples(rows.x[kind], labels[kind]), head.scales, most)
        for kind, most in zip(kinds, _EXAMPLES, strict=True)
    ]
    return with_examples(head, Examples.joined(parts), footage=len(parts[0].x) + len(parts[1].x))


def _solve(problem: Problem, choice: Choice, tolerance: float) -> Head:
    weight = problem.gram.weight
    return problem.head(choice.lambda1 * weight, choice.lambda2 * weight, tolerance=tolerance)
