"""`har play`: a source onto ROS topics, for nodes that run elsewhere."""

import itertools
import json

import click

from har_nodes.cli import options

_FIRST_RECORDS = 10
_LOOP_PAUSE_S = 0.1


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("source")
@click.option("--image-topic", default="", help="The camera to take from a bag that has several.")
@click.option("--speed", type=click.FloatRange(0.01, 100), default=1.0, help="1 is real time.")
@click.option("--loop", is_flag=True, help="Begin again at the end.")
@click.option("--subscribers", default=1, show_default=True, help="Processes to wait for before playing.")
@click.option("--describe", is_flag=True, help="Only print the launch arguments that suit it, as JSON.")
@click.argument("ros_arguments", metavar="[--ros-args ...]", nargs=-1, type=click.UNPROCESSED)
def command(
    source: str,
    image_topic: str,
    speed: float,
    loop: bool,
    subscribers: int,
    describe: bool,
    ros_arguments: tuple[str, ...],
) -> None:
    """Publish a video, a ROS 1 or 2 bag, or a recording, with /clock. Images go to playback/image_raw.

    Example: har play kitchen.bag --loop
    """
    options.require_ros()
    from har_nodes.recordings.sources import read_source
    from har_nodes.records import Frame, RobotPose
    from har_nodes.ros.listen import command_node
    from har_nodes.ros.player import CAMERA, Player, from_first
    from har_nodes.ros.session import ros_session, stop_on_signals

    stop = stop_on_signals()
    first, records = from_first(read_source(source, image_topic), source)
    if describe:
        # A recording of /har/… topics stands in for the perception nodes.
        suited = {"image_topic": CAMERA.color_topic} | (
            {} if isinstance(first, Frame) else {"nodes": "fusion"}
        )
        frames = (record for record in records if not isinstance(record, RobotPose))
        if any(
            getattr(frame, "depth_m", None) is not None for frame in itertools.islice(frames, _FIRST_RECORDS)
        ):
            suited["depth_topic"] = CAMERA.depth_topic
        click.echo(json.dumps(suited))
        return
    with ros_session(ros_arguments), command_node("player") as (node, _):
        player = Player(node, with_clock=True)
        player.wait_for(type(first), subscribers if isinstance(first, Frame) else 1, stop)
        player.play(records, stop, speed)
        while loop and not stop.wait(_LOOP_PAUSE_S):
            player.play(read_source(source, image_topic), stop, speed)
        stop.wait(1.0)  # Reliable messages may still be on their way.
