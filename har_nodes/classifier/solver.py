"""Eq. (5) to a certified optimum with exact zeros, from frames or from their Gram statistics."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from har_nodes.classifier.admm import admm
from har_nodes.classifier.gram import CHUNK_ROWS, Gram, require_finite
from har_nodes.classifier.group_lasso import GroupLasso, Groups, Solution
from har_nodes.classifier.shifted_factor import ShiftedFactor
from har_nodes.classifier.unpenalized import Elimination
from har_nodes.errors import HarError

TOLERANCE = 1e-8


class Solver:
    """Solves Eq. (5) for one xx and any number of λ, factoring xx as seldom as it can."""

    def __init__(self, xx: np.ndarray, group_sizes: ArrayLike) -> None:
        self._xx = np.asarray(xx, float)
        self._groups = Groups(group_sizes, len(xx))
        self._prepare(np.zeros(len(self._groups.sizes), bool))

    def _prepare(self, free_groups: np.ndarray) -> None:
        self._elimination = Elimination(self._xx, self._groups, free_groups)
        self._factor = ShiftedFactor(self._elimination.xx, self._elimination.groups)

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


def solve(
    T: ArrayLike,
    O: ArrayLike,
    Y: ArrayLike,
    joint_sizes: ArrayLike,
    attribute_sizes: ArrayLike,
    lambda1: float,
    lambda2: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the W (d_T, C) and U (d_O, C) that minimize Eq. (5), with no scaling and no intercept:

        ‖TᵀW + OᵀU − Y‖²_F + λ₁‖W‖_S + λ₂‖U‖_A

    T is (d_T, N), O is (d_O, N) and Y is (N, C); T or O may have no rows. The sizes are the lengths of the
    consecutive groups of their rows.
    """
    T, O, Y = np.asarray(T), np.asarray(O), np.asarray(Y)
    if not (T.ndim == O.ndim == Y.ndim == 2 and T.shape[1] == O.shape[1] == len(Y)):
        raise HarError(f"expected T (d_T, N), O (d_O, N) and Y (N, C), got {T.shape}, {O.shape}, {Y.shape}")
    if not len(Y):
        raise HarError("there are no frames to train on")
    joints, attributes = Groups(joint_sizes, len(T)).sizes, Groups(attribute_sizes, len(O)).sizes
    require_finite(T.T, O.T, Y)
    gram = Gram.zeros(len(T) + len(O), Y.shape[1])
    for first in range(0, len(Y), CHUNK_ROWS):
        frames = slice(first, first + CHUNK_ROWS)
        gram.add(np.concatenate([T[:, frames], O[:, frames]]).T, Y[frames])
    lambdas = np.repeat([lambda1, lambda2], [len(joints), len(attributes)])
    weights = solve_gram(gram.xx, gram.xy, gram.yy, np.concatenate([joints, attributes]), lambdas).weights
    return weights[: len(T)], weights[len(T) :]
