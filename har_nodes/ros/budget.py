"""Keeps the process within `cpu_budget`: frames are skipped, and slow jobs are spaced out."""

import queue
import threading
import time
from collections.abc import Callable

_BURST_S = 0.5
_MAX_REST_S = 0.8
_JOB_SHARE = 0.3
_POLL_S = 0.1


class SlowJobs:
    """Does one job at a time, and rests after each so that they take at most a share of `cpu_budget`.

    A job's CPU is paid off evenly over the job and its rest, so that it holds up no frame.
    """

    def __init__(self, cpu_budget: Callable[[], float]) -> None:
        self._cpu_budget = cpu_budget
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._clock_id: int | None = None
        self._ended_cpu_s = 0.0
        self.idle = True

    @property
    def cores(self) -> float:
        """The part of the budget that the frames cannot have just now."""
        return 0.0 if self.idle else _JOB_SHARE * self._cpu_budget()

    def cpu_s(self) -> float:
        try:
            return self._ended_cpu_s if self._clock_id is None else time.clock_gettime(self._clock_id)
        except OSError:  # The thread has just ended.
            return self._ended_cpu_s

    def submit(self, job: Callable[[], None]) -> None:
        self.idle = False
        self._jobs.put(job)

    def work(self, stop: threading.Event) -> None:
        self._clock_id = time.pthread_getcpuclockid(threading.get_ident())
        while not stop.is_set():
            try:
                job = self._jobs.get(timeout=5 * _POLL_S)
            except queue.Empty:
                continue
            self.idle = False
            start_s, cpu_s = time.monotonic(), time.thread_time()
            job()
            self._ended_cpu_s = time.thread_time()
            cost_s = self._ended_cpu_s - cpu_s
            while not stop.is_set() and (left_s := start_s + cost_s / self.cores - time.monotonic()) > 0:
                stop.wait(min(left_s, _POLL_S))  # The budget may be raised meanwhile.
            self.idle = self._jobs.empty()


class Budget:
    """A token bucket of CPU time, over all of the process's threads but that of `jobs`."""

    def __init__(self, jobs: SlowJobs) -> None:
        self._jobs = jobs
        self._wall_s, self._cpu_s = time.monotonic(), time.process_time() - jobs.cpu_s()
        self._debt_s = 0.0

    def rest_s(self, cores: float) -> float:
        """Return how long to rest before the next frame. Never so long that the input seems lost."""
        cores = max(cores - self._jobs.cores, cores / 10)
        wall_s, cpu_s = time.monotonic(), time.process_time() - self._jobs.cpu_s()
        debt_s = self._debt_s + (cpu_s - self._cpu_s) - cores * (wall_s - self._wall_s)
        self._wall_s, self._cpu_s = wall_s, cpu_s
        self._debt_s = min(max(debt_s, -cores * _BURST_S), cores * _MAX_REST_S)
        return max(self._debt_s / cores, 0.0)
