"""What a head keeps of its training frames: enough to solve Eq. (5) again with more frames or more labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from har_nodes.solver.gram import Gram


@dataclass(eq=False)
class Statistics:
    """A Gram whose targets are one-hot `labels`, so that xy holds each class's sum of features."""

    labels: tuple[str, ...]
    gram: Gram

    @classmethod
    def empty(cls, size: int) -> Statistics:
        return cls((), Gram.zeros(size, 0))

    @property
    def class_weights(self) -> dict[str, float]:
        return dict(zip(self.labels, self.gram.y_sum.tolist(), strict=True))

    @property
    def class_means(self) -> np.ndarray:
        """(C, d)"""
        return (self.gram.xy / self.gram.y_sum).T

    def copy(self) -> Statistics:
        return Statistics(self.labels, self.gram * 1.0)

    def widened(self, count: int) -> Statistics:
        """Return a copy with `count` more features, which were 0 in every frame so far."""
        gram, more = self.gram, (0, count)
        sums = (
            np.pad(gram.xx, more),
            np.pad(gram.xy, (more, (0, 0))),
            gram.yy.copy(),
            np.pad(gram.x_sum, more),
        )
        return Statistics(self.labels, Gram(*sums, gram.y_sum.copy(), gram.weight))

    def add(self, x: np.ndarray, label: str | Sequence[str], weight: float | np.ndarray = 1.0) -> None:
        """Count the rows x (N, d) in place, with one label and weight for all or one for each."""
        if len(x):
            names = np.broadcast_to(label, len(x))
            labels = tuple(dict.fromkeys((*self.labels, *names.tolist())))
            gram = self._under(labels, {}).gram
            gram.add(x, (names[:, None] == np.array(labels)).astype(float), weight)
            self.labels, self.gram = labels, gram

    def merged(self, label: str, into: str) -> Statistics:
        """Return the statistics with the frames of `label` counted as `into`."""
        labels = tuple(dict.fromkeys(into if name == label else name for name in self.labels))
        return self._under(labels, {label: into}).copy()

    def __add__(self, other: Statistics) -> Statistics:
        labels = tuple(dict.fromkeys((*self.labels, *other.labels)))
        return Statistics(labels, self._under(labels, {}).gram + other._under(labels, {}).gram)

    def _under(self, labels: tuple[str, ...], renamed: Mapping[str, str]) -> Statistics:
        """Return a view, which shares xx, with one column for each of `labels`."""
        moves = np.zeros((len(self.labels), len(labels)))
        for row, name in enumerate(self.labels):
            moves[row, labels.index(renamed.get(name, name))] = 1
        gram = self.gram
        return Statistics(
            labels, replace(gram, xy=gram.xy @ moves, yy=gram.yy @ moves, y_sum=gram.y_sum @ moves)
        )

    def stored(self) -> dict[str, np.ndarray]:
        """Only the scatter about the mean survives single precision, and half of it is enough."""
        scatter = self.gram.centered().xx
        triangle = scatter[np.triu_indices(len(scatter))].astype(np.float32)
        return {"scatter": triangle, "class_sums": self.gram.xy, "class_weights": self.gram.y_sum}

    @classmethod
    def restored(cls, labels: tuple[str, ...], arrays: Mapping[str, np.ndarray]) -> Statistics:
        sums, weights = arrays["class_sums"], arrays["class_weights"]
        x_sum, xx = sums.sum(axis=1), np.zeros((len(sums), len(sums)))
        upper = np.triu(np.ones(xx.shape, bool))
        xx[upper] = xx.T[upper] = arrays["scatter"]
        xx += np.outer(x_sum, x_sum / weights.sum())
        return cls(labels, Gram(xx, sums, weights.copy(), x_sum, weights, float(weights.sum())))
