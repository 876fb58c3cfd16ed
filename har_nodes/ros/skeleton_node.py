"""Images in, /har/skeletons out."""

from har_nodes.perception.skeletons import SkeletonFinder, SkeletonSettings
from har_nodes.records import Frame, Skeletons
from har_nodes.ros.node import HarNode
from har_nodes.ros.parameters import CameraSettings, WeightsSettings
from har_nodes.ros.watched_files import optional_path


class SkeletonNodeSettings(SkeletonSettings, WeightsSettings, CameraSettings):
    pass


class SkeletonNode(HarNode[SkeletonNodeSettings]):
    NAME, SETTINGS = "skeleton_node", SkeletonNodeSettings
    TAKES, GIVES = (Frame,), (Skeletons,)

    def start(self) -> None:
        self._finder = SkeletonFinder(optional_path(self.settings.weights), self.settings)
        self._finder.warm_up()
        self.health.facts["network"] = str(self._finder.network)

    def apply(self, settings: SkeletonNodeSettings) -> None:
        self._finder.settings = settings

    def update(self, record: Frame) -> list[Skeletons]:
        return [self._finder.update(record)]
