"""The paper's Algorithm 1, on Gram statistics. It nears the optimum slowly and gives no exact zeros."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_factor, cho_solve

from har_nodes.solver.group_lasso import GroupLasso, Groups, Solution

# D divides by a group's norm, which tends to 0 for every group that is discarded.
MIN_NORM = 1e-30
# As a share of xx's diagonal: with λ = 0, Eq. (9) or (11) may invert a singular matrix.
MIN_RIDGE = 1e-10


def algorithm1(
    xx: np.ndarray,
    xy: np.ndarray,
    yy: ArrayLike,
    group_sizes: ArrayLike,
    group_lambdas: ArrayLike,
    joint_groups: int,
    tolerance: float = 1e-6,
    max_rounds: int = 1000,
) -> Solution:
    """Alternate Eq. (9) and (11) from random weights, until a round gains under `tolerance` of the objective.

    The first `joint_groups` groups are T's; the other arguments are as for `solve_gram`. Stopping certifies
    nothing: the solution's gap bounds how far from the optimum it is.
    """
    groups = Groups(group_sizes, len(xx))
    problem = GroupLasso.checked(xx, xy, yy, groups, group_lambdas)
    split = groups.sizes[:joint_groups].sum()
    pose, objects = slice(0, split), slice(split, len(xx))
    min_ridges = np.where(xx.diagonal() > 0, MIN_RIDGE * xx.diagonal(), 1.0)
    weights = np.random.default_rng(0).standard_normal(problem.yx.shape)
    objective, rounds, converged = np.inf, 0, False
    while not converged and rounds < max(max_rounds, 1):
        ridges = groups.spread(problem.lambdas / (2 * np.maximum(groups.norms(weights), MIN_NORM)))  # λD
        ridges = np.maximum(ridges, min_ridges)
        for own, other in (pose, objects), (objects, pose):
            targets = problem.yx[:, own] - weights[:, other] @ xx[other, own]
            for class_weights, ridge, target in zip(weights, ridges, targets, strict=True):
                if target.size:
                    class_weights[own] = cho_solve(cho_factor(xx[own, own] + np.diag(ridge[own])), target)
        slopes = problem.slopes(weights)
        before, objective = objective, float(problem.objectives(weights, slopes).sum())
        rounds, converged = rounds + 1, before - objective <= tolerance * objective
    gap = objective - float(problem.lower_bounds(weights, slopes).sum())
    return Solution(weights.T, objective, max(gap, 0.0), rounds)
