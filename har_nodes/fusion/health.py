"""What is wrong with a stage, told once in the log and for as long as it lasts in /diagnostics."""

import math
import time
from collections.abc import Callable
from functools import lru_cache

_LOG_AGAIN_S = 5.0
_PASSING_S = 5.0
_REMEMBERED_LINES = 1024


class Health:
    """Problems by subject. Any thread may report."""

    def __init__(
        self,
        log: Callable[[str], object] = lambda line: None,
        tell: Callable[[str], object] = lambda line: None,
        log_again_s: float = _LOG_AGAIN_S,
    ) -> None:
        """`log` takes warnings, and `tell` good news."""
        self.tell = tell
        self.facts: dict[str, str] = {}
        self._log, self._log_again_s = log, log_again_s
        self._problems: dict[str, tuple[bool, str, float]] = {}
        self._logged: dict[str, tuple[str, float]] = {}

    @classmethod
    def offline(cls, log: Callable[[str], object]) -> "Health":
        """For a replay, in which the wall clock means nothing: each line is logged once."""
        return cls(lru_cache(_REMEMBERED_LINES)(log), log_again_s=0.0)

    def report(
        self, subject: str, problem: str, severe: bool = False, lasts_s: float = math.inf, brief: str = ""
    ) -> None:
        """Set the subject's problem; an empty one clears it. `brief` takes its place in the log."""
        now_s = time.monotonic()
        if subject in self._logged and self._problems.get(subject, (False, "", 0.0))[2] < now_s:
            self._logged[subject] = ("", self._logged[subject][1])  # It was over, so it is news again.
        if not problem:
            self._problems.pop(subject, None)
            return
        self._problems[subject] = (severe, problem, now_s + lasts_s)
        logged, logged_s = self._logged.get(subject, ("", -math.inf))
        if problem != logged and now_s - logged_s >= self._log_again_s:
            self._logged[subject] = (problem, now_s)
            for line in (brief or problem).splitlines():
                self._log(line)

    def refuse(self, topic: str, error: Exception) -> None:
        """Report one bad message."""
        self.report(f"refused on {topic}", f"{topic}: {error}", lasts_s=_PASSING_S)

    def problems(self, severe_only: bool = False) -> dict[str, str]:
        now_s = time.monotonic()
        return {
            subject: text
            for subject, (severe, text, until_s) in dict(self._problems).items()
            if until_s > now_s and (severe or not severe_only)
        }
