"""How unlike its training an activity looks. Eq. (6) alone names some class for anything at all."""

import math

import numpy as np

from har_nodes.classifier.gram import Gram

# An activity is judged by its mean over about this long, in which its own motion cancels.
EPISODE_MEMORY_S = 5.0
_AXES = 32
# In mean variances: an axis along which a class varies this much counts half.
_SHRINKAGE = 16.0


class EpisodeMean:
    """The running mean of the features since the leading class last changed.

    It looks back over a third of that time at most, since an episode begins with the end of the one before.
    """

    def __init__(self) -> None:
        self._leader, self._age_s, self._mean = -1, 0.0, np.zeros(0)

    def update(self, step_s: float, x: np.ndarray, leader: int) -> np.ndarray:
        if leader != self._leader:
            self._leader, self._age_s, self._mean = leader, 0.0, x
        elif step_s > 0:
            self._age_s += step_s
            gain = -math.expm1(-step_s / min(self._age_s / 3, EPISODE_MEMORY_S))
            self._mean = self._mean + (x - self._mean) * gain
        return self._mean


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
