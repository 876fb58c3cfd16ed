"""Eq. (5) on standardized statistics, and the head that its solution makes."""

from functools import cached_property
from typing import Any

import numpy as np

from har_nodes.classifier.features.tracks import Features
from har_nodes.classifier.head import Head
from har_nodes.classifier.novelty import class_metric
from har_nodes.classifier.statistics import Statistics
from har_nodes.records import EvidenceKind
from har_nodes.solver.algorithm1 import algorithm1
from har_nodes.solver.solver import Solver

SOLVERS = ("admm", "algorithm1")
_NO_VARIANCE = 1e-12  # Less is rounding, which scaling must not turn into a signal.


class Problem:
    """Centered, for an unpenalized intercept, and with each modality scaled to a total variance of 1.

    Groups of one modality share their scale: one each would blow a rarely seen object up into noise.
    """

    def __init__(self, features: Features, statistics: Statistics, scales: np.ndarray | None = None) -> None:
        """`scales` (d,) are those of an earlier solution, under which its λ keep their meaning."""
        self.statistics = statistics
        self.sizes = np.array([group.size for group in features.groups])
        self.of_joint = np.array([group.kind == EvidenceKind.JOINT for group in features.groups])
        centered = statistics.gram.centered()
        variances = centered.xx.diagonal() / centered.weight
        attributes = np.unique([group.attribute for group in features.groups], return_inverse=True)[1]
        modalities = attributes.repeat(self.sizes)
        totals = np.bincount(modalities, variances)
        own_scales = np.where(totals > _NO_VARIANCE, totals, 1.0)[modalities] ** -0.5
        self.scales = own_scales if scales is None else scales.astype(float)
        self.gram = centered.scaled(self.scales)
        self._start: np.ndarray | None = None

    @cached_property
    def _metric(self) -> tuple[float, np.ndarray]:
        return class_metric(self.gram, self.statistics.gram.y_sum)

    @cached_property
    def _solver(self) -> Solver:
        return Solver(self.gram.xx, self.sizes)

    def start_from(self, head: Head) -> None:
        """Begin the next solution at that of `head`, which may lack some labels and the last features."""
        columns, size = dict(zip(head.labels, head.weights.T, strict=True)), len(head.weights)
        self._start = start = np.zeros(self.gram.xy.shape)
        start[:size] = np.array([columns.get(label, np.zeros(size)) for label in self.statistics.labels]).T
        start /= self.scales[:, None]
        if size < len(start):
            xx, rest = self.gram.xx, self.gram.xy[size:] - self.gram.xx[size:] @ start
            start[size:] = np.linalg.lstsq(xx[size:, size:], rest, rcond=None)[0]

    def head(self, lambda1: float, lambda2: float, solver: str = "admm", tolerance: float = 1e-3) -> Head:
        """Solve, starting from the last solution. The head is not calibrated yet."""
        gram, lambdas = self.gram, np.where(self.of_joint, lambda1, lambda2)
        if solver == "algorithm1":
            solution = algorithm1(gram.xx, gram.xy, gram.yy, self.sizes, lambdas, int(self.of_joint.sum()))
        else:
            solution = self._solver.solve(gram.xy, gram.yy, lambdas, start=self._start, tolerance=tolerance)
        self._start = solution.weights
        weights, raw = solution.weights * self.scales[:, None], self.statistics.gram
        precision, axes = self._metric
        arrays = {
            "weights": weights,
            "intercept": raw.y_mean - raw.x_mean @ weights,
            "scales": self.scales,
            "mean": raw.x_mean,
            "class_means": self.statistics.class_means,
            "precisions": precision * self.scales**2,
            "axes": axes * self.scales[:, None],
        }
        singles: dict[str, Any] = {name: np.ascontiguousarray(a, np.float32) for name, a in arrays.items()}
        return Head(self.statistics.labels, lambda1=lambda1, lambda2=lambda2, **singles)
