"""A working time that always goes forward, whatever the stamps do."""

from typing import NamedTuple

MAX_STEP_BACK_NS = 500_000_000
MAX_STEP_NS = 3600 * 1_000_000_000
NOMINAL_PERIOD_NS = 33_333_333
SMALLEST_GUESS_NS = 1_000_000
REMEMBERED_STAMPS = 1024


class Tick(NamedTuple):
    time_ns: int
    restarted: bool


class StampClock:
    """Follows the stamps of one stream. While they increase, the working time is the stamp itself.

    A stamp that is zero, repeated or slightly out of order says nothing, so time goes on by the gap between
    arrivals, if those are given, and otherwise by the last period. A jump back (a looped bag), or ahead by
    over an hour (a clock that was set), is a restart: history no longer applies, and time goes on unbroken.
    """

    def __init__(self) -> None:
        self._time_ns: int | None = None
        self._arrival_ns: int | None = None
        self._stamp_ns = 0
        self._offset_ns = 0
        self._period_ns = NOMINAL_PERIOD_NS
        self._stalled = False
        self._sources: dict[int, int] = {}

    def update(self, stamp_ns: int, arrival_ns: int | None = None) -> Tick:
        if self._time_ns is None:
            tick, self._stamp_ns = Tick(stamp_ns, False), stamp_ns
        else:
            gap_ns = None if arrival_ns is None or self._arrival_ns is None else arrival_ns - self._arrival_ns
            tick = self._advance(self._time_ns, stamp_ns, gap_ns)
        self._time_ns, self._arrival_ns = tick.time_ns, arrival_ns
        self._sources[tick.time_ns] = stamp_ns
        if len(self._sources) > REMEMBERED_STAMPS:
            del self._sources[next(iter(self._sources))]
        return tick

    def source_ns(self, time_ns: int) -> int:
        """Return the stamp that a recent working time came from, for the header of an output."""
        return self._sources.get(time_ns, time_ns - self._offset_ns)

    def _advance(self, time_ns: int, stamp_ns: int, gap_ns: int | None) -> Tick:
        step_ns = stamp_ns - self._stamp_ns
        guess_ns = max(self._period_ns if gap_ns is None else gap_ns, SMALLEST_GUESS_NS)
        if stamp_ns == 0 or -MAX_STEP_BACK_NS <= step_ns <= 0:
            # A lone repeat is a message sent twice, and must not use up the time of the next one.
            lone = stamp_ns and gap_ns is None and not self._stalled
            self._stalled = True
            return Tick(time_ns + (SMALLEST_GUESS_NS if lone else guess_ns), False)
        restarted = not 0 < step_ns <= MAX_STEP_NS
        if restarted:
            self._offset_ns = time_ns + guess_ns - stamp_ns
        elif stamp_ns + self._offset_ns <= time_ns:
            self._offset_ns = time_ns + min(guess_ns, step_ns) - stamp_ns
        elif not self._stalled:
            self._period_ns = min(step_ns, MAX_STEP_BACK_NS)
        self._stamp_ns, self._stalled = stamp_ns, False
        return Tick(stamp_ns + self._offset_ns, restarted)
