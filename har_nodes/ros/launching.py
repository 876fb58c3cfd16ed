"""What the launch files share. `ros2 launch` runs this on the system's Python: import only ROS here.

Launch arguments are global to a launch, and TurtleBot's own files also have a `model`, a `camera` and a
`params_file`. So a file of ours that is included takes those only from the include itself, and afterwards
leaves the parent's arguments as it found them.
"""

import inspect
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
)
from launch.conditions import IfCondition
from launch.events.process import ShutdownProcess
from launch.logging import get_logger
from launch.substitutions import LaunchConfiguration
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from rclpy.validate_namespace import validate_namespace

CONFIGURATION_ERROR = 2

# Each goes to the parameter of its name. Left empty, the parameter keeps its own default.
PARAMETERS = {
    "camera": "Camera preset: turtlebot4, turtlebot4_rgbd, turtlebot3, xtion, realsense or astra.",
    "transport": "raw, or compressed across Wi-Fi.",
    "image_topic": "Color topic, in place of the preset's.",
    "depth_topic": "Depth topic, aligned with the color.",
    "optical_frame": "The camera's optical frame, if the images are stamped with another.",
    "rotation_deg": "90, 180 or 270: the clockwise turn that makes the picture upright.",
    "counter_camera": "Preset or color topic of a second camera that watches the counter.",
    "counter_fixed": "true if the counter's camera does not move with the robot.",
    "weights": "Folder of networks.",
    "model": "Model file.",
    "recipes": "Recipe book.",
    "gallery": "Color gallery.",
    "calibration": "Counter calibration.",
    "cpu_budget": "Cores that the nodes may use together.",
    "device": "cpu, or a GPU provider of ONNX Runtime such as cuda.",
}
NODE_ARGUMENTS = {
    **{name: ("", description) for name, description in PARAMETERS.items()},
    "namespace": ("", "Moves every node and topic, the camera's too."),
    "use_sim_time": ("", "true to follow /clock."),
    "params_file": ("", "A ROS parameters file for anything else."),
    "composed": ("true", "One process, or with false one for each node."),
    "nodes": ("skeleton,object,encoder,motion,fusion", "The nodes to run on this host."),
}
# Names that other packages use too, each with the values that can only be meant for us.
_COMMON_NAMES = {
    "camera": r"turtlebot\d\w*|xtion|realsense|astra",
    "model": r".*\.npz",
    "device": r"cpu|cuda",
    "params_file": r"",
}


class Launch:
    """One of our launch files. Make it in `generate_launch_description`, before the arguments are set."""

    def __init__(self) -> None:
        self._processes: list[Node] = []
        self._passed: set[str] = set()
        self._before: dict[str, Any] = {}
        self._included = False
        # launch tells a file neither who includes it nor with which arguments, but it is they who call it.
        for frame in (caller.frame.f_locals for caller in inspect.stack(0)):
            if isinstance(include := frame.get("self"), IncludeLaunchDescription) and "context" in frame:
                self._meet(include, frame["context"])
                break

    def description(
        self, arguments: Mapping[str, tuple[str | None, str]], start: Callable[[LaunchContext], list[Any]]
    ) -> LaunchDescription:
        """Declare `arguments`, each with its default and description, and run the actions of `start`."""
        declared = [
            DeclareLaunchArgument(name, default_value=default, description=description)
            for name, (default, description) in arguments.items()
        ]
        own_scope = GroupAction(
            [
                OpaqueFunction(function=self._ignore_foreign),
                *declared,
                OpaqueFunction(function=self._guarded, args=[start]),
            ]
        )
        return LaunchDescription([own_scope, OpaqueFunction(function=self._restore)])

    def nodes(self, context: LaunchContext) -> list[Any]:
        given = context.launch_configurations
        values = {name: ParameterValue(given[name], value_type=str) for name in PARAMETERS if given[name]}
        if given["use_sim_time"]:
            values["use_sim_time"] = _is_true("use_sim_time", context)
        parameters: list[Any] = [values] if values else []
        if given["params_file"]:
            # Strictly, since launch_ros would only warn of a missing file and go on without it.
            parameters.insert(0, Path(given["params_file"]).expanduser().resolve(strict=True))
        return [
            self.process(
                context,
                name,
                ["run", "--nodes", nodes],
                self._stop_on_configuration_error,
                parameters=parameters,
                respawn=True,
                respawn_delay=2.0,
            )
            for name, nodes in process_nodes(context).items()
        ]

    def process(
        self, context: LaunchContext, name: str, arguments: list[str], on_exit: Any, **options: Any
    ) -> Node:
        namespace = context.launch_configurations["namespace"]
        validate_namespace("/" + namespace.strip("/"))  # The Node would, but where it cannot be caught.
        # Not the Node's `name`: that would rename every node of the process.
        node = Node(
            package="har_nodes",
            executable="har",
            exec_name=name,
            arguments=arguments,
            namespace=namespace or None,
            output="screen",
            on_exit=on_exit,
            **options,
        )
        self._processes.append(node)
        return node

    def stop(self) -> list[Any]:
        """End our processes for good. A launch that has no others then ends."""
        return [EmitEvent(event=ShutdownProcess(process_matcher=lambda action: action in self._processes))]

    def fail(self, message: str) -> list[Any]:
        """End a launch of our own with an error; in a parent's launch, end only our processes."""
        if not self._included:
            raise RuntimeError(message)
        get_logger("har_nodes").error(message)
        return self.stop()

    def _meet(self, include: IncludeLaunchDescription, context: LaunchContext) -> None:
        self._before = dict(context.launch_configurations)
        self._passed = {
            perform_substitutions(context, normalize_to_list_of_substitutions(name))
            for name, _ in include.launch_arguments
        }
        # `ros2 launch` starts a file as a description that holds nothing but an include of it.
        root = getattr(context.locals.event, "launch_description", None)
        self._included = root is None or list(root.entities) != [include]

    def _ignore_foreign(self, context: LaunchContext) -> None:
        given = context.launch_configurations
        for name in given.keys() & _COMMON_NAMES.keys() - self._passed:
            if not re.fullmatch(_COMMON_NAMES[name], given[name]):
                del given[name]
        # A parent that has pushed its namespace would otherwise get it twice.
        if given.get("ros_namespace", "").strip("/") and "namespace" not in self._passed:
            given.pop("namespace", None)

    def _restore(self, context: LaunchContext) -> None:
        for name in self._passed:
            context.launch_configurations.pop(name, None)
            if name in self._before:
                context.launch_configurations[name] = self._before[name]

    def _guarded(self, context: LaunchContext, start: Callable[[LaunchContext], Any]) -> Any:
        try:
            return start(context)
        except Exception as error:  # launch has no common base class for a wrong argument.
            return self.fail(str(error))

    def _stop_on_configuration_error(self, event: Any, context: LaunchContext) -> list[Any]:
        """A crash is restarted; a wrong configuration would only fail again."""
        if event.returncode == CONFIGURATION_ERROR and not context.is_shutdown:
            return self.fail(f"{event.process_name} cannot start: see its message above")
        return []


def process_nodes(context: LaunchContext) -> dict[str, str]:
    """Return the name of each process, and the nodes that it runs."""
    nodes = context.launch_configurations["nodes"]
    if _is_true("composed", context):
        return {"har": nodes}
    return {name: name for name in nodes.replace(",", " ").split()}


def _is_true(name: str, context: LaunchContext) -> bool:
    return IfCondition(LaunchConfiguration(name)).evaluate(context)
