"""One W over U: Eq. (6), and what turns its scores into a decision that can be trusted."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from har_nodes.classifier.novelty import NEW_RULE, Episode, NoveltyRule
from har_nodes.classifier.statistics import Statistics
from har_nodes.errors import HarError

BACKGROUND = "unknown"
_LEAST_DISTINCTNESS = 0.1
_FACTS = ("labels", "lambda1", "lambda2", "sharpness", "min_confidence", "max_distance")
# Format 1 has none of these.
_LATER_FACTS = {
    "background_bias": float,
    "label_biases": dict,
    "start_pace": float,
    "linger_s": float,
    "needs_look": bool,
}
_ARRAYS = ("weights", "intercept", "scales", "mean", "class_means", "precisions", "axes")


def refuse_states(labels: Iterable[str]) -> None:
    for label in labels:
        if label in ("no_person", "no_input"):
            raise HarError(
                f"{label} is a state on /activity/label: choose another label, such as {BACKGROUND}"
            )


@dataclass(frozen=True, eq=False)
class Head:
    """Arrays apply to features as they come: the standardization is folded into `weights` and `intercept`."""

    labels: tuple[str, ...]
    weights: np.ndarray  # (d, C)
    intercept: np.ndarray  # (C,)
    scales: np.ndarray  # (d,): Eq. (5) was solved on (x - mean) * scales.
    mean: np.ndarray  # (d,)
    class_means: np.ndarray  # (C, d)
    precisions: np.ndarray  # (d,) and
    axes: np.ndarray  # (d, a few): the distance to a class's mean, as in `novelty.class_metric`.
    lambda1: float
    lambda2: float
    sharpness: float = 8.0
    min_confidence: float = 0.0
    max_distance: float = math.inf
    widths: Mapping[str, float] = field(default_factory=dict)  # By label, in units of `max_distance`.
    rule: NoveltyRule = NEW_RULE
    background_bias: float = 0.0  # Added to the score of BACKGROUND: how usual idleness is, against training.
    label_biases: Mapping[str, float] = field(default_factory=dict)  # The same, for labels taught by words.
    start_pace: float = 1.0  # How many times sooner a label starts from UNKNOWN than one replaces another.
    linger_s: float = 0.0  # How long a label and its confidence outlast the frames that are sure of it.
    needs_look: bool = False  # It has learned from nobody without a look, and so says nothing of them.
    stored_statistics: Mapping[str, np.ndarray] = field(default_factory=dict)

    @property
    def standard_weights(self) -> np.ndarray:
        """Eq. (5)'s W over U (d, C), whose block norms can be compared."""
        return self.weights / self.scales[:, None]

    @cached_property
    def statistics(self) -> Statistics | None:
        """Unpacked only for teaching, so that a running robot does not pay for them."""
        return Statistics.restored(self.labels, self.stored_statistics) if self.stored_statistics else None

    def scores(self, x: np.ndarray) -> np.ndarray:
        """Eq. (6) before its argmax: (..., d) to (..., C)."""
        return np.dot(x, self.weights) + self.intercept

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        scores = self.scores(x) + self._biases
        odds = np.exp(self.sharpness * (scores - scores.max(axis=-1, keepdims=True)))
        return odds / odds.sum(axis=-1, keepdims=True)

    @cached_property
    def _biases(self) -> np.ndarray:
        biases = {**self.label_biases, BACKGROUND: self.background_bias}
        return np.array([biases.get(label, 0.0) for label in self.labels], np.float32)

    def distance(self, episode: Episode) -> float:
        """Return how unlike its leading class an episode is: 1 is usual in training.

        A low score adds to it, and so does being near the average frame, which is like no class at all.
        """
        x, index = episode.mean, episode.leader
        offset, from_average = x - self.class_means[index], x - self.mean
        along = np.dot(offset, self.axes)
        square = float(np.dot(offset * offset, self.precisions) - np.dot(along, along))
        shortfall = 1 - min(max(float(self.scores(x)[index]), 0.0), 1.0)
        distinctness = float(np.dot(from_average * from_average, self.precisions)) / self._usual_square
        contrast = max(distinctness, _LEAST_DISTINCTNESS) ** (self.rule.contrast / 2)
        return math.sqrt(max(square, 0.0)) * math.exp(shortfall / 2) / (contrast * episode.allowance)

    def limit(self, index: int) -> float:
        """Return the greatest distance at which class `index` is familiar."""
        return self.max_distance * self.widths.get(self.labels[index], 1.0)

    @cached_property
    def _usual_square(self) -> float:
        return 1 + float(np.dot((self.class_means - self.mean) ** 2, self.precisions).mean())

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        facts = {name: getattr(self, name) for name in _FACTS}
        facts |= {"widths": dict(self.widths), "rule": self.rule._asdict()}
        facts |= {name: getattr(self, name) for name in _LATER_FACTS}
        return facts, {**arrays, **self.stored_statistics}

    @classmethod
    def restored(cls, facts: Mapping[str, Any], arrays: Mapping[str, np.ndarray], size: int) -> Head:
        """Raise ValueError unless the arrays are finite, and fit the labels and `size` features."""
        labels = tuple(map(str, facts["labels"]))
        shapes: tuple = ((size, len(labels)), (len(labels),), (size,), (size,), (len(labels), size), (size,))
        shapes += ((size, arrays["axes"].shape[1]),)
        if tuple(arrays[name].shape for name in _ARRAYS) != shapes or not labels:
            raise ValueError("its weights do not fit its features")
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("it holds numbers that are not finite")
        values: dict[str, Any] = {name: float(facts[name]) for name in _FACTS[1:]}
        widths, rule = (
            {name: float(value) for name, value in dict(facts[key]).items()} for key in ("widths", "rule")
        )
        values |= {"widths": widths, "rule": NoveltyRule(**rule)}
        values |= {name: kind(facts[name]) for name, kind in _LATER_FACTS.items() if name in facts}
        if not all(0 < value < math.inf for value in (*widths.values(), *values["rule"][:2])):
            raise ValueError("its limits of familiarity are not positive")
        values |= {name: arrays[name] for name in _ARRAYS}
        statistics = {name: array for name, array in arrays.items() if name not in _ARRAYS}
        return cls(labels, **values, stored_statistics=statistics)
