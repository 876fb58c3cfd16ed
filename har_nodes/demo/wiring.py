"""The demo's wiring: real nodes in a process of their own, a publisher, and a subscriber."""

import os
import random
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from har_nodes.records import Activity, Counter, Event
from har_nodes.ros.listen import command_node, listen
from har_nodes.ros.player import CAMERA, Player

_OUTWARD_SETTINGS = (
    "ROS_DISCOVERY_SERVER",
    "ROS_STATIC_PEERS",
    "ROS_LOCALHOST_ONLY",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "CYCLONEDDS_URI",
)


def private_network(domain_id: int | None = None) -> dict[str, str]:
    """Return the environment, changed so that ROS traffic stays on this machine, in its own domain."""
    environment = {name: value for name, value in os.environ.items() if name not in _OUTWARD_SETTINGS}
    environment["ROS_DOMAIN_ID"] = str(
        random.SystemRandom().randint(20, 100) if domain_id is None else domain_id
    )
    environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if environment.get("ROS_DISTRO") == "humble":
        environment["ROS_LOCALHOST_ONLY"] = "1"
    return environment


def enter_private_network(domain_id: int | None = None) -> None:
    """Make that this process's environment, and so its children's."""
    environment = private_network(domain_id)
    os.environ.clear()
    os.environ.update(environment)


class NodesStopped(Exception):
    """The nodes ended early, and have said why."""


def through_the_nodes(
    records: Iterable[Any], first: type, nodes: str, parameters: Mapping[str, object]
) -> Iterator[Activity | Counter | Event]:
    """Publish `records` in real time, the first being of type `first`, and yield what the nodes answer."""
    arguments = ["--nodes", nodes, *(f"--{name}={value}" for name, value in parameters.items() if value)]
    ros_arguments = ["--log-level", "error", "-p", f"image_topic:={CAMERA.color_topic}"]
    ros_arguments += ["-p", f"depth_topic:={CAMERA.depth_topic}"]
    command = [sys.executable, "-m", "har_nodes", "run", *arguments, "--ros-args", *ros_arguments]
    stop = threading.Event()

    def play(player: Player) -> None:
        player.wait_for(first, 1, stop)
        player.play(records, stop)
        stop.wait(0.5)

    with command_node("demo") as (node, _), ThreadPoolExecutor(1) as pool:
        process = subprocess.Popen(command, start_new_session=True)
        try:
            playing = pool.submit(play, Player(node))
            for record in listen(Activity, Counter, Event):
                if process.poll() is not None:
                    raise NodesStopped
                if playing.done():
                    break
                if record:
                    yield record
            playing.result()
        finally:
            stop.set()
            process.send_signal(signal.SIGINT)
            process.wait()
