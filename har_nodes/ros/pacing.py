"""Plays stored records at the pace of their stamps."""

import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any

from har_nodes.records import Frame, RobotPose

_LATE_S = 0.2
_MAX_PAUSE_S = 10.0


def paced(records: Iterable[Any], stop: threading.Event, speed: float = 1.0) -> Iterator[Any]:
    """Yield each record when it is due. Like a camera, drop the frames that the reader is too slow for.

    Odometry may be on another clock, so it passes as it comes. A jump in time makes no pause.
    """
    origin: tuple[float, float] | None = None
    latest_s = 0.0
    for record in records:
        wait_s = 0.0
        if not isinstance(record, RobotPose):
            stamp_s = record.header.stamp_s
            if origin is None or not -1.0 < stamp_s - latest_s < _MAX_PAUSE_S:
                origin = (time.monotonic(), stamp_s)
            latest_s = stamp_s
            wait_s = origin[0] + (stamp_s - origin[1]) / speed - time.monotonic()
        if stop.wait(max(wait_s, 0.0)):
            return
        if wait_s < -_LATE_S and isinstance(record, Frame):
            # If reading alone is too slow, dropping would never catch up: give up a little of the lag.
            assert origin
            origin = (origin[0] + _LATE_S / 4, origin[1])
            continue
        yield record
