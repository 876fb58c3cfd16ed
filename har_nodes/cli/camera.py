"""The camera options of the commands that watch one."""

import functools
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import click

from har_nodes.cli.options import require_ros
from har_nodes.errors import HarError
from har_nodes.records import Frame

_PATIENCE_S = 10.0


@dataclass(frozen=True)
class CameraOptions:
    preset: str = ""
    image_topic: str = ""
    source: str = ""
    rotation_deg: int = 0

    def frames(self) -> Iterator[Frame]:
        """Yield a file's or a webcam's frames, or a ROS camera's newest."""
        from har_nodes.messages.rotation import upright

        return (upright(frame, self.rotation_deg) for frame in self._as_mounted())

    def _as_mounted(self) -> Iterator[Frame]:
        if not self.source:
            return self._from_ros()
        from har_nodes.recordings.sources import read_source

        return (record for record in read_source(self.source, self.image_topic) if isinstance(record, Frame))

    def _from_ros(self) -> Iterator[Frame]:
        require_ros()
        from har_nodes.fusion.health import Health
        from har_nodes.ros.camera import CameraInput
        from har_nodes.ros.discovery import CameraChoice
        from har_nodes.ros.session import ros_session

        choice, health = CameraChoice(self.preset, self.image_topic, with_depth=False), Health()
        with ros_session(), CameraInput(f"har_camera_{os.getpid()}", choice, health) as camera:
            heard_s = time.monotonic()
            while time.monotonic() - heard_s < _PATIENCE_S:
                if isinstance(frame := camera.take(), Frame):
                    yield frame
                    heard_s = time.monotonic()
        raise HarError("; ".join(health.problems().values()) or "no images")


def camera_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add --camera, --image-topic, --source and --rotation-deg, and pass them on as one `camera`."""

    @click.option(
        "--camera", default="", help="A camera preset. Default: the only ROS color camera there is."
    )
    @click.option("--image-topic", default="", help="The color topic, in place of a preset.")
    @click.option(
        "--source", default="", help="A photo, a video, a bag or a webcam's number, in place of ROS."
    )
    @click.option(
        "--rotation-deg",
        type=click.Choice(["0", "90", "180", "270"]),
        default="0",
        help="The nodes' rotation_deg, if this is their main camera.",
    )
    @functools.wraps(function)
    def gathered(
        *arguments: Any, camera: str, image_topic: str, source: str, rotation_deg: str, **others: Any
    ) -> Any:
        chosen = CameraOptions(camera, image_topic, source, int(rotation_deg))
        return function(*arguments, camera=chosen, **others)

    return gathered
