"""What is wrong with a node, told once in the log and for as long as it lasts in /diagnostics."""

import math
import time
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

_LOG_AGAIN_S = 5.0
_PASSING_S = 5.0


class Health:
    """Problems by subject. Any thread may report."""

    def __init__(
        self,
        log: Callable[[str], object] = lambda line: None,
        tell: Callable[[str], object] = lambda line: None,
    ) -> None:
        """`log` takes warnings, and `tell` good news."""
        self.tell = tell
        self.facts: dict[str, str] = {}
        self._log = log
        self._problems: dict[str, tuple[bytes, str, float]] = {}
        self._logged: dict[str, tuple[str, float]] = {}

    def report(
        self, subject: str, problem: str, severe: bool = False, lasts_s: float = math.inf, brief: str = ""
    ) -> None:
        """Set the subject's problem; an empty one clears it. `brief` takes its place in the log."""
        now_s = time.monotonic()
        if subject in self._logged and self._problems.get(subject, (b"", "", 0.0))[2] < now_s:
            self._logged[subject] = ("", self._logged[subject][1])  # It was over, so it is news again.
        if not problem:
            self._problems.pop(subject, None)
            return
        level = DiagnosticStatus.ERROR if severe else DiagnosticStatus.WARN
        self._problems[subject] = (level, problem, now_s + lasts_s)
        logged, logged_s = self._logged.get(subject, ("", -math.inf))
        if problem != logged and now_s - logged_s > _LOG_AGAIN_S:
            self._logged[subject] = (problem, now_s)
            for line in (brief or problem).splitlines():
                self._log(line)

    def refuse(self, topic: str, error: Exception) -> None:
        """Report one bad message."""
        self.report(f"refused on {topic}", f"{topic}: {error}", lasts_s=_PASSING_S)

    def problems(self) -> dict[str, str]:
        now_s = time.monotonic()
        return {
            subject: text for subject, (_, text, until_s) in dict(self._problems).items() if until_s > now_s
        }

    def status(self, name: str) -> DiagnosticStatus:
        levels, problems = dict(self._problems), self.problems()
        return DiagnosticStatus(
            level=max(
                (levels[subject][0] for subject in problems.keys() & levels), default=DiagnosticStatus.OK
            ),
            name=name,
            message="\n".join(problems.values()) or "OK",
            hardware_id="har_nodes",
            values=[KeyValue(key=key, value=value) for key, value in {**self.facts, **problems}.items()],
        )
