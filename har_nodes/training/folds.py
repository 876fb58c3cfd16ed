"""Training frames dealt into folds by person or recording, in memory that does not grow with their number."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from har_nodes.classifier.statistics import Statistics

MOST_FOLDS = 4
MOST_HELD_ROWS = 4000
# Neighboring frames are near copies, so training takes at most one in this time.
ROW_STEP_S = 0.1
_BATCH_ROWS = 2048
PAUSE_S = 1000.0


class Sample(NamedTuple):
    """Rows (N, d) with one label. Samples of one `group` are never on both sides of a validation."""

    x: np.ndarray
    label: str
    group: str
    weight: float = 1.0  # Of each row.


class Held(NamedTuple):
    """Rows to validate on. `times_s` counts ROW_STEP_S for each row, and jumps between samples."""

    x: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    times_s: np.ndarray

    def at(self, rows: slice | np.ndarray) -> "Held":
        return Held(*(column[rows] for column in self))


class Fold:
    """The statistics of all its rows, and an evenly thinned few of the rows themselves."""

    def __init__(self, samples: Iterable[Sample], size: int) -> None:
        self.statistics = Statistics.empty(size)
        self.held = Held(np.zeros((0, size), np.float32), np.zeros(0, str), np.zeros(0), np.zeros(0))
        self.rows = 0
        self._stride, self._waiting, self._counted, self._time_s = 1, list[Sample](), 0, 0.0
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
        pauses_s = PAUSE_S * np.repeat(np.arange(1, len(parts) + 1), counts)
        times_s = self._time_s + pauses_s + ROW_STEP_S * np.arange(len(x))
        new = Held(x, labels, weights, times_s).at(slice(-self._counted % self._stride, None, self._stride))
        self.held = Held(*map(np.concatenate, zip(self.held, new, strict=True)))
        while len(self.held.x) > MOST_HELD_ROWS:
            self.held, self._stride = self.held.at(slice(None, None, 2)), 2 * self._stride
        self._time_s = times_s.max(initial=self._time_s)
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
