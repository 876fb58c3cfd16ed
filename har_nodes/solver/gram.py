"""All that Eq. (5) needs from the training frames, in memory that does not grow with their number."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from har_nodes.errors import HarError

CHUNK_ROWS = 4096
# A variance this small beside the mean square is what rounding leaves of a constant feature.
CONSTANT_VARIANCE = 1e-12


def require_finite(*tables: np.ndarray) -> None:
    """Refuse tables, one frame a row, that hold NaN or infinity, and name the first such frame."""
    squares = sum(np.einsum("ij,ij->i", table, table, dtype=float) for table in tables)
    broken = np.flatnonzero(~np.isfinite(squares))
    if broken.size:
        raise HarError(f"frame {broken[0]} holds NaN or infinity: drop it, or fill in what is missing")


@dataclass(eq=False)
class Gram:
    """Weighted sums over frames, each a row x of d features and a row y of C targets.

    Statistics of separate recordings add (`+`, `+=`), a fold subtracts, and `*` weights them all.
    """

    xx: np.ndarray  # (d, d)
    xy: np.ndarray  # (d, C)
    yy: np.ndarray  # (C,), the diagonal: the classes are separate problems.
    x_sum: np.ndarray  # (d,)
    y_sum: np.ndarray  # (C,)
    weight: float

    @classmethod
    def zeros(cls, features: int, classes: int) -> Gram:
        xx, xy = np.zeros((features, features)), np.zeros((features, classes))
        return cls(xx, xy, np.zeros(classes), np.zeros(features), np.zeros(classes), 0.0)

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray, weights: np.ndarray | float = 1.0) -> Gram:
        gram = cls.zeros(x.shape[-1], y.shape[-1])
        gram.add(x, y, weights)
        return gram

    def add(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray | float = 1.0) -> None:
        """Count N more frames: x (N, d), y (N, C), weights (N,) or one for all. A refusal changes nothing."""
        features, classes = self.xy.shape
        if x.shape != (len(x), features) or y.shape != (len(x), classes):
            raise HarError(
                f"expected one row of {features} features and one of {classes} targets for each frame, "
                f"got shapes {x.shape} and {y.shape}"
            )
        weights = np.broadcast_to(np.asarray(weights, float), len(x))
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise HarError("the weights of frames must be finite and not negative")
        require_finite(x, y)
        for first in range(0, len(x), CHUNK_ROWS):
            rows = slice(first, first + CHUNK_ROWS)
            self._add_chunk(np.asarray(x[rows], float), np.asarray(y[rows], float), np.sqrt(weights[rows]))

    def _add_chunk(self, x: np.ndarray, y: np.ndarray, roots: np.ndarray) -> None:
        # With the weight split over both factors, NumPy sees a symmetric product and does half the work.
        if (roots != 1).any():
            x, y = x * roots[:, None], y * roots[:, None]
        self.xx += x.T @ x
        self.xy += x.T @ y
        self.yy += np.square(y).sum(axis=0)
        self.x_sum += roots @ x
        self.y_sum += roots @ y
        self.weight += float(roots @ roots)

    def __add__(self, other: Gram) -> Gram:
        return Gram(*(mine + theirs for mine, theirs in zip(self._sums, other._sums, strict=True)))

    def __sub__(self, other: Gram) -> Gram:
        return Gram(*(mine - theirs for mine, theirs in zip(self._sums, other._sums, strict=True)))

    def __mul__(self, factor: float) -> Gram:
        return Gram(*(total * factor for total in self._sums))

    @property
    def _sums(self) -> tuple:
        return self.xx, self.xy, self.yy, self.x_sum, self.y_sum, self.weight

    @property
    def x_mean(self) -> np.ndarray:
        return self.x_sum / self.weight

    @property
    def y_mean(self) -> np.ndarray:
        return self.y_sum / self.weight

    def centered(self) -> Gram:
        """Return the statistics of x - x_mean and y - y_mean, a constant feature's as exact zeros.

        Solving on these fits an unpenalized intercept, y_mean - x_mean @ weights.
        """
        if self.weight <= 0:
            raise HarError("there are no frames to train on")
        xx = self.xx - np.outer(self.x_sum, self.x_mean)
        xy = self.xy - np.outer(self.x_sum, self.y_mean)
        constant = xx.diagonal() <= CONSTANT_VARIANCE * self.xx.diagonal()
        xx[constant] = xx[:, constant] = xy[constant] = 0.0
        yy = np.maximum(self.yy - self.y_sum * self.y_mean, 0.0)
        return Gram(xx, xy, yy, np.zeros_like(self.x_sum), np.zeros_like(self.y_sum), self.weight)

    def scaled(self, factors: np.ndarray) -> Gram:
        """Return the statistics of x * factors."""
        xx = self.xx * factors
        xx *= factors[:, None]
        xy, x_sum = self.xy * factors[:, None], self.x_sum * factors
        return Gram(xx, xy, self.yy.copy(), x_sum, self.y_sum.copy(), self.weight)
