"""DDS lists a host's networks once, at start. This notices one that comes later, as Wi-Fi does at boot."""

import os
from contextlib import suppress
from pathlib import Path


def _running() -> set[str]:
    """Return the interfaces that have an IPv4 route and a link."""
    names, routes = set(), Path("/proc/net/route")
    routed = routes.read_text().split() if routes.exists() else []
    for state in Path("/sys/class/net").glob("*/operstate"):
        with suppress(OSError):  # An interface can vanish at any moment.
            if state.parent.name in routed and state.read_text().strip() in ("up", "unknown"):
                names.add(state.parent.name)
    return names


class LateInterfaces:
    """Make it before the process's first node."""

    def __init__(self) -> None:
        self._known = _running()
        reach = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE")
        self._local_only = reach in ("LOCALHOST", "OFF") or os.environ.get("ROS_LOCALHOST_ONLY") == "1"

    def problem(self) -> str:
        if self._local_only or not (late := ", ".join(sorted(_running() - self._known))):
            return ""
        return f"{late} came up after the nodes started, so no host on it can reach them: start them again"
