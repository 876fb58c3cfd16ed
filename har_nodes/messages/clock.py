"""The rule for time. Stamps that say nothing are repaired from their arrival; then all are put in order."""

from dataclasses import replace
from typing import Any

from har_nodes.records import Counter, Embedding

SMALLEST_STEP_NS = 1_000_000
DEAD_AFTER_NS = 1_000_000_000
JITTER_NS = 1_000_000_000
LONG_GAP_NS = 30_000_000_000
# A recording may list only the counter's changes, so its gaps are as long as the pauses within a recipe.
COUNTER_GAP_NS = 120_000_000_000


class Timekeeper:
    """Follows one stream of records of type `kind`, and tells jitter from a new start."""

    def __init__(self, kind: type) -> None:
        self._gap_ns = COUNTER_GAP_NS if kind is Counter else LONG_GAP_NS
        self._latest_ns: int | None = None

    def update(self, stamp_ns: int) -> tuple[int, bool]:
        """Return the stamp to use, and whether it is a new start: a jump back, or the end of a long gap.

        A stamp that is only a little early comes just after the latest.
        """
        step_ns = 0 if self._latest_ns is None else stamp_ns - self._latest_ns
        if -JITTER_NS <= step_ns < 0:
            stamp_ns += SMALLEST_STEP_NS - step_ns
        self._latest_ns = stamp_ns
        return stamp_ns, not -JITTER_NS <= step_ns <= self._gap_ns


class StampClock:
    """Follows one stream. Good stamps pass unchanged, and so do steps back, for the Timekeeper to judge."""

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
    """Return `record` with its stamp repaired, if it needs that. Looks at one image rightly share theirs."""
    if isinstance(record, Embedding):
        return record
    stamp_ns = clock.update(record.header.stamp_ns, arrival_ns)
    if stamp_ns == record.header.stamp_ns:
        return record
    return replace(record, header=replace(record.header, stamp_ns=stamp_ns))
