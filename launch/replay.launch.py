"""The same nodes on a bag: ros2 launch har_nodes replay.launch.py bag:=PATH

It takes har.launch.py's arguments too, and ends when the bag does.
"""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from har_nodes.recordings.sources import read_source
from har_nodes.records import Frame, RobotPose
from har_nodes.ros.player import CAMERA


def end_with_the_bag(event, context):
    if event.returncode and not context.is_shutdown:
        raise RuntimeError("the bag could not be played: see the message above")
    return [Shutdown(reason="the bag has ended")]


def player_and_nodes(context):
    given = context.launch_configurations
    records = read_source(given["bag"], given["bag_image_topic"])
    first = next((record for record in records if not isinstance(record, RobotPose)), None)
    has_images = isinstance(first, Frame)
    # A bag of /har/... topics stands in for the three perception nodes.
    nodes = given.get("nodes", "skeleton,object,motion,fusion") if has_images else "fusion"
    composed = IfCondition(LaunchConfiguration("composed", default="true")).evaluate(context)
    watchers = 1 if composed else len(set(nodes.split(",")) - {"fusion"})
    options = [
        "--speed",
        given["speed"],
        "--subscribers",
        str(watchers),
        "--image-topic",
        given["bag_image_topic"],
    ]
    if IfCondition(LaunchConfiguration("loop")).evaluate(context):
        options.append("--loop")
    player = Node(
        package="har_nodes",
        executable="har",
        exec_name="player",
        arguments=["play", given["bag"], *options],
        namespace=given.get("namespace") or None,
        output="screen",
        on_exit=end_with_the_bag,
    )
    arguments = {"image_topic": CAMERA.color_topic, "use_sim_time": "true", "nodes": nodes}
    if has_images and first.depth_m is not None:
        arguments["depth_topic"] = CAMERA.depth_topic
    source = PythonLaunchDescriptionSource(str(Path(__file__).with_name("har.launch.py")))
    return [player, IncludeLaunchDescription(source, launch_arguments=arguments.items())]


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
