"""Eq. (5) with every λ above 0, by ADMM: all classes at once, on one Cholesky factor, accelerated."""

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from har_nodes.errors import HarError
from har_nodes.solver.group_lasso import TINY, GroupLasso, Groups, Solution

RELAXATION = 1.8
ROUNDS_PER_CHECK = 5
MAX_ROUNDS = 3000
# The rounds at which ρ is balanced anew, and a multiplier for it. A run that gets to round 320 is creeping
# between groups that nearly tie, and a smaller ρ takes longer strides.
BALANCING = dict.fromkeys([10, 20, 40, 80], 1.0) | {
    rounds: 30.0 ** -(turn % 3) for turn, rounds in enumerate(range(160, MAX_ROUNDS, 160))
}
# Shares of ‖y‖². An objective is ‖y‖² less nearly as much, so the first gap cannot be told from rounding.
# The second is accepted in the end, since rounding in xx can hold the gap of a tiny λ above the first.
ROUNDING = 1e-11
LAST_GAP = 1e-6

# The shift ρ.
# A new factor costs as much as some ten rounds, which a ρ within this ratio of the best does not lose.
MAX_DRIFT = 3.0
# How far a group's ρ may lie from that of all groups together.
MAX_SPREAD = 1e4
# As shares of xx's diagonal. Less is lost in its rounding; more keeps an unused group from coming back.
MIN_RHO, MAX_RHO = 1e-13, 3.0
PROBES = 8

# Anderson acceleration.
MEMORY = 8
DAMPING = 1e-8
# While the iteration drifts, its residual stands still, and rounding must not count as growth.
MAX_GROWTH = 1.001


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


class Anderson:
    """Jumps to the mix of the last few steps whose residual is smallest."""

    def __init__(self, problems: int, length: int) -> None:
        self._point_changes = np.zeros((problems, MEMORY, length))
        self._residual_changes = np.zeros((problems, MEMORY, length))
        self._point = np.zeros((problems, length))
        self._residual = np.zeros((problems, length))
        self._error = np.full(problems, np.inf)
        self._steps = 0

    def update(self, point: np.ndarray, residual: np.ndarray) -> np.ndarray:
        """Given where a plain step leads and the residual that it started from, return where to go."""
        error = np.square(residual).sum(axis=1)
        changes = self._residual_changes
        if self._steps:
            self._point_changes[:, self._steps % MEMORY] = point - self._point
            changes[:, self._steps % MEMORY] = residual - self._residual
        self._steps += 1

        # A plain step never raises the residual, so undoing a jump that did keeps the iteration convergent.
        undo = error > MAX_GROWTH * self._error
        changes[undo] = self._point_changes[undo] = 0.0
        self._point = np.where(undo[:, None], self._point, point)
        self._residual = np.where(undo[:, None], self._residual, residual)
        self._error = np.where(undo, np.inf, error)

        products = changes @ changes.transpose(0, 2, 1)
        damping = DAMPING * (np.trace(products, axis1=1, axis2=2) + error) + TINY
        mix = np.linalg.solve(
            products + damping[:, None, None] * np.eye(MEMORY), changes @ residual[..., None]
        )
        return self._point - (mix.transpose(0, 2, 1) @ self._point_changes)[:, 0]


def admm(
    problem: GroupLasso, factor: ShiftedFactor, start: np.ndarray, tolerance: float, yy: np.ndarray
) -> Solution:
    """Run until each class's gap is at most `tolerance` of its objective. `yy` is ‖y‖², for rounding."""
    weights, gaps = np.zeros(start.shape), np.zeros(len(start))
    pending = (problem.groups.norms(problem.yx) > problem.lambdas / 2).any(axis=1)
    if not pending.any():
        return Solution(weights.T, float(problem.yy.sum()), 0.0, 0)

    run = _Run(problem, factor, start)
    for rounds in range(ROUNDS_PER_CHECK, MAX_ROUNDS + 1, ROUNDS_PER_CHECK):
        for _ in range(ROUNDS_PER_CHECK):
            run.step()
        weights[pending] = run.weights()[pending]
        objectives = problem.objectives(weights, problem.slopes(weights))
        gaps[pending] = np.maximum(objectives - run.lower_bounds(), 0.0)[pending]
        floor = LAST_GAP if rounds == MAX_ROUNDS else ROUNDING
        pending &= ~(gaps <= tolerance * objectives + floor * yy)
        if not pending.any():
            return Solution(weights.T, float(objectives.sum()), float(gaps.sum()), rounds)
        if rounds in BALANCING:
            run.balance(pending, BALANCING[rounds])
    raise HarError(
        f"no certified optimum in {MAX_ROUNDS} rounds (gap {gaps.sum():.3g} at objective "
        f"{objectives.sum():.3g}): raise λ, or bring the features to like scales"
    )


class _Run:
    def __init__(self, problem: GroupLasso, factor: ShiftedFactor, start: np.ndarray) -> None:
        self._problem, self._factor = problem, factor
        slopes = problem.slopes(start)
        self._z = self._x = start
        self._duals = slopes - problem.groups.shrink(slopes, problem.lambdas / 2)
        if start.any():
            factor.follow(factor.balanced_rho(start, self._duals))
        else:
            factor.guess(problem)
        self._restart()

    def _restart(self) -> None:
        self._rho = self._problem.groups.spread(self._factor.rho)
        self._state = self._z + self._duals / self._rho
        self._anderson = Anderson(*self._z.shape)

    def step(self) -> None:
        self._z = self._problem.groups.shrink(self._state, self._problem.lambdas / 2 / self._factor.rho)
        self._duals = self._rho * (self._state - self._z)
        self._x = self._factor.solve(self._problem.yx + self._rho * self._z - self._duals)
        change = self._x - self._z
        self._state = self._anderson.update(self._state + RELAXATION * change, change * np.sqrt(self._rho))

    def weights(self) -> np.ndarray:
        """Return x, which fits better, with the exact zeros of z."""
        return np.where(self._z == 0, 0.0, self._x)

    def lower_bounds(self) -> np.ndarray:
        """Bound from x: its own equation gives its slopes, and they settle much sooner than z's."""
        return self._problem.lower_bounds(self._x, self._duals + self._rho * (self._x - self._z))

    def balance(self, classes: np.ndarray, multiplier: float) -> None:
        if self._factor.follow(
            multiplier * self._factor.balanced_rho(self._z[classes], self._duals[classes])
        ):
            self._restart()
