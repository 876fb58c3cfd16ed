"""Keeps the process within `cpu_budget`, by giving up first what helps the answer least.

With CPU to spare, every network runs at its own rate. Without, each is held to its share, and optical flow
fills in. When that is still too much, some frames get the last answer again or, if even that is dear, none.
"""

import math
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from har_nodes.fusion.stages.stage import BUDGET_SHARES

# Seconds of the budget: what may be saved up, what may be owed before frames are skipped, and at all.
_SAVED_S, _OWED_S, _MOST_OWED_S = 0.5, 1.0, 3.0
_MAX_REST_S = 0.8
_CAMERA_HZ, _REPEATS_SHARE = 30, 0.3
_POLL_S = 0.1
_MAX_JOBS_IN_A_ROW = 3
_ASKING_S = 2.0


class SlowJobs:
    """Does one job at a time, and rests after each so that they take at most the encoder's share.

    A job's CPU is paid off evenly over the job and its rest, so that it holds up no frame.
    """

    def __init__(self, cpu_budget: Callable[[], float]) -> None:
        self._cpu_budget = cpu_budget
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._clock_id: int | None = None
        self._ended_cpu_s = self._given_back_s = 0.0
        self._idle, self._declined, self._in_a_row, self._asked_s = True, False, 0, -math.inf

    @property
    def cores(self) -> float:
        """The part of the budget that the frames cannot have just now."""
        return 0.0 if self._idle else BUDGET_SHARES["encoder"] * self._cpu_budget()

    def is_free(self, urgent: bool) -> bool:
        """Others get the turns that urgent jobs, the looks at people, leave; and at least every fourth."""
        if urgent:
            self._asked_s, self._declined = time.monotonic(), self._idle
            return self._idle
        is_away = time.monotonic() - self._asked_s > _ASKING_S
        return self._idle and (self._declined or is_away or self._in_a_row >= _MAX_JOBS_IN_A_ROW)

    def cpu_s(self) -> float:
        """Return the CPU time that the jobs have paid for from their own share."""
        used_s = self._ended_cpu_s
        with suppress(OSError):  # The thread has just ended.
            used_s = used_s if self._clock_id is None else time.clock_gettime(self._clock_id)
        return used_s - self._given_back_s

    def submit(self, job: Callable[[], None], urgent: bool) -> None:
        self._idle = self._declined = False
        self._in_a_row = self._in_a_row + 1 if urgent else 0
        self._jobs.put(job)

    def work(self, stop: threading.Event) -> None:
        self._ended_cpu_s = self._given_back_s = 0.0
        self._clock_id = time.pthread_getcpuclockid(threading.get_ident())
        free_s = time.monotonic()
        while not stop.is_set():
            try:
                job = self._jobs.get(timeout=5 * _POLL_S)
            except queue.Empty:
                continue
            self._idle = False
            start_s, cpu_s = time.monotonic(), time.thread_time()
            job()
            self._ended_cpu_s = time.thread_time()
            cost_s = self._ended_cpu_s - cpu_s
            # A job comes only with a frame. What the frames had of its share meanwhile, they give back.
            lent_s = min(min(start_s - free_s, _MAX_REST_S) * self.cores, cost_s)
            self._given_back_s += lent_s
            cost_s -= lent_s
            while not stop.is_set() and (left_s := start_s + cost_s / self.cores - time.monotonic()) > 0:
                stop.wait(min(left_s, 10 * _POLL_S))  # The budget may be raised meanwhile.
            self._idle, free_s = self._jobs.empty(), time.monotonic()


class Budget:
    """A token bucket of CPU time, over all of the process's threads but that of `jobs`.

    The process may use `share` of `cpu_budget()`.
    """

    def __init__(self, jobs: SlowJobs, cpu_budget: Callable[[], float], share: float) -> None:
        self._jobs, self._cpu_budget, self._share = jobs, cpu_budget, share
        self._lock = threading.Lock()
        self._last_runs: dict[str, tuple[float, float, float]] = {}
        self._repeat_s: float | None = None
        self.restart()

    def restart(self) -> None:
        """Forget what loading and connecting took."""
        self._wall_s, self._cpu_s = time.monotonic(), time.process_time() - self._jobs.cpu_s()
        self._debt_s = 0.0

    def affords(self, task: str, used_s: float) -> bool:
        """Tell whether `task`, which has taken `used_s` of CPU in all, may run now."""
        now_s = time.monotonic()
        known_s, cost_s, ran_s = self._last_runs.setdefault(task, (used_s, 0.0, now_s))
        if used_s != known_s:
            cost_s, ran_s = used_s - known_s, self._wall_s
            self._last_runs[task] = used_s, cost_s, ran_s
        return self._debt_s <= 0 or (now_s - ran_s) * BUDGET_SHARES[task] * self._cpu_budget() >= cost_s

    @property
    def affords_repeats(self) -> bool:
        """Whether to receive the frames that come during a rest, and answer each as the last."""
        return (self._repeat_s or 0.0) * _CAMERA_HZ <= _REPEATS_SHARE * self._share * self._cpu_budget()

    def note_repeat(self, cost_s: float) -> None:
        self._repeat_s = min(cost_s, self._repeat_s or cost_s)

    def rest_s(self) -> float:
        """Return how long to rest after a frame. Never so long that the input seems lost."""
        cores = self._share * self._cpu_budget()
        left = max(cores - self._jobs.cores, cores / 10)
        with self._lock:  # Each camera has a thread.
            wall_s, cpu_s = time.monotonic(), time.process_time() - self._jobs.cpu_s()
            debt_s = self._debt_s + (cpu_s - self._cpu_s) - left * (wall_s - self._wall_s)
            self._wall_s, self._cpu_s = wall_s, cpu_s
            self._debt_s = min(max(debt_s, -cores * _SAVED_S), cores * _MOST_OWED_S)
        return min(max(self._debt_s - cores * _OWED_S, 0.0) / left, _MAX_REST_S)
