"""Training frames dealt into folds by person or recording, in memory that does not grow with their number."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from har_nodes.classifier.statistics import Statistics

MOST_FOLDS = 4
MOST_HELD_ROWS = 4000
_BATCH_ROWS = 2048


class Sample(NamedTuple):
    """Rows (N, d) with one label. Samples of one `group` are never on both sides of a validation."""

    x: np.ndarray
    label: str
    group: str
    weight: float = 1.0  # Of each row.


class Fold:
    """The statistics of all its rows, and an evenly thinned few of the rows themselves to validate on."""

    def __init__(self, samples: Iterable[Sample], size: int) -> None:
        self.statistics = Statistics.empty(size)
        self.x, self.labels, self.weights = np.zeros((0, size), np.float32), np.zeros(0, str), np.zeros(0)
        self.rows = 0
        self._stride, self._waiting, self._counted = 1, list[Sample](), 0
        for sample in samples:
            self.add(sample)
        self.flush()

    def add(self, sample: Sample) -> None:
        self._waiting.append(sample)
        self.rows += len(sample.x)
        if self.rows - self._counted >= _BATCH_ROWS:
            self.flush()

    def flush(self) -> None:
        """Count the waiting samples: one large product is far quicker than one for each photo."""
        if not self._waiting:
            return
        parts, names, _, row_weights = zip(*self._waiting, strict=True)
        counts = [len(part) for part in parts]
        x, labels, weights = np.concatenate(parts), np.repeat(names, counts), np.repeat(row_weights, counts)
        self.statistics.add(x, labels.tolist(), weights)
        held = slice(-self._counted % self._stride, None, self._stride)
        self.x = np.concatenate([self.x, x[held]])
        self.labels, self.weights = np.r_[self.labels, labels[held]], np.r_[self.weights, weights[held]]
        while len(self.x) > MOST_HELD_ROWS:
            self.x, self.labels, self.weights = self.x[::2], self.labels[::2], self.weights[::2]
            self._stride *= 2
        self._waiting, self._counted = [], self.rows


def deal(samples: Iterable[Sample], size: int) -> list[Fold]:
    """Give each new group to the fold that has the fewest groups of its first label."""
    folds = [Fold((), size) for _ in range(MOST_FOLDS)]
    dealt: list[Counter[str]] = [Counter() for _ in folds]
    places: dict[str, int] = {}
    for sample in samples:
        if len(sample.x) and sample.weight > 0:
            if sample.group not in places:
                loads = [(counts[sample.label], counts.total()) for counts in dealt]
                places[sample.group] = loads.index(min(loads))
                dealt[places[sample.group]][sample.label] += 1
            folds[places[sample.group]].add(sample)
    for fold in folds:
        fold.flush()
    return [fold for fold in folds if fold.rows]
