"""Stamps that say nothing, repaired from when their messages arrived."""

from dataclasses import replace
from typing import Any

SMALLEST_STEP_NS = 1_000_000
DEAD_AFTER_NS = 1_000_000_000


class StampClock:
    """Follows one stream. Good stamps pass unchanged, and so do jumps back, which mean a new start."""

    def __init__(self) -> None:
        self._result_ns: int | None = None
        self._stamp_ns = 0
        self._arrival_ns = 0

    def update(self, stamp_ns: int, arrival_ns: int) -> int:
        """Return the stamp; for one that is zero or repeated, the last result plus the time since."""
        step_ns, elapsed_ns = stamp_ns - self._stamp_ns, arrival_ns - self._arrival_ns
        if self._result_ns is None:
            self._result_ns = stamp_ns
        elif stamp_ns == 0 or step_ns == 0:
            self._result_ns += max(elapsed_ns, SMALLEST_STEP_NS)
        elif step_ns > 0 and stamp_ns <= self._result_ns:
            # Repairs ran ahead of the stamps. Half steps let them catch up without a jump back.
            self._result_ns += max(step_ns // 2, 1)
        else:
            self._result_ns = stamp_ns
        self._stamp_ns, self._arrival_ns = stamp_ns or self._stamp_ns, arrival_ns
        return self._result_ns


class LiveClock(StampClock):
    """Stamps that stay dead give way to the time of arrival, on which nodes that started apart agree."""

    def update(self, stamp_ns: int, arrival_ns: int) -> int:
        alive = stamp_ns not in (0, self._stamp_ns)
        result_ns = super().update(stamp_ns, arrival_ns)
        if result_ns - self._stamp_ns > DEAD_AFTER_NS:
            result_ns = self._result_ns = stamp_ns if alive else arrival_ns
        return result_ns


def restamped(record: Any, clock: StampClock, arrival_ns: int) -> Any:
    """Return `record` with its stamp repaired, if it needs that."""
    stamp_ns = clock.update(record.header.stamp_ns, arrival_ns)
    if stamp_ns == record.header.stamp_ns:
        return record
    return replace(record, header=replace(record.header, stamp_ns=stamp_ns))
