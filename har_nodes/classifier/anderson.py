"""Anderson acceleration of a fixed-point iteration, for many problems at once, one a row."""

import numpy as np

from har_nodes.classifier.group_lasso import TINY

MEMORY = 8
DAMPING = 1e-8
# While the iteration drifts, its residual stands still, and rounding must not count as growth.
MAX_GROWTH = 1.001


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
