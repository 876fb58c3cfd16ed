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

    def update(self, steps_s: np.ndarray, values: np.ndarray, cuts: Sequence[bool] = ()) -> np.ndarray:
        """Take N frames, values (N, size), and return the means after each, (N, memories, size).

        A frame marked in `cuts` starts afresh.
        """
        decays = np.exp(steps_s[:, None, None] * self._rates)
        means = np.empty((len(values), *self._means.shape), self._means.dtype)
        for index, mean in enumerate(means):
            gain = 1 - decays[index]
            self._weights = gain if cuts and cuts[index] else self._weights * decays[index] + gain
            np.subtract(values[index], self._means, out=mean)
            mean *= (gain / self._weights).astype(mean.dtype)
            mean += self._means
            self._means = mean
        self._means = self._means.copy()
        return means
