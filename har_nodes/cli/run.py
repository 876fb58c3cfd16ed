"""`har run`: the nodes, in one process."""

from pathlib import Path

import click

from har_nodes.cli import options
from har_nodes.errors import HarError


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--camera", help="A preset, such as turtlebot4. Default: the only color camera there is.")
@click.option("--source", help="A video, a bag, a recording or a webcam's number, in place of a ROS camera.")
@click.option("--nodes", help="The nodes to run, such as skeleton,object,fusion. Default: all.")
@options.model
@options.recipes
@options.weights
@options.gallery
@options.calibration
@click.argument("ros_arguments", metavar="[--ros-args ...]", nargs=-1, type=click.UNPROCESSED)
def command(
    source: str | None, nodes: str | None, ros_arguments: tuple[str, ...], **given: str | Path | None
) -> None:
    """Run the nodes, and publish /activity until Ctrl-C or the end of the source.

    Example: har run --camera turtlebot4 --ros-args -p cpu_budget:=0.5
    """
    from har_nodes.fusion.stages import STAGES, stage_names

    names = stage_names(STAGES if nodes is None else nodes)
    if ros_arguments[:1] not in ((), ("--ros-args",)):
        raise HarError(f"unexpected {ros_arguments[0]!r}: see `har run --help`; ROS's own follow --ros-args")
    options.require_ros()
    from har_nodes.recordings.sources import is_webcam, read_source
    from har_nodes.ros.process import Process
    from har_nodes.ros.session import ros_session, stop_on_signals

    stop = stop_on_signals()
    records = None if source is None else read_source(source)
    with ros_session(ros_arguments):
        process = Process(names, {name: value for name, value in given.items() if value}, ros_arguments, stop)
        process.run(records, from_file=source is not None and not is_webcam(source))
