"""Images, and skeletons if there are any, in; /har/objects out."""

from har_nodes.perception.objects import ObjectFinder, ObjectSettings
from har_nodes.records import Frame, Objects, Skeletons
from har_nodes.ros.node import HarNode
from har_nodes.ros.parameters import CameraSettings, WeightsSettings
from har_nodes.ros.watched_files import optional_path


class ObjectNodeSettings(ObjectSettings, WeightsSettings, CameraSettings):
    pass


class ObjectNode(HarNode[ObjectNodeSettings]):
    NAME, SETTINGS = "object_node", ObjectNodeSettings
    TAKES, GIVES = (Frame, Skeletons), (Objects,)

    def start(self) -> None:
        self._finder = ObjectFinder(optional_path(self.settings.weights), self.settings)
        self._finder.warm_up()
        self._skeletons: Skeletons | None = None
        self.health.facts["network"] = str(self._finder.network)

    def apply(self, settings: ObjectNodeSettings) -> None:
        self._finder.settings = settings

    def update(self, record: Frame | Skeletons) -> list[Objects]:
        if isinstance(record, Skeletons):
            self._skeletons = record
            return []
        objects = self._finder.update(record, self._skeletons)
        return [objects] if objects else []
