"""The four nodes on a camera: ros2 launch har_nodes har.launch.py camera:=turtlebot4"""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

CONFIGURATION_ERROR = 2

# Each goes to the parameter of its name. Left empty, the parameter keeps its own default.
PARAMETERS = {
    "camera": "Camera preset: turtlebot4, turtlebot4_rgbd, turtlebot3, xtion, realsense or astra.",
    "transport": "raw, or compressed across Wi-Fi.",
    "image_topic": "Color topic, in place of the preset's.",
    "depth_topic": "Depth topic, aligned with the color.",
    "counter_camera": "Preset or color topic of a second camera that watches the counter.",
    "counter_fixed": "true if the counter's camera does not move with the robot.",
    "weights": "Folder of networks.",
    "model": "Model file.",
    "recipes": "Recipe book.",
    "gallery": "Color gallery.",
    "calibration": "Counter calibration.",
    "cpu_budget": "Cores that the four nodes may use together.",
    "device": "cpu, or a GPU provider of ONNX Runtime such as cuda.",
}


def stop_on_configuration_error(event, context):
    """A crash is restarted; a wrong configuration would only fail again."""
    if event.returncode == CONFIGURATION_ERROR and not context.is_shutdown:
        raise RuntimeError(f"{event.process_name} cannot start: see its message above")


def nodes(context):
    given = context.launch_configurations
    values = {name: ParameterValue(given[name], value_type=str) for name in PARAMETERS if given[name]}
    if given["use_sim_time"]:
        values["use_sim_time"] = ParameterValue(LaunchConfiguration("use_sim_time"), value_type=bool)
    parameters = [values] if values else []
    if given["params_file"]:
        # Strictly, since launch_ros would only warn of a missing file and go on without it.
        parameters.insert(0, Path(given["params_file"]).expanduser().resolve(strict=True))
    composed = IfCondition(LaunchConfiguration("composed")).evaluate(context)
    groups = [given["nodes"]] if composed else given["nodes"].replace(",", " ").split()
    return [
        # No `name`: it would rename every node of the process.
        Node(
            package="har_nodes",
            executable="har",
            exec_name="har" if composed else group,
            arguments=["run", "--nodes", group],
            namespace=given["namespace"] or None,
            parameters=parameters,
            output="screen",
            respawn=True,
            respawn_delay=2.0,
            on_exit=stop_on_configuration_error,
        )
        for group in groups
    ]


def generate_launch_description():
    arguments = {
        **{name: ("", description) for name, description in PARAMETERS.items()},
        "namespace": ("", "Moves every node and topic, the camera's too."),
        "use_sim_time": ("", "true to follow /clock."),
        "params_file": ("", "A ROS parameters file for anything else."),
        "composed": ("true", "One process, or with false one for each node."),
        "nodes": ("skeleton,object,encoder,motion,fusion", "The nodes to run on this host."),
    }
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])
