"""Images in, /har/skeletons out."""

from functools import cached_property

from har_nodes.fusion.stages.stage import CameraSettings, NetworkSettings, Stage
from har_nodes.fusion.stages.watched_files import optional_path
from har_nodes.perception.skeletons import SkeletonFinder, SkeletonSettings
from har_nodes.records import Frame, Skeletons


class SkeletonStageSettings(SkeletonSettings, NetworkSettings, CameraSettings):
    pass


class SkeletonStage(Stage[SkeletonStageSettings]):
    SETTINGS, CPU_SHARE = SkeletonStageSettings, 0.3
    TAKES, GIVES = (Frame,), (Skeletons,)

    @cached_property
    def _finder(self) -> SkeletonFinder:
        return SkeletonFinder(optional_path(self.settings.weights), self.settings, self.mode.every_frame)

    def warm_up(self) -> None:
        self._finder.warm_up()
        self.health.facts["network"] = str(self._finder.network)

    def update(self, record: Frame) -> list[Skeletons]:
        return [self._finder.update(record, someone_is_there=self.mode.photo_looks > 0)]

    def reset(self, kind: type) -> tuple[()]:
        self._finder.reset()
        return ()

    def apply(self, settings: SkeletonStageSettings) -> None:
        self._finder.settings = settings
