"""The fusion node: its stage, and beside it the teaching services and the displays."""

import threading
from typing import Any

from har_nodes.fusion.router import Runner
from har_nodes.fusion.stages.watched_files import optional_path
from har_nodes.records import Frame, Observation
from har_nodes.ros.displays import Displays
from har_nodes.ros.node import StageNode
from har_nodes.ros.teaching import Teaching


class FusionNode(StageNode):
    def start(self, runner: Runner) -> None:
        super().start(runner)
        self._teaching = Teaching(
            self, optional_path(self.settings.model), optional_path(self.settings.weights)
        )
        self._displays = Displays(self)
        self._watching = threading.Lock()

    def wants(self, kind: type) -> bool:
        return kind is Frame and self._displays.wants_frames

    def watch(self, record: Any) -> None:
        with self._watching:
            self._displays.update(record)
            if isinstance(record, Observation) and self.settings.enabled:
                self._teaching.update(record)

    def on_settings(self) -> None:
        self._teaching.model_path = optional_path(self.settings.model)
