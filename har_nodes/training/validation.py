"""Cross-validation over folds: it chooses λ1 and λ2, and calibrates the confidence and what is unknown."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from har_nodes.classifier.head import Head
from har_nodes.classifier.tracks import Features
from har_nodes.training.folds import Fold
from har_nodes.training.problem import Problem

# Each λ here is per row. At 1, no group of a standardized problem is left.
LAMBDAS = 0.03 * 0.4 ** np.arange(8)
DEFAULT_LAMBDA = 0.002
SHARPNESSES = np.geomspace(1, 30, 36)
# With nothing to hold out, a stranger is taken to be this much further from a class than its own frames.
STRANGER_FACTOR = 2.0


class Trial(NamedTuple):
    """How one pair of λ did on the held-out rows."""

    loss: float
    sharpness: float
    distances: np.ndarray
    weights: np.ndarray


class Validation:
    """Each fold is scored, by the other folds' solution, on the labels that those know."""

    def __init__(self, features: Features, folds: Sequence[Fold]) -> None:
        self._folds = folds
        self._splits = []
        self._trials: dict[tuple[float, float], Trial] = {}
        for fold in folds if len(folds) > 1 else ():
            others = reduce(add, (other.statistics for other in folds if other is not fold))
            known = np.isin(fold.labels, others.labels)
            if known.any():
                truths = np.array([others.labels.index(label) for label in fold.labels[known]])
                self._splits.append((Problem(features, others), fold.x[known], truths, fold.weights[known]))

    def choose_lambdas(self, lambda1: float | None, lambda2: float | None) -> tuple[float, float]:
        """Fill in what is None: down a shared path while the log loss falls, then with the two apart."""

        def pair(first: float, second: float) -> tuple[float, float]:
            return float(first if lambda1 is None else lambda1), float(second if lambda2 is None else lambda2)

        if not self._compares_labels:
            return pair(DEFAULT_LAMBDA, DEFAULT_LAMBDA)
        best = 0
        for index, shared in enumerate(LAMBDAS):
            if self._loss(pair(LAMBDAS[best], LAMBDAS[best])) > self._loss(pair(shared, shared)):
                best = index
            elif index > best:
                break
        shared = LAMBDAS[best]
        factors = (1,) if self._splits[0][0].of_joint.all() else (1, 2, 0.5)
        return min((pair(shared * factor, shared / factor) for factor in factors), key=self._loss)

    def calibrated(self, head: Head, lambdas: tuple[float, float], kept_share: float) -> Head:
        if self._splits:
            _, sharpness, distances, weights = self._trial(lambdas)
            head = replace(head, sharpness=sharpness) if self._compares_labels else head
        else:
            x = np.concatenate([fold.x for fold in self._folds])
            weights = np.concatenate([fold.weights for fold in self._folds])
            distances = STRANGER_FACTOR * np.maximum(head.distances(x, head.scores(x).argmax(axis=1)), 1)
        order = distances.argsort()
        shares = np.cumsum(weights[order]) / weights.sum()
        limit = float(np.interp(kept_share, shares, distances[order])) if kept_share < 1 else np.inf
        return replace(head, max_distance=max(limit, 1.0))

    @property
    def _compares_labels(self) -> bool:
        return any(len(problem.statistics.labels) > 1 for problem, *_ in self._splits)

    def _loss(self, lambdas: tuple[float, float]) -> float:
        return self._trial(lambdas).loss

    def _trial(self, lambdas: tuple[float, float]) -> Trial:
        if lambdas not in self._trials:
            losses, distances = np.zeros(len(SHARPNESSES)), []
            for problem, x, truths, weights in self._splits:
                total = problem.gram.weight
                head = problem.head(lambdas[0] * total, lambdas[1] * total, tolerance=1e-2)
                scores = head.scores(x)
                distances.append(head.distances(x, scores.argmax(axis=1)))
                scores -= scores.max(axis=1, keepdims=True)
                spread = np.log(np.exp(SHARPNESSES[:, None, None] * scores).sum(axis=2)) @ weights
                losses += spread - SHARPNESSES * (scores[np.arange(len(x)), truths] @ weights)
            weights = np.concatenate([split[3] for split in self._splits])
            sharpness = float(SHARPNESSES[losses.argmin()])
            self._trials[lambdas] = Trial(losses.min(), sharpness, np.concatenate(distances), weights)
        return self._trials[lambdas]
