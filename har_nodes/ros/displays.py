"""/har/debug_image and /har/markers. They cost nothing without a subscriber."""

import array
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from har_nodes.messages.convert import MessageBuilder
from har_nodes.records import Frame, People, Skeletons
from har_nodes.ros.markers import marker_array
from har_nodes.ros.topics import find_class
from har_nodes.views.overlay.picture import Overlay

_FRAME_AGE_S = 1.0


def image_message(header: Any, pixels: np.ndarray, encoding: str = "bgr8") -> Image:
    """What cv_bridge's `cv2_to_imgmsg` gives, without its pass over every byte."""
    height, width = pixels.shape[:2]
    data = array.array("B", pixels.tobytes())
    return Image(
        header=header, height=height, width=width, encoding=encoding, step=len(data) // height, data=data
    )


class Displays:
    def __init__(self, node: Node) -> None:
        self._images = node.create_publisher(Image, "har/debug_image", QoSProfile(depth=1))
        self._markers = node.create_publisher(MarkerArray, "har/markers", QoSProfile(depth=1))
        self._builder = MessageBuilder(find_class)
        self._overlay = Overlay()
        self._frame: Frame | None = None
        self._skeletons: Skeletons | None = None

    @property
    def wants_frames(self) -> bool:
        return bool(self._images.get_subscription_count())

    def update(self, record: Any) -> None:
        if isinstance(record, Frame):
            self._frame = record
            return
        self._overlay.update(record)
        if isinstance(record, Skeletons):
            self._skeletons = record
        elif isinstance(record, People):
            self._draw(record)

    def _draw(self, people: People) -> None:
        if self._frame and abs(self._frame.header.stamp_s - people.header.stamp_s) > _FRAME_AGE_S:
            self._frame = None
        if self.wants_frames:
            self._images.publish(
                image_message(self._builder.header(people.header), self._overlay.draw(self._frame))
            )
        if self._markers.get_subscription_count():
            self._markers.publish(marker_array(self._builder.header(people.header), people, self._skeletons))
