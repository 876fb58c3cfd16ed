"""Cross-validation over folds: it chooses λ1 and λ2, and calibrates the confidence and what is unknown."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from har_nodes.classifier.features.tracks import Features
from har_nodes.classifier.head import Head
from har_nodes.classifier.novelty import Episode
from har_nodes.training.folds import PAUSE_S, Fold, Held
from har_nodes.training.problem import Problem

# Each λ here is per row.
LAMBDAS = 0.03 * 0.4 ** np.arange(8)
DEFAULT_LAMBDA = 0.002
# A few people rank λ noisily, so λ1 and λ2 part only if that takes the loss below this share.
CLEAR_GAIN = 0.95
SHARPNESSES = np.geomspace(1, 30, 36)
# In units of a training frame's distance from its class: the limit with nothing to hold out, and the least.
UNVALIDATED_DISTANCE, LEAST_DISTANCE = 3.0, 1.0


class LambdaTrial(NamedTuple):
    """How one pair of λ did on the held-out rows."""

    loss: float
    sharpness: float
    heads: list[Head]


class Validation:
    """Each fold is scored, by the other folds' solution, on the labels that those know."""

    def __init__(self, features: Features, folds: Sequence[Fold]) -> None:
        self._folds = folds
        self._splits: list[tuple[Problem, Held]] = []
        self._trials: dict[tuple[float, float], LambdaTrial] = {}
        for fold in folds if len(folds) > 1 else ():
            others = reduce(add, (other.statistics for other in folds if other is not fold))
            held = fold.held.at(np.isin(fold.held.labels, others.labels))
            if len(held.x):
                self._splits.append((Problem(features, others), held))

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
        together = pair(shared, shared)
        apart = min((pair(shared * factor, shared / factor) for factor in factors), key=self._loss)
        return apart if self._loss(apart) < CLEAR_GAIN * self._loss(together) else together

    def calibrated(self, head: Head, lambdas: tuple[float, float], kept_share: float) -> Head:
        """Set the sharpness with the least log loss, and the distances within which `kept_share` lies."""
        if self._compares_labels:
            head = replace(head, sharpness=self._trial(lambdas).sharpness)
        if kept_share >= 1:
            return head
        if not self._splits:
            return replace(head, max_distance=UNVALIDATED_DISTANCE)
        helds = [held for _, held in self._splits]
        measured = [
            row
            for other, held in zip(self._trial(lambdas).heads, helds, strict=True)
            for row in _distances(other, held)
        ]
        leaders, distances = zip(*measured, strict=True)
        labels, weights = (
            np.concatenate([getattr(held, name) for held in helds]) for name in ("labels", "weights")
        )
        widths = _widths(labels, np.array(distances), weights)
        relative = np.array(distances) / [widths.get(leader, 1.0) for leader in leaders]
        order = relative.argsort()
        shares = weights[order].cumsum()
        limit = max(float(np.interp(kept_share * shares[-1], shares, relative[order])), LEAST_DISTANCE)
        widths = {label: max(width, LEAST_DISTANCE / limit) for label, width in widths.items()}
        return replace(head, max_distance=limit, widths=widths)

    @property
    def _compares_labels(self) -> bool:
        return any(len(problem.statistics.labels) > 1 for problem, *_ in self._splits)

    def _loss(self, lambdas: tuple[float, float]) -> float:
        return self._trial(lambdas).loss

    def _trial(self, lambdas: tuple[float, float]) -> LambdaTrial:
        if lambdas not in self._trials:
            heads = [
                problem.head(
                    lambdas[0] * problem.gram.weight, lambdas[1] * problem.gram.weight, tolerance=1e-2
                )
                for problem, _ in self._splits
            ]
            losses = np.sum(
                [_log_losses(head, held) for head, (_, held) in zip(heads, self._splits, strict=True)], axis=0
            )
            self._trials[lambdas] = LambdaTrial(losses.min(), float(SHARPNESSES[losses.argmin()]), heads)
        return self._trials[lambdas]


def _log_losses(head: Head, held: Held) -> np.ndarray:
    """Return the weighted log loss under each of SHARPNESSES."""
    scores = head.scores(held.x)
    scores -= scores.max(axis=1, keepdims=True)
    of_truth = scores[held.labels[:, None] == np.array(head.labels)]
    totals = np.exp(SHARPNESSES[:, None, None].astype(np.float32) * scores).sum(axis=2)
    return (np.log(totals) - SHARPNESSES[:, None] * of_truth) @ held.weights


def _distances(head: Head, held: Held) -> Iterator[tuple[str, float]]:
    """Yield each row's leading class and its distance, as the running system would measure them."""
    episode, steps_s = Episode(head.rule), np.diff(held.times_s, prepend=0.0).tolist()
    for step_s, x, probabilities in zip(steps_s, held.x, head.probabilities(held.x), strict=True):
        if step_s >= PAUSE_S:
            episode = Episode(head.rule)
        episode.update(step_s, x, probabilities)
        yield head.labels[episode.leader], head.distance(episode)


def _widths(labels: np.ndarray, distances: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    """Return how far each label's rows lie against all labels', drawn halfway to 1 since people are few."""
    names, indices = np.unique(labels, return_inverse=True)
    squares = np.bincount(indices, weights * distances**2) / np.bincount(indices, weights) + 1e-12
    return dict(zip(names.tolist(), np.sqrt((1 + squares / squares.mean()) / 2).tolist(), strict=True))
