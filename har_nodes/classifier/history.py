"""Running sums that forget by the stamps, so that they mean the same at any frame rate."""

from collections.abc import Sequence

import numpy as np

# The time that a first frame stands for, and one whose stamp repeats.
NOMINAL_STEP_S = 1 / 30


class History:
    """Exponentially weighted means of a vector, one for each time constant in `memories_s`."""

    def __init__(self, memories_s: Sequence[float], size: int, dtype: type = np.float64) -> None:
        self._rates = -1 / np.array(memories_s)[:, None]
        self._weights = np.zeros((len(memories_s), 1))
        self._means: np.ndarray = np.zeros((len(memories_s), size), dtype)

    def update(self, steps_s: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Take N frames, values (N, size), and return the means after each, (N, memories, size)."""
        decays = np.exp(steps_s[:, None, None] * self._rates)
        means = np.empty((len(values), *self._means.shape), self._means.dtype)
        for decay, value, mean in zip(decays, values, means, strict=True):
            gain = 1 - decay
            self._weights = self._weights * decay + gain
            np.subtract(value, self._means, out=mean)
            mean *= (gain / self._weights).astype(mean.dtype)
            mean += self._means
            self._means = mean
        self._means = self._means.copy()
        return means
