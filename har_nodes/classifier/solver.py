"""Eq. (5) to a certified optimum with exact zeros."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from har_nodes.classifier.gram import Gram


@dataclass(frozen=True)
class Solution:
    weights: np.ndarray
    objective: float
    gap: float
    rounds: int


class Solver:
    def __init__(self, xx: np.ndarray, group_sizes: ArrayLike) -> None:
        self.xx, self.sizes = xx, np.asarray(group_sizes, int)
        values, self.vectors = np.linalg.eigh(xx)
        self.values = np.maximum(values, 0)

    def solve(
        self,
        xy: np.ndarray,
        yy: ArrayLike,
        group_lambdas: ArrayLike,
        start: np.ndarray | None = None,
        tolerance: float = 1e-4,
    ) -> Solution:
        lambdas = np.maximum(np.broadcast_to(group_lambdas, len(self.sizes)), 1e-6)[:, None]
        starts, total = np.cumsum(self.sizes) - self.sizes, float(np.sum(yy))

        def norms(matrix: np.ndarray) -> np.ndarray:
            return np.sqrt(np.add.reduceat(matrix**2, starts)) + 1e-300

        z = np.zeros_like(xy) if start is None else start
        u, rho = np.zeros_like(xy), np.full(xy.shape[1], 10 * lambdas.mean())
        for rounds in range(1, 2001):
            x = self.vectors @ (self.vectors.T @ (xy + rho * (z - u)) / (self.values[:, None] + rho))
            slope = rho * (x - z + u)
            v = 1.7 * x - 0.7 * z + u
            z = v * np.repeat(1 - lambdas / np.maximum(2 * rho * norms(v), lambdas), self.sizes, axis=0)
            u = v - z
            if rounds % 10 == 0:
                objective = total + (z * (self.xx @ z - 2 * xy)).sum() + (lambdas * norms(z)).sum()
                scale = 1 / max(1, (2 * norms(slope) / lambdas).max())
                fit = total - (x * xy).sum()
                gap = objective - 2 * scale * fit + scale**2 * (fit - (x * slope).sum())
                if gap <= tolerance * objective:
                    break
                wanted = np.linalg.norm(rho * u, axis=0) / (np.linalg.norm(z, axis=0) + 1e-12)
                wanted = np.clip(wanted, rho / 3, rho * 3)
                if rounds <= 100:
                    u, rho = u * rho / wanted, wanted
        return Solution(z, float(objective), float(gap), rounds)


def solve_gram(
    xx: np.ndarray,
    xy: np.ndarray,
    yy: ArrayLike,
    group_sizes: ArrayLike,
    group_lambdas: ArrayLike,
    start: np.ndarray | None = None,
    tolerance: float = 1e-4,
) -> Solution:
    return Solver(xx, group_sizes).solve(xy, yy, group_lambdas, start, tolerance)


def solve(T, O, Y, joint_sizes, attribute_sizes, lambda1, lambda2):  # type: ignore[no-untyped-def]
    gram = Gram.of(np.vstack([T, O]).T, Y)
    lambdas = [lambda1] * len(joint_sizes) + [lambda2] * len(attribute_sizes)
    weights = solve_gram(gram.xx, gram.xy, gram.yy, [*joint_sizes, *attribute_sizes], lambdas).weights
    return weights[: len(T)], weights[len(T) :]
