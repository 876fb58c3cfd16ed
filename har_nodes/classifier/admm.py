"""Eq. (5) with every λ above 0, by ADMM: all classes at once, on one Cholesky factor.

A round takes x = argmin ‖Xx − y‖² + ‖x − z + u‖²_ρ and then shrinks x + u to z. The state is z + u alone.
"""

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from har_nodes.classifier.anderson import Anderson
from har_nodes.classifier.group_lasso import TINY, GroupLasso, Groups, Solution
from har_nodes.errors import HarError

RELAXATION = 1.8
ROUNDS_PER_CHECK = 5
MAX_ROUNDS = 5000
# A new factor costs as much as some fifteen rounds, which a ρ within this ratio of the best does not lose.
RHO_DRIFT = 3.0
# Below this share of xx's diagonal, ρ is lost in its rounding.
MIN_RHO = 1e-11


class Admm:
    """Solves problems that share xx and groups, and keeps the factor of xx + ρ for as long as ρ suits."""

    def __init__(self, xx: np.ndarray, groups: Groups) -> None:
        self._xx, self._groups = xx, groups
        scales = groups.sums(xx.diagonal()) / groups.sizes
        self._scales = np.where(scales > 0, scales, 1.0)
        self._min_rho = MIN_RHO * self._scales
        self._rho = np.zeros(0)
        self._factor = (np.zeros((0, 0)), True)

    def solve(self, problem: GroupLasso, start: np.ndarray, tolerance: float, noise: np.ndarray) -> Solution:
        """Run from `start` (C, d) until each class's gap is within tolerance · its objective + its noise."""
        groups, limits = self._groups, problem.lambdas / 2
        all_zero = (groups.norms(problem.yx) <= limits).all(axis=1)
        z = np.where(all_zero[:, None], 0.0, start)
        slopes = problem.slopes(z)
        if all_zero.all():
            return Solution(z.T, float(problem.yy.sum()), 0.0, 0)
        duals = slopes - groups.shrink(slopes, limits)
        self._set_rho(self._balanced_rho(z, duals) if z.any() else self._first_rho(problem))
        rho, anderson = groups.spread(self._rho), Anderson(*z.shape)
        state, next_balance = z + duals / rho, 2 * ROUNDS_PER_CHECK

        for rounds in range(1, MAX_ROUNDS + 1):
            z = groups.shrink(state, limits / self._rho)
            z[all_zero] = 0.0
            duals = rho * (state - z)
            x = cho_solve(self._factor, (problem.yx + rho * z - duals).T, check_finite=False).T
            if rounds % ROUNDS_PER_CHECK == 0:
                objectives = problem.objectives(z, problem.slopes(z))
                # x's own equation gives its slopes, and they near the limits much sooner than z's do.
                gaps = objectives - problem.lower_bounds(x, duals + rho * (x - z))
                gaps[all_zero] = 0.0
                if (gaps <= tolerance * objectives + noise).all():
                    return Solution(z.T, float(objectives.sum()), max(float(gaps.sum()), 0.0), rounds)
            if rounds == next_balance:
                next_balance *= 2
                if self._set_rho(self._balanced_rho(z, duals)):
                    rho, anderson = groups.spread(self._rho), Anderson(*z.shape)
                    state = z + duals / rho
                    continue
            state = anderson.update(state + RELAXATION * (x - z), (x - z) * np.sqrt(rho))
        raise HarError(
            f"no certified optimum in {MAX_ROUNDS} rounds (gap {gaps.sum():.3g} at objective "
            f"{objectives.sum():.3g}): raise λ, or bring the features to like scales"
        )

    def _first_rho(self, problem: GroupLasso) -> np.ndarray:
        """Guess the balance from groups that each explain about a hundredth of y."""
        return 5 * problem.lambdas * np.sqrt(self._scales / problem.yy.mean())

    def _balanced_rho(self, weights: np.ndarray, duals: np.ndarray) -> np.ndarray:
        """Return each group's ratio of dual to weight, held near the ratio over all groups."""
        weight_squares = self._groups.sums(weights * weights).sum(axis=0) + TINY
        dual_squares = self._groups.sums(duals * duals).sum(axis=0)
        overall = self._scales * np.sqrt(
            (dual_squares @ (1 / self._scales)) / (weight_squares @ self._scales)
        )
        return np.clip(np.sqrt(dual_squares / weight_squares), overall / 10, overall * 10)

    def _set_rho(self, wanted: np.ndarray) -> bool:
        """Factor xx + ρ anew, unless the present ρ is near enough. Return whether it changed."""
        wanted = np.maximum(np.minimum(wanted, 3 * self._scales), self._min_rho)
        if self._rho.size:
            drift = np.sqrt(np.average(np.log(wanted / self._rho) ** 2, weights=self._groups.sizes))
            if drift <= np.log(RHO_DRIFT):
                return False
        shifted = self._xx.copy()
        shifted.flat[:: len(shifted) + 1] += self._groups.spread(wanted)
        try:
            self._factor = cho_factor(shifted.T, lower=True, overwrite_a=True, check_finite=False)
        except LinAlgError:
            # Centering and subtracting folds leave a singular xx a little short of semidefinite.
            self._min_rho = 30 * np.maximum(self._min_rho, self._scales * (wanted / self._scales).min())
            return self._set_rho(wanted)
        self._rho = wanted
        return True
