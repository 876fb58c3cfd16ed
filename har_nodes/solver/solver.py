"""Eq. (5) to a certified optimum with exact zeros, from Gram statistics."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from har_nodes.errors import HarError
from har_nodes.solver.admm import ShiftedFactor, admm
from har_nodes.solver.group_lasso import GroupLasso, Groups, Solution
from har_nodes.solver.unpenalized import Elimination

TOLERANCE = 1e-8


class Solver:
    """Solves Eq. (5) for one xx and any number of λ, factoring xx as seldom as it can."""

    def __init__(self, xx: np.ndarray, group_sizes: ArrayLike) -> None:
        self._xx = np.asarray(xx, float)
        self._groups = Groups(group_sizes, len(xx))
        self._prepare(np.zeros(len(self._groups.sizes), bool))

    def _prepare(self, free_groups: np.ndarray) -> None:
        self._elimination = left = Elimination(self._xx, self._groups, free_groups)
        self._factor = ShiftedFactor(left.xx, left.groups, self._xx.diagonal()[left.kept])

    def solve(
        self,
        xy: np.ndarray,
        yy: ArrayLike,
        group_lambdas: ArrayLike,
        start: np.ndarray | None = None,
        tolerance: float = TOLERANCE,
    ) -> Solution:
        """Minimize until every class's duality gap is at most `tolerance` times its objective.

        xy (d, C) and yy (C,) are as in `Gram`. There is one λ for each group, or one for all. `start` (d, C)
        is a guess, such as the weights for the λ before.
        """
        problem = GroupLasso.checked(self._xx, xy, yy, self._groups, group_lambdas)
        start = np.zeros(xy.shape) if start is None else start
        if start.shape != xy.shape or not np.isfinite(start).all():
            raise HarError(f"the starting weights must be finite numbers of shape {xy.shape}")
        if ((problem.lambdas == 0) != self._elimination.free_groups).any():
            self._prepare(problem.lambdas == 0)
        reduced, kept = self._elimination.reduce(problem), self._elimination.kept
        solution = admm(reduced, self._factor, start[kept].T, tolerance, problem.yy)
        return replace(solution, weights=self._elimination.complete(problem, solution.weights))


def solve_gram(
    xx: np.ndarray,
    xy: np.ndarray,
    yy: ArrayLike,
    group_sizes: ArrayLike,
    group_lambdas: ArrayLike,
    start: np.ndarray | None = None,
    tolerance: float = TOLERANCE,
) -> Solution:
    """Solve once: see `Solver.solve`."""
    return Solver(xx, group_sizes).solve(xy, yy, group_lambdas, start, tolerance)
