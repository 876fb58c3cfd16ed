"""Images, and skeletons if there are any, in; /har/objects out."""

from functools import cached_property

from har_nodes.fusion.stages.stage import CameraSettings, NetworkSettings, Stage
from har_nodes.fusion.stages.watched_files import optional_path
from har_nodes.perception.objects import ObjectFinder, ObjectSettings
from har_nodes.records import Frame, Objects, Skeletons


class ObjectStageSettings(ObjectSettings, NetworkSettings, CameraSettings):
    pass


class ObjectStage(Stage[ObjectStageSettings]):
    SETTINGS, CPU_SHARE = ObjectStageSettings, 0.11
    TAKES, GIVES = (Frame, Skeletons), (Objects,)

    def start(self) -> None:
        self._skeletons: Skeletons | None = None

    @cached_property
    def _finder(self) -> ObjectFinder:
        return ObjectFinder(optional_path(self.settings.weights), self.settings, self.mode.every_frame)

    def warm_up(self) -> None:
        self._finder.warm_up()
        self.health.facts["network"] = str(self._finder.network)

    def update(self, record: Frame | Skeletons) -> list[Objects]:
        if isinstance(record, Skeletons):
            self._skeletons = record
            return []
        if not self.mode.affords("detect", self._finder.network.cpu_s):
            return []
        objects = self._finder.update(record, self._skeletons)
        return [objects] if objects else []

    def reset(self, kind: type) -> tuple[()]:
        if kind is Frame:
            self._finder.reset()
        return ()

    def apply(self, settings: ObjectStageSettings) -> None:
        self._finder.settings = settings
