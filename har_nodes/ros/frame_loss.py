"""Counts frames, and notices those that a best-effort publisher loses on the way."""

from collections import deque

from har_nodes.messages.cameras import is_compressed_topic
from har_nodes.ros.dds_profile import BUFFER_BYTES, largest_buffer_bytes

_WINDOW = 60
_MIN_GAPS = 10


def loss_advice(topic: str) -> str:
    if is_compressed_topic(topic):
        # Linux keeps the pieces of a frame that lacks one for 30 s, and takes no more once it has 4 MiB.
        tuning = "net.ipv4.ipfrag_time=3 net.ipv4.ipfrag_high_thresh=134217728"
        return f"run `sudo sysctl {tuning}` on this host, and lower the camera's JPEG quality or size"
    advice = "make the camera's publisher reliable, or set transport to compressed"
    if largest_buffer_bytes() < BUFFER_BYTES:
        advice += f", or run `sudo sysctl net.core.rmem_max={BUFFER_BYTES}` and start again"
    return advice


class FrameLoss:
    def __init__(self) -> None:
        self._last_s: float | None = None
        self._gaps: deque[tuple[float, float]] = deque(maxlen=_WINDOW)

    def update(self, stamp_s: float, busy_s: float) -> None:
        """Count a frame. `busy_s` went on the one before it; what was skipped meanwhile is not lost."""
        if self._last_s is not None and stamp_s > self._last_s:
            self._gaps.append((stamp_s - self._last_s, busy_s))
        self._last_s = stamp_s

    @property
    def settled(self) -> bool:
        return len(self._gaps) >= _MIN_GAPS

    @property
    def rate_hz(self) -> float:
        return len(self._gaps) / sum(gap_s for gap_s, _ in self._gaps) if self._gaps else 0.0

    @property
    def lost_share(self) -> float:
        """The shortest gaps show the camera's period; longer ones hide whole frames."""
        if not self.settled:
            return 0.0
        period_s = sorted(gap_s for gap_s, _ in self._gaps)[len(self._gaps) // 10]
        missed = sorted(max(round((gap_s - busy_s) / period_s) - 1, 0) for gap_s, busy_s in self._gaps)
        lost = sum(missed[:-1])  # One long gap is a camera that paused.
        return lost / (lost + len(self._gaps))
