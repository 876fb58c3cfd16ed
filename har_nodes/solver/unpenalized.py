"""Groups with λ = 0 are plain least squares: solve them in closed form and take them out of Eq. (5)."""

import numpy as np

from har_nodes.solver.group_lasso import GroupLasso, Groups

# Directions weaker than this, beside the strongest, are rounding in xx and get no weight.
MIN_EIGENVALUE = 1e-13
# A feature of which the free ones leave less than this share unexplained adds nothing to them.
MIN_UNEXPLAINED = 1e-12


class Elimination:
    """The Schur complement of the free features: what is left of the others once those are fitted."""

    def __init__(self, xx: np.ndarray, groups: Groups, free_groups: np.ndarray) -> None:
        self.free_groups = free_groups
        self._free = groups.spread(free_groups)
        self.kept = ~self._free
        self.groups = Groups(groups.sizes[~free_groups], int(self.kept.sum()))
        self._whitening = _whitening(xx[np.ix_(self._free, self._free)])
        self._coupling = self._whitening.T @ xx[np.ix_(self._free, self.kept)]
        self.xx = xx
        self._adds = np.ones(self.kept.sum(), bool)
        if free_groups.any():
            self.xx = xx[np.ix_(self.kept, self.kept)] - self._coupling.T @ self._coupling
            self._adds = self.xx.diagonal() > MIN_UNEXPLAINED * xx.diagonal()[self.kept]
            self.xx *= np.outer(self._adds, self._adds)

    def reduce(self, problem: GroupLasso) -> GroupLasso:
        """Return the problem in the kept features alone, which has the same optimum."""
        fitted = problem.yx[:, self._free] @ self._whitening
        yx = (problem.yx[:, self.kept] - fitted @ self._coupling) * self._adds
        yy = np.maximum(problem.yy - np.square(fitted).sum(axis=1), 0.0)
        return GroupLasso(self.xx, yx, yy, self.groups, problem.lambdas[~self.free_groups])

    def complete(self, problem: GroupLasso, kept_weights: np.ndarray) -> np.ndarray:
        """Return all weights (d, C), given those of the kept features."""
        weights = np.empty(problem.yx.shape[::-1])
        weights[self.kept] = kept_weights
        fitted = problem.yx[:, self._free] @ self._whitening
        weights[self._free] = self._whitening @ (fitted.T - self._coupling @ kept_weights)
        return weights


def _whitening(xx: np.ndarray) -> np.ndarray:
    """Return K (d, rank) with KᵀxxK = I. Features are scaled first, so that units do not decide the rank."""
    lengths = np.sqrt(np.maximum(xx.diagonal(), 0.0))
    scales = np.divide(1.0, lengths, out=np.zeros_like(lengths), where=lengths > 0)
    values, vectors = np.linalg.eigh(xx * np.outer(scales, scales))
    # A negative eigenvalue shows how coarse the rounding was, as after storage in single precision.
    strong = values > max(MIN_EIGENVALUE * values.max(initial=0.0), -10 * values.min(initial=0.0))
    return scales[:, None] * vectors[:, strong] / np.sqrt(values[strong])
