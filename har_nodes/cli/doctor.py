"""`har doctor`: check the install, the files and the camera, and name each fix."""

import importlib.util
import itertools
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from har_nodes.cli import options

if TYPE_CHECKING:
    from har_nodes.doctor.findings import Finding


@click.command()
@click.option("--camera", default="", help="A camera preset. Default: the only color camera there is.")
@click.option("--image-topic", default="", help="The color topic, in place of the preset's.")
@click.option("--depth-topic", default="", help="The depth topic, in place of the preset's.")
@click.option("--transport", type=click.Choice(["raw", "compressed"]), default="raw", show_default=True)
@click.option("--namespace", default="", help="The robot's namespace.")
@click.option(
    "--seconds", type=click.FloatRange(2, 600), default=5, show_default=True, help="Time to watch the camera."
)
@click.option(
    "--cpu-budget",
    type=click.FloatRange(0.02, 64),
    default=1,
    show_default=True,
    help="The nodes' cpu_budget.",
)
@options.weights
@options.model
@options.recipes
@options.gallery
@options.calibration
def command(
    camera: str,
    image_topic: str,
    depth_topic: str,
    transport: str,
    namespace: str,
    seconds: float,
    cpu_budget: float,
    **files: Path | None,
) -> None:
    """Check the install, the networks, your files, the camera and the CPU. Exits with 1 on a failure.

    Example: har doctor --camera turtlebot4
    """
    from har_nodes.doctor.findings import Verdict
    from har_nodes.doctor.host_checks import HostChecks

    def show(findings: Iterator["Finding"]) -> list["Finding"]:
        shown = []
        for finding in findings:
            click.echo(finding)
            shown.append(finding)
        return shown

    findings = show(itertools.chain(_install(), HostChecks(cpu_budget).run(**files)))
    if importlib.util.find_spec("rclpy"):
        from har_nodes.doctor.graph_checks import check_graph
        from har_nodes.ros.discovery import CameraChoice
        from har_nodes.ros.session import ros_session

        choice = CameraChoice(camera, image_topic, depth_topic, transport)
        click.echo("Listening to the camera ...", err=True)
        with ros_session(["--ros-args", "-r", f"__ns:=/{namespace.strip('/')}"]):
            findings += show(check_graph(choice, seconds))
    sys.exit(any(finding.verdict == Verdict.FAILURE for finding in findings))


def _install() -> Iterator["Finding"]:
    import cv2
    import numpy

    from har_nodes.doctor.findings import Finding, Verdict, judge
    from har_nodes.errors import HarError

    versions = f"Python {sys.version.split()[0]}, NumPy {numpy.__version__}, OpenCV {cv2.__version__}"
    try:
        options.require_ros()
        from har_nodes.ros.topics import find_class

        find_class("har_nodes/msg/Activity")
    except HarError as error:
        yield Finding(Verdict.FAILURE, "install", str(error))
        return
    # In a process of its own, because a cv_bridge that was built for another NumPy can crash the importer.
    probe = [sys.executable, "-c", "import cv_bridge.boost.cv_bridge_boost"]
    bridge = importlib.util.find_spec("cv_bridge")
    compiled = bridge and bridge.origin and (Path(bridge.origin).parent / "boost").is_dir()
    broken = compiled and subprocess.run(probe, capture_output=True, check=False).returncode
    fix = (
        "cv_bridge does not load, which breaks other nodes: `pip uninstall numpy opencv-python` in this venv"
    )
    yield judge("install", fix if broken else "", f"{versions}, rclpy and the messages")
