"""Eq. (5) on Gram statistics: its groups, its objective, and the duality gap that certifies an optimum.

Each class is a problem of its own, ‖Xw − y‖² + Σ λ_g ‖w_g‖, so arrays here hold one class a row.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from har_nodes.errors import HarError

TINY = 1e-150


@dataclass(frozen=True, eq=False)
class Solution:
    weights: np.ndarray  # (d, C): W over U.
    objective: float
    gap: float  # The objective is at most this far above the optimum.
    rounds: int


class Groups:
    """G runs of consecutive features along the last axis of an array."""

    def __init__(self, sizes: ArrayLike, features: int) -> None:
        given = np.asarray(sizes)
        self.sizes = given.astype(int)
        if given.ndim != 1 or (self.sizes != given).any() or (self.sizes < 1).any():
            raise HarError("group sizes must be a list of whole numbers, each 1 or more")
        if self.sizes.sum() != features:
            raise HarError(f"the group sizes add up to {self.sizes.sum()}, but there are {features} features")
        self._starts = np.cumsum(self.sizes) - self.sizes

    def sums(self, values: np.ndarray) -> np.ndarray:
        """(…, d) to (…, G)."""
        return np.add.reduceat(values, self._starts, axis=-1)

    def norms(self, values: np.ndarray) -> np.ndarray:
        """(…, d) to (…, G)."""
        return np.sqrt(self.sums(values * values))

    def spread(self, values: np.ndarray) -> np.ndarray:
        """(…, G) to (…, d)."""
        return np.repeat(values, self.sizes, axis=-1)

    def shrink(self, values: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """Shorten each group by its amount, to exact zeros if it is no longer than that."""
        return values * self.spread(1.0 - amounts / np.maximum(self.norms(values), amounts))


def checked_lambdas(given: ArrayLike, groups: Groups) -> np.ndarray:
    """Return one λ for each group."""
    lambdas = np.asarray(given, float)
    if lambdas.shape not in ((), groups.sizes.shape):
        raise HarError(f"expected one λ, or one for each of {len(groups.sizes)} groups")
    if not (np.isfinite(lambdas) & (lambdas >= 0)).all():
        raise HarError("λ must be a finite number, 0 or more")
    return np.broadcast_to(lambdas, groups.sizes.shape)


@dataclass(frozen=True, eq=False)
class GroupLasso:
    xx: np.ndarray  # (d, d)
    yx: np.ndarray  # (C, d)
    yy: np.ndarray  # (C,)
    groups: Groups
    lambdas: np.ndarray  # (G,)

    @classmethod
    def checked(
        cls, xx: np.ndarray, xy: np.ndarray, yy: ArrayLike, groups: Groups, group_lambdas: ArrayLike
    ) -> GroupLasso:
        yy, lambdas = np.asarray(yy, float), checked_lambdas(group_lambdas, groups)
        if xx.shape != (len(xy), len(xy)) or xy.shape[1:] != yy.shape:
            raise HarError(f"expected shapes (d, d), (d, C) and (C,), got {xx.shape}, {xy.shape}, {yy.shape}")
        if not all(np.isfinite(sums).all() for sums in (xx, xy, yy)):
            raise HarError("the training statistics hold NaN or infinity")
        return cls(xx, np.ascontiguousarray(xy.T, float), yy, groups, lambdas)

    def slopes(self, weights: np.ndarray) -> np.ndarray:
        """Xᵀ(y − Xw), (C, d): at the optimum, λ/2 long in a group that is used and no longer in any other."""
        return self.yx - weights @ self.xx

    def objectives(self, weights: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """Eq. (5) for each class, (C,)."""
        losses = self.yy - (weights * (self.yx + slopes)).sum(axis=1)
        return losses + self.groups.norms(weights) @ self.lambdas

    def lower_bounds(self, weights: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """What no objective can undercut, (C,).

        This is the dual, 2θᵀy − θᵀθ, at the best multiple θ of y − Xw that keeps every ‖Xᵀθ‖_g within λ/2.
        """
        along_y = self.yy - (weights * self.yx).sum(axis=1)
        losses = np.maximum(along_y - (weights * slopes).sum(axis=1), TINY)
        limits = (self.lambdas / 2 / (self.groups.norms(slopes) + TINY)).min(axis=1, initial=np.inf)
        multiples = np.clip(along_y / losses, 0.0, limits)
        return multiples * (2 * along_y - multiples * losses)
