"""Publishes stored records as the camera, the robot and the perception nodes did."""

import array
import itertools
import math
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any, get_args

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image

from har_nodes.errors import HarError
from har_nodes.messages.camera_info import info_fields
from har_nodes.messages.cameras import named_camera
from har_nodes.records import Frame, Observation, RobotPose, Skeletons
from har_nodes.ros.pacing import paced
from har_nodes.ros.topics import Outlet

CAMERA = named_camera("playback/image_raw", "playback/depth_registered/image_raw")
_START_TIMEOUT_S = 60.0
_DISCOVERY_S = 0.5


def image_message(header: Any, pixels: np.ndarray, encoding: str = "bgr8") -> Image:
    """What cv_bridge's `cv2_to_imgmsg` gives, without its pass over every byte."""
    height, width = pixels.shape[:2]
    data = array.array("B", pixels.tobytes())
    return Image(
        header=header, height=height, width=width, encoding=encoding, step=len(data) // height, data=data
    )


def from_first(records: Iterable[Any], name: str) -> tuple[Any, Iterator[Any]]:
    """Return the first record that is not odometry, which says who must listen, and all from it on."""
    records = iter(records)
    first = next((record for record in records if not isinstance(record, RobotPose)), None)
    if first is None:
        raise HarError(f"{name} holds nothing to play")
    return first, itertools.chain([first], records)


class Player:
    def __init__(self, node: Node, with_clock: bool = False) -> None:
        self._outlet = Outlet(node, *get_args(Observation))
        self._color = node.create_publisher(Image, CAMERA.color_topic, 5)
        self._depth = node.create_publisher(Image, CAMERA.depth_topic, 5)
        self._info = node.create_publisher(CameraInfo, CAMERA.info_topic, 5)
        self._odometry = node.create_publisher(Odometry, "odom", 10)
        self._clock = node.create_publisher(Clock, "/clock", 10) if with_clock else None

    def wait_for(self, kind: type, subscribers: int, stop: threading.Event) -> None:
        """Wait until the nodes that take `kind` are listening, so that the start is not lost."""
        publisher = self._color if kind is Frame else self._outlet.publishers[kind]
        deadline_s = time.monotonic() + _START_TIMEOUT_S
        while publisher.get_subscription_count() < subscribers and not stop.wait(0.05):
            if time.monotonic() > deadline_s:
                raise HarError(
                    f"no node subscribed to {publisher.topic_name} within {_START_TIMEOUT_S:.0f} s"
                )
        stop.wait(_DISCOVERY_S)

    def play(self, records: Iterable[Any], stop: threading.Event, speed: float = 1.0) -> None:
        for record in paced(records, stop, speed):
            if isinstance(record, RobotPose):
                self._publish_odometry(record)
                continue
            if self._clock and isinstance(record, Frame | Skeletons):
                self._clock.publish(Clock(clock=self._outlet.builder.header(record.header).stamp))
            if isinstance(record, Frame):
                self._publish_frame(record)
            else:
                self._outlet.publish(record)

    def _publish_frame(self, frame: Frame) -> None:
        header = self._outlet.builder.header(frame.header)
        if camera := frame.intrinsics:
            height, width = frame.image_bgr.shape[:2]
            self._info.publish(CameraInfo(header=header, height=height, width=width, **info_fields(camera)))
        if frame.depth_m is not None:
            self._depth.publish(image_message(header, frame.depth_m, "32FC1"))
        self._color.publish(image_message(header, frame.image_bgr))

    def _publish_odometry(self, pose: RobotPose) -> None:
        message = Odometry(header=self._outlet.builder.header(pose.header))
        place, speeds = message.pose.pose, message.twist.twist
        place.position.x, place.position.y = pose.x_m, pose.y_m
        place.orientation.z, place.orientation.w = math.sin(pose.yaw_rad / 2), math.cos(pose.yaw_rad / 2)
        speeds.linear.x, speeds.angular.z = pose.speed_m_s, pose.turn_rad_s
        self._odometry.publish(message)
