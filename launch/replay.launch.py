"""The same nodes on a bag: ros2 launch har_nodes replay.launch.py bag:=PATH

It takes har.launch.py's arguments too, and ends when the bag does.
"""

import json
import subprocess
from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, LogInfo, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.substitutions import ExecutableInPackage


def end_with_the_bag(event, context):
    if event.returncode and not context.is_shutdown:
        raise RuntimeError("the bag could not be played: see the message above")
    return [Shutdown(reason="the bag has ended")]


def arguments_for(source, context):
    """Asks `har`, since `ros2 launch` runs on the system's Python, which lacks the venv's packages."""
    har = ExecutableInPackage("har", "har_nodes").perform(context)
    answer = subprocess.run([har, "play", *source, "--describe"], capture_output=True, text=True, check=False)
    if answer.returncode:
        raise RuntimeError(answer.stderr.strip())
    return json.loads(answer.stdout)


def player_and_nodes(context):
    given = context.launch_configurations
    source = [given["bag"], f"--image-topic={given['bag_image_topic']}"]
    arguments = {"nodes": given.get("nodes", "skeleton,object,encoder,motion,fusion"), "use_sim_time": "true"}
    arguments.update(arguments_for(source, context))
    composed = IfCondition(LaunchConfiguration("composed", default="true")).evaluate(context)
    watchers = 1 if composed else len(set(arguments["nodes"].replace(",", " ").split()) - {"fusion"})
    options = [f"--speed={given['speed']}", f"--subscribers={watchers}"]
    if IfCondition(LaunchConfiguration("loop")).evaluate(context):
        options.append("--loop")
    player = Node(
        package="har_nodes",
        executable="har",
        exec_name="player",
        arguments=["play", *source, *options],
        namespace=given.get("namespace") or None,
        output="screen",
        on_exit=end_with_the_bag,
    )
    nodes = PythonLaunchDescriptionSource(str(Path(__file__).with_name("har.launch.py")))
    hint = LogInfo(msg="The answers are on /activity: see them with `ros2 topic echo /activity/label`")
    return [hint, player, IncludeLaunchDescription(nodes, launch_arguments=arguments.items())]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A ROS 1 or 2 bag, a video or a JSON Lines recording."),
            DeclareLaunchArgument("bag_image_topic", default_value="", description="Which of its cameras."),
            DeclareLaunchArgument("speed", default_value="1.0", description="1 is real time."),
            DeclareLaunchArgument("loop", default_value="false", description="Begin again at the end."),
            OpaqueFunction(function=player_and_nodes),
        ]
    )
