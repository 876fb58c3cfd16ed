"""Seconds since the start of a recording, for stamps that may restart or come from several clocks."""

from har_nodes.records import Counter, Frame, Skeletons

_MAX_SKEW_S = 60.0


class Clock:
    """The first stamp is 0. Time within one stream never runs backward, so a looped bag goes on counting."""

    def __init__(self) -> None:
        self.latest_s = 0.0
        self._time_s = 0.0
        self._origin_ns: int | None = None
        self._streams: dict[type, tuple[int, int]] = {}

    def update(self, record: object) -> float:
        """Return the time of `record`, to the millisecond. An answer has the time of what caused it."""
        if isinstance(record, Frame | Skeletons | Counter):
            stamp_ns = record.header.stamp_ns
            origin_ns, previous_ns = self._streams.get(type(record), (None, stamp_ns))
            if origin_ns is None or stamp_ns < previous_ns:
                reached_s = 0.0 if origin_ns is None else (previous_ns - origin_ns) / 1e9
                origin_ns = self._origin_for(stamp_ns, reached_s)
            self._streams[type(record)] = origin_ns, stamp_ns
            self._time_s = max(0.0, round((stamp_ns - origin_ns) / 1e9, 3))
            self.latest_s = max(self.latest_s, self._time_s)
        return self._time_s

    def _origin_for(self, stamp_ns: int, reached_s: float) -> int:
        """Share the other streams' origin where that fits this stamp; else make this stamp the present."""
        if self._origin_ns is not None:
            time_s = (stamp_ns - self._origin_ns) / 1e9
            if abs(time_s - self.latest_s) <= _MAX_SKEW_S and (time_s >= reached_s or not reached_s):
                return self._origin_ns
        origin_ns = stamp_ns - round(max(self.latest_s, reached_s) * 1e9)
        if self._origin_ns is None or reached_s:
            self._origin_ns = origin_ns
        return origin_ns
