"""The motion node's logic."""

from har_nodes.counter.calibration import Calibration
from har_nodes.counter.gallery import Gallery
from har_nodes.records import Counter, Frame, Objects, RobotPose, Skeletons
from har_nodes.settings import Settings


class CounterSettings(Settings):
    counter_fixed: bool = False


class CounterWatcher:
    def __init__(self, settings: CounterSettings, gallery: Gallery, calibration: Calibration | None) -> None:
        pass

    def update(self, record: Frame | Skeletons | Objects | RobotPose) -> Counter | None:
        return None

    def finish(self) -> Counter | None:
        return None

    def reset(self) -> None:
        pass
