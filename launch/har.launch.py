"""The nodes on a camera: ros2 launch har_nodes har.launch.py camera:=turtlebot4"""

from har_nodes.ros.launching import NODE_ARGUMENTS, Launch


def generate_launch_description():
    launch = Launch()
    return launch.description(NODE_ARGUMENTS, launch.nodes)
