"""The same nodes on a bag: ros2 launch har_nodes replay.launch.py bag:=PATH

It takes har.launch.py's arguments too, and its processes end when the bag does.
"""

import json
import subprocess
from functools import partial

from launch.actions import LogInfo
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.substitutions import ExecutableInPackage

from har_nodes.ros.launching import NODE_ARGUMENTS, Launch, process_nodes

ARGUMENTS = {
    "bag": (None, "A ROS 1 or 2 bag, a video or a JSON Lines recording."),
    "bag_image_topic": ("", "Which of its cameras."),
    "speed": ("1.0", "1 is real time."),
    "loop": ("false", "Begin again at the end."),
}


def end_with_the_bag(launch, event, context):
    if event.returncode and not context.is_shutdown:
        return launch.fail("the bag could not be played: see the message above")
    return launch.stop()


def arguments_for(source, context):
    """Asks `har`, since `ros2 launch` runs on the system's Python, which lacks the venv's packages."""
    har = ExecutableInPackage("har", "har_nodes").perform(context)
    answer = subprocess.run([har, "play", *source, "--describe"], capture_output=True, text=True, check=False)
    if answer.returncode:
        raise RuntimeError(answer.stderr.strip())
    return json.loads(answer.stdout)


def player_and_nodes(launch, context):
    given = context.launch_configurations
    source = [given["bag"], f"--image-topic={given['bag_image_topic']}"]
    given.update(arguments_for(source, context), use_sim_time="true")
    watchers = max(1, len(process_nodes(context).keys() - {"fusion"}))
    options = [f"--speed={given['speed']}", f"--subscribers={watchers}"]
    if IfCondition(LaunchConfiguration("loop")).evaluate(context):
        options.append("--loop")
    player = launch.process(context, "player", ["play", *source, *options], partial(end_with_the_bag, launch))
    hint = LogInfo(msg="The answers are on /activity: see them with `ros2 topic echo /activity/label`")
    return [hint, player, *launch.nodes(context)]


def generate_launch_description():
    launch = Launch()
    return launch.description(ARGUMENTS | NODE_ARGUMENTS, partial(player_and_nodes, launch))
