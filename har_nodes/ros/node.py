"""A stage as a ROS node: its parameters, its publishers and its status."""

from dataclasses import replace
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from har_nodes.errors import HarError
from har_nodes.fusion.health import Health
from har_nodes.fusion.router import Runner
from har_nodes.fusion.stages.stage import CameraSettings, Mode
from har_nodes.records import TOPICS, Header
from har_nodes.ros import parameters
from har_nodes.ros.topics import Outlet
from har_nodes.settings import validate


class StageNode(Node):
    def __init__(self, stage_name: str) -> None:
        super().__init__(f"{stage_name}_node")
        self.stage_name = stage_name
        self.changed: dict[str, Any] = {}

    def load(self, settings: CameraSettings, mode: Mode) -> Runner:
        """Load what the settings name, or raise HarError."""
        names = {topic: self.resolve_topic_name(topic) for topic in TOPICS.values()}
        health = Health(self.get_logger().warning, self.get_logger().info)
        return Runner(self.stage_name, settings, health, replace(mode, topic_name=names.__getitem__))

    def start(self, runner: Runner) -> None:
        """Put `runner` on the network. It may have served an earlier node of this name."""
        self.runner, self.health = runner, runner.health
        parameters.declare(self, self.settings)
        self.outlet = Outlet(self, *runner.stage.GIVES)
        runner.publish = self.outlet.publish
        self.add_on_set_parameters_callback(self._on_parameters)

    @property
    def settings(self) -> Any:
        return self.runner.stage.settings

    def wants(self, kind: type) -> bool:
        """Tell whether frames or odometry are worth receiving for this node just now."""
        return self.runner.stage.wants(kind)

    def watch(self, record: Any) -> None:
        """See a record on its way through this process, from any thread."""

    def on_settings(self) -> None:
        """Called when parameters have changed."""

    def now(self) -> Header:
        return Header(self.get_clock().now().nanoseconds)

    def status(self) -> DiagnosticStatus:
        problems = self.health.problems()
        level = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
        facts = {**self.health.facts, "enabled": str(self.settings.enabled).lower(), **problems}
        return DiagnosticStatus(
            level=DiagnosticStatus.ERROR if self.health.problems(severe_only=True) else level,
            name=self.get_fully_qualified_name(),
            message="\n".join(problems.values()) or "OK",
            hardware_id="har_nodes",
            values=[KeyValue(key=key, value=value) for key, value in facts.items()],
        )

    def _on_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        kind = type(self.settings)
        values = {change.name: change.value for change in changes if change.name in kind.model_fields}
        try:
            settings = validate(kind, {**dict(self.settings), **values}, "wrong parameter")
            self.runner.apply(settings)
            self.on_settings()
            self.changed.update({name: getattr(settings, name) for name in values})
        except (HarError, OSError) as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
