"""Eq. (5) on standardized statistics, and the head that its solution makes."""

from functools import cached_property

import numpy as np

from har_nodes.classifier.algorithm1 import algorithm1
from har_nodes.classifier.head import Head
from har_nodes.classifier.solver import Solver
from har_nodes.classifier.statistics import Statistics
from har_nodes.classifier.tracks import Features
from har_nodes.records import EvidenceKind

SOLVERS = ("admm", "algorithm1")


class Problem:
    """Centered, for an unpenalized intercept, and with each modality scaled to a total variance of 1.

    Groups of one modality share their scale: one each would blow a rarely seen object up into noise.
    """

    def __init__(self, features: Features, statistics: Statistics) -> None:
        self.statistics = statistics
        self.sizes = np.array([group.size for group in features.groups])
        self.of_joint = np.array([group.kind == EvidenceKind.JOINT for group in features.groups])
        centered = statistics.gram.centered()
        variances = centered.xx.diagonal() / centered.weight
        attributes = np.unique([group.attribute for group in features.groups], return_inverse=True)[1]
        modalities = attributes.repeat(self.sizes)
        totals = np.bincount(modalities, variances)
        self.scales = np.where(totals > 0, totals, 1.0)[modalities] ** -0.5
        self.gram = centered.scaled(self.scales)
        self._start: np.ndarray | None = None

        gram = statistics.gram
        between = gram.y_mean @ np.square(statistics.class_means - gram.x_mean)
        within = np.maximum(variances - between, 0) + 0.1 * variances.mean() + 1e-12
        self._precisions = 1 / within / len(within)

    @cached_property
    def _solver(self) -> Solver:
        return Solver(self.gram.xx, self.sizes)

    def head(self, lambda1: float, lambda2: float, solver: str = "admm", tolerance: float = 1e-3) -> Head:
        """Solve, starting from the last solution. The head is not calibrated yet."""
        gram, lambdas = self.gram, np.where(self.of_joint, lambda1, lambda2)
        if solver == "algorithm1":
            solution = algorithm1(gram.xx, gram.xy, gram.yy, self.sizes, lambdas, int(self.of_joint.sum()))
        else:
            solution = self._solver.solve(gram.xy, gram.yy, lambdas, start=self._start, tolerance=tolerance)
        self._start = solution.weights
        weights, raw = solution.weights * self.scales[:, None], self.statistics.gram
        intercept = raw.y_mean - raw.x_mean @ weights
        arrays = (weights, intercept, self.scales, raw.x_mean, self.statistics.class_means, self._precisions)
        weights, intercept, scales, mean, class_means, precisions = (a.astype(np.float32) for a in arrays)
        labels = self.statistics.labels
        return Head(labels, weights, intercept, scales, mean, class_means, precisions, lambda1, lambda2)
