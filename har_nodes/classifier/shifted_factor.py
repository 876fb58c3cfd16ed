"""The Cholesky factor of xx + ρ that ADMM solves with, and the choice of ρ: one for each group."""

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from har_nodes.classifier.group_lasso import TINY, GroupLasso, Groups
from har_nodes.errors import HarError

# A new factor costs as much as some ten rounds, which a ρ within this ratio of the best does not lose.
MAX_DRIFT = 3.0
# How far a group's ρ may lie from that of all groups together.
MAX_SPREAD = 1e4
# As shares of xx's diagonal. Less is lost in its rounding; more keeps an unused group from coming back.
MIN_RHO, MAX_RHO = 1e-13, 3.0
PROBES = 8


class ShiftedFactor:
    """Kept across problems that share xx and groups, for as long as its ρ suits them."""

    def __init__(self, xx: np.ndarray, groups: Groups, full_diagonal: np.ndarray) -> None:
        """xx is rounded in proportion to `full_diagonal`, its diagonal before any elimination."""
        self._xx, self._groups = xx, groups
        means = groups.sums(np.array([xx.diagonal(), full_diagonal])) / groups.sizes
        self._scales, self._full_scales = np.where(means > 0, means, 1.0)
        self._min_rho = MIN_RHO
        self._factor = (np.zeros((0, 0)), True)
        self.rho = np.zeros(0)

    def solve(self, targets: np.ndarray) -> np.ndarray:
        """Return targets (C, d) times the inverse of xx + ρ."""
        return cho_solve(self._factor, targets.T, check_finite=False).T

    def guess(self, problem: GroupLasso) -> None:
        """With no weights to balance yet, factor for groups that each explain about a hundredth of ‖y‖²."""
        rho = 5 * problem.lambdas * np.sqrt(self._scales / problem.yy.mean())
        self.follow(rho)
        self.follow(self._stiffened(rho))

    def balanced_rho(self, weights: np.ndarray, duals: np.ndarray) -> np.ndarray:
        """Return each group's ratio of dual to weight: with it, ADMM moves both equally fast."""
        weight_squares = self._groups.sums(weights * weights).sum(axis=0) + TINY
        dual_squares = self._groups.sums(duals * duals).sum(axis=0)
        overall = self._scales * np.sqrt(
            (dual_squares / self._scales).sum() / (weight_squares @ self._scales)
        )
        rho = np.clip(np.sqrt(dual_squares / weight_squares), overall / MAX_SPREAD, overall * MAX_SPREAD)
        return self._stiffened(rho) if self.rho.size else rho

    def _stiffened(self, rho: np.ndarray) -> np.ndarray:
        """Where the loss curves more than ρ in every direction, return the geometric mean of the two.

        A few random solves tell each group's least curvature, since the inverse magnifies that most.
        """
        probes = np.random.default_rng(0).standard_normal((PROBES, len(self._xx)))
        before, after = (
            self._groups.sums(np.square(rows)).sum(axis=0) for rows in (probes, self.solve(probes))
        )
        return np.sqrt(rho * np.maximum(np.sqrt(before / after) - self.rho, rho))

    def follow(self, wanted: np.ndarray) -> bool:
        """Factor anew for the wanted ρ, unless the present one is near enough. Return whether ρ changed."""
        if self.rho.size:
            drifts = np.log(self._bounded(wanted) / self.rho)
            if np.average(drifts**2, weights=self._groups.sizes) <= np.log(MAX_DRIFT) ** 2:
                return False
        while self._min_rho < MAX_RHO:
            rho, shifted = self._bounded(wanted), self._xx.copy()
            shifted.flat[:: len(shifted) + 1] += self._groups.spread(rho)
            try:
                self._factor = cho_factor(shifted.T, lower=True, overwrite_a=True, check_finite=False)
            except LinAlgError:
                # Centering and subtracting folds leave a singular xx a little short of semidefinite.
                self._min_rho = 30 * max(self._min_rho, (rho / self._full_scales).min())
            else:
                self.rho = rho
                return True
        raise HarError("these are not the statistics of any frames: xx is not positive semidefinite")

    def _bounded(self, rho: np.ndarray) -> np.ndarray:
        return np.maximum(np.minimum(rho, MAX_RHO * self._scales), self._min_rho * self._full_scales)
