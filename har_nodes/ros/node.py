"""What the four nodes share: parameters, health, and records in and out."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from har_nodes.errors import HarError
from har_nodes.ros import parameters
from har_nodes.ros.health import Health
from har_nodes.ros.topics import Outlet
from har_nodes.settings import validate

SettingsT = TypeVar("SettingsT", bound=parameters.CameraSettings)


class HarNode(Node, Generic[SettingsT]):
    """A subclass says which records it takes and gives, and implements `start`, `apply` and `update`."""

    NAME: ClassVar[str]
    TAKES: ClassVar[tuple[type, ...]]
    GIVES: ClassVar[tuple[type, ...]]
    SETTINGS: type[SettingsT]

    def __init__(self, given: Mapping[str, object], known: Collection[str]) -> None:
        super().__init__(self.NAME)
        self.settings = parameters.declare(self, self.SETTINGS, given, known)
        self.health = Health(self.get_logger().warning, self.get_logger().info)
        self.takes = self.TAKES
        self.hand_over: Callable[[Any], None] = lambda record: None
        self.changed = self.settings.model_dump(exclude_unset=True, exclude=parameters.READ_ONLY)
        self.lock = threading.RLock()
        self.start()
        self.outlet = Outlet(self, *self.GIVES)
        self.add_on_set_parameters_callback(self._on_parameters)

    def start(self) -> None:
        """Load what the settings name, or raise HarError."""
        raise NotImplementedError

    def apply(self, settings: SettingsT) -> None:
        """Switch to `settings`, or raise HarError and change nothing."""
        raise NotImplementedError

    def update(self, record: Any) -> Sequence[Any]:
        """Take one record, and return those to publish."""
        raise NotImplementedError

    def wants(self, kind: type) -> bool:
        """Tell whether frames or odometry are worth receiving for this node just now."""
        return kind in self.takes

    def tick(self) -> None:
        """Called a few times a second, by the wall clock."""

    def finish(self) -> Sequence[Any]:
        """Return the last records, when the input has ended for good."""
        return ()

    def take(self, record: Any) -> None:
        """A paused node takes nothing, not even what was already on its way."""
        self.emit(lambda: self.update(record) if self.settings.enabled else ())

    def emit(self, produce: Callable[[], Sequence[Any]]) -> None:
        """Publish what `produce` returns, in order with other threads, then hand it to the other nodes."""
        with self.lock:
            records = produce()
            for record in records:
                self.outlet.publish(record)
        for record in records:
            self.hand_over(record)

    def _on_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        values = {
            change.name: change.value for change in changes if change.name in self.SETTINGS.model_fields
        }
        try:
            settings = validate(self.SETTINGS, {**dict(self.settings), **values}, "wrong parameter")
            with self.lock:
                if values.keys() - parameters.ProcessSettings.model_fields.keys():
                    self.apply(settings)
                self.settings = settings
            self.changed.update({name: getattr(settings, name) for name in values})
        except (HarError, OSError) as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
