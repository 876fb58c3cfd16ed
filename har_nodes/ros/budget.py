"""Keeps the process within `cpu_budget`."""

import time

_BURST_S = 0.5
_MAX_REST_S = 0.8


class Budget:
    """A token bucket of CPU time, over all of the process's threads."""

    def __init__(self) -> None:
        self._wall_s, self._cpu_s = time.monotonic(), time.process_time()
        self._debt_s = 0.0

    def rest_s(self, cores: float) -> float:
        """Return how long to rest before the next frame. Never so long that the input seems lost."""
        wall_s, cpu_s = time.monotonic(), time.process_time()
        debt_s = self._debt_s + (cpu_s - self._cpu_s) - cores * (wall_s - self._wall_s)
        self._wall_s, self._cpu_s = wall_s, cpu_s
        self._debt_s = min(max(debt_s, -cores * _BURST_S), cores * _MAX_REST_S)
        return max(self._debt_s / cores, 0.0)
