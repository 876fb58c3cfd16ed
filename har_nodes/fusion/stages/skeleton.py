"""Images in, /har/skeletons out. A frame that shows nothing gets no skeletons: its room may not be empty."""

import math
from functools import cached_property

from har_nodes.fusion.stages.stage import CameraSettings, NetworkSettings, NoInput, Stage
from har_nodes.fusion.stages.watched_files import optional_path
from har_nodes.perception.blindness import BlindnessCheck
from har_nodes.perception.skeletons import SkeletonFinder, SkeletonSettings
from har_nodes.records import Frame, Skeletons

_FLICKER_S = 1.0
_SHOWN_S = 1.5  # So that /diagnostics tells of every spell.


class SkeletonStageSettings(SkeletonSettings, NetworkSettings, CameraSettings):
    pass


class SkeletonStage(Stage[SkeletonStageSettings]):
    SETTINGS, CPU_SHARE = SkeletonStageSettings, 0.3
    TAKES, GIVES = (Frame,), (Skeletons,)

    def start(self) -> None:
        self._blindness, self._saw_s = BlindnessCheck(), -math.inf

    @cached_property
    def _finder(self) -> SkeletonFinder:
        return SkeletonFinder(optional_path(self.settings.weights), self.settings, self.mode.every_frame)

    def warm_up(self) -> None:
        self._finder.warm_up()
        self.health.facts["network"] = str(self._finder.network)

    def update(self, record: Frame) -> list[Skeletons | NoInput]:
        if problem := self._blindness.problem(record, may_freeze=self.mode.real_camera()):
            self.health.report("picture", problem, severe=True, lasts_s=_SHOWN_S)
            if lasting := record.header.stamp_s - self._saw_s > _FLICKER_S:
                self._finder.reset()
            return [NoInput(record.header, lasting)]
        self._saw_s = record.header.stamp_s
        may_detect = self.mode.affords("pose", self._finder.network.cpu_s)
        return [self._finder.update(record, self.mode.photo_looks > 0, may_detect)]

    def reset(self, kind: type) -> tuple[()]:
        self.start()
        self._finder.reset()
        return ()

    def apply(self, settings: SkeletonStageSettings) -> None:
        self._finder.settings = settings
