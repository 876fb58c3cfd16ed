"""How unlike its training an activity looks. Eq. (6) alone names some class for anything at all."""

import math
from typing import NamedTuple

import numpy as np

from har_nodes.solver.gram import Gram

_AXES = 32
# In mean variances: an axis along which a class varies this much counts half.
_SHRINKAGE = 16.0
# A rival label gains ground only while it leads in probability by more than this.
_MARGIN = 0.3
_YOUTH_S = 4.0


class NoveltyRule(NamedTuple):
    """How a head's limit is measured."""

    memory_s: float  # An activity is judged by its mean over this long, in which its motion cancels,
    age_ratio: float  # or over its age divided by this: it begins with the end of the one before.
    hold_s: float  # How long a certain rival must lead to start a new episode.
    allowance: float  # How much further off a new episode may be, whose mean is still noisy.
    contrast: float  # The power of the distance from the average frame that divides the distance.
    recent_s: float  # A second, short memory, so that a long unfamiliar past hides no activity.


NEW_RULE = NoveltyRule(memory_s=20.0, age_ratio=1.5, hold_s=0.7, allowance=0.2, contrast=0.3, recent_s=2.0)
_RECENT_RULE = NoveltyRule(memory_s=0.0, age_ratio=3.0, hold_s=0.0, allowance=0.0, contrast=0.0, recent_s=0.0)


def lead(probabilities: np.ndarray, rival: int, holder: int) -> float:
    """Return how fast a rival gains ground: 1 if it is certain, and under 0 in a close call."""
    return (float(probabilities[rival] - probabilities[holder]) - _MARGIN) / (1 - _MARGIN)


class Episode:
    """The class that has led for a while, and the running mean of the features since it took the lead."""

    def __init__(self, rule: NoveltyRule) -> None:
        self.leader, self.mean = -1, np.zeros(0)
        self._rule, self._age_s, self._against_s = rule, 0.0, 0.0

    @property
    def allowance(self) -> float:
        return 1 + self._rule.allowance * math.exp(-self._age_s / _YOUTH_S)

    def update(self, step_s: float, x: np.ndarray, probabilities: np.ndarray) -> None:
        rule, best = self._rule, int(probabilities.argmax())
        strength = -1.0 if best == self.leader else lead(probabilities, best, self.leader)
        self._against_s = max(self._against_s + step_s * strength, 0.0)
        if self.leader < 0 or (best != self.leader and self._against_s >= rule.hold_s):
            self.leader, self.mean, self._age_s, self._against_s = best, x, 0.0, 0.0
        elif step_s > 0:
            self._age_s += step_s
            gain = -math.expm1(-step_s / min(self._age_s / rule.age_ratio, rule.memory_s))
            self.mean = self.mean + (x - self.mean) * gain


def episodes(rule: NoveltyRule) -> list[Episode]:
    """Return a new person's episodes. An activity is familiar if any of them is."""
    recent = [Episode(_RECENT_RULE._replace(memory_s=rule.recent_s))] if rule.recent_s > 0 else []
    return [Episode(rule), *recent]


def class_metric(gram: Gram, class_weights: np.ndarray) -> tuple[float, np.ndarray]:
    """Return p and A (d, axes) of the squared distance p ‖v‖² − ‖v A‖², which averages 1 within a class.

    It is a shrunk Mahalanobis distance, from a centered Gram of one-hot targets: the few directions in which
    classes vary most within themselves count less.
    """
    within = (gram.xx - gram.xy / class_weights @ gram.xy.T) / gram.weight
    basis = np.random.RandomState(0).normal(size=(len(within), min(_AXES, len(within))))
    for _ in range(4):
        basis = np.linalg.qr(within @ basis)[0]
    variances, turn = np.linalg.eigh(basis.T @ within @ basis)
    variances = variances.clip(0)
    # Classes that do not vary at all still get a width, from how far they lie apart.
    total = within.trace() + 0.05 * gram.xx.trace() / gram.weight + 1e-12
    discounts = variances / (variances + _SHRINKAGE * total / len(within))
    precision = 1 / (total - discounts @ variances)
    return precision, basis @ turn * np.sqrt(discounts * precision)
