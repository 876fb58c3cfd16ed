"""Eq. (5) with every λ above 0, by ADMM: all classes at once, on one Cholesky factor.

A round takes x = argmin ‖Xx − y‖² + ‖x − z + u‖²_ρ and then shrinks x + u to z. The state is z + u alone,
and the duals are ρu. Arrays hold one class a row.
"""

import numpy as np

from har_nodes.classifier.anderson import Anderson
from har_nodes.classifier.group_lasso import GroupLasso, Solution
from har_nodes.classifier.shifted_factor import ShiftedFactor
from har_nodes.errors import HarError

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
