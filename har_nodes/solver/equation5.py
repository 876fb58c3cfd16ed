"""Eq. (5) straight from the paper's T, O and Y. Only groups that may be used enter the Gram matrix."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from har_nodes.errors import HarError
from har_nodes.solver.gram import CHUNK_ROWS, require_finite
from har_nodes.solver.group_lasso import Groups, checked_lambdas
from har_nodes.solver.solver import solve_gram

# Groups whose slope is at this share of λ/2 are taken in too, which mostly spares a second Gram matrix.
NEAR = 0.9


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
    groups = Groups(np.concatenate([joints, attributes]), len(T) + len(O))
    lambdas = checked_lambdas(np.repeat([lambda1, lambda2], [len(joints), len(attributes)]), groups)
    weights = _solve_screened(_Frames(T, O, Y), groups, lambdas)
    return weights[: len(T)], weights[len(T) :]


class _Frames:
    """X, which is T over O, and Y. Products go a chunk at a time, so that no copy grows with the frames."""

    def __init__(self, T: np.ndarray, O: np.ndarray, Y: np.ndarray) -> None:
        self._T, self._O, self._Y = T, O, Y
        self.squares = np.concatenate([np.einsum("ij,ij->i", rows, rows, dtype=float) for rows in (T, O)])
        self.yy = np.einsum("ij,ij->j", Y, Y, dtype=float)
        if not np.isfinite(self.squares.sum() + self.yy.sum()):
            require_finite(T.T, O.T, Y)
        self.xy = np.zeros((len(self.squares), len(self.yy)))
        for t, o, y in self._chunks():
            self.xy += np.concatenate([t @ y, o @ y])

    def _chunks(self) -> Iterator[tuple[np.ndarray, ...]]:
        for first in range(0, len(self._Y), CHUNK_ROWS):
            frames = slice(first, first + CHUNK_ROWS)
            parts = self._T[:, frames], self._O[:, frames], self._Y[frames]
            yield tuple(np.asarray(part, float) for part in parts)

    def xx(self, rows: np.ndarray) -> np.ndarray:
        """XXᵀ of the features where `rows` is true."""
        pose, objects = (slice(None) if mask.all() else mask for mask in np.split(rows, [len(self._T)]))
        xx, split = np.zeros((rows.sum(), rows.sum())), rows[: len(self._T)].sum()
        for t, o, _ in self._chunks():
            t, o = t[pose], o[objects]
            xx[:split, :split] += t @ t.T
            xx[:split, split:] += t @ o.T
            xx[split:, split:] += o @ o.T
        xx[split:, :split] = xx[:split, split:].T
        return xx

    def slopes(self, weights: np.ndarray) -> np.ndarray:
        """X(Y − Xᵀweights), (d, C)."""
        W, U = np.split(weights, [len(self._T)])
        slopes = self.xy.copy()
        for t, o, _ in self._chunks():
            fit = t.T @ W + o.T @ U
            slopes -= np.concatenate([t @ fit, o @ fit])
        return slopes


def _solve_screened(frames: _Frames, groups: Groups, lambdas: np.ndarray) -> np.ndarray:
    """Solve for the groups whose slope nears λ/2, and take in more until the others are provably zero."""
    weights = np.zeros(frames.xy.shape)
    taken = groups.norms(frames.xy.T).max(axis=0, initial=0.0) >= NEAR * lambdas / 2
    while True:
        rows = groups.spread(taken)
        statistics = frames.xx(rows), frames.xy[rows], frames.yy
        solution = solve_gram(*statistics, groups.sizes[taken], lambdas[taken], weights[rows])
        weights[rows] = solution.weights
        if taken.all():
            return weights
        # The optimum's residual is within √gap of this one, which bounds how far a slope can still move.
        slack = np.sqrt(solution.gap * groups.sums(frames.squares))
        reach = groups.norms(frames.slopes(weights).T).max(axis=0, initial=0.0) + slack
        if (taken | (reach <= lambdas / 2)).all():
            return weights
        taken |= reach >= NEAR * lambdas / 2
