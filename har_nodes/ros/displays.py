"""/har/debug_image and /har/markers. They cost nothing without a subscriber."""

from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import Image
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from har_nodes.messages.convert import MessageBuilder
from har_nodes.records import Frame, People, Skeletons
from har_nodes.ros.topics import find_class
from har_nodes.views.markers import MarkerType, describe_people
from har_nodes.views.overlay.picture import Overlay

_FRAME_AGE_S = 1.0
_LIFETIME = Duration(sec=2)


def debug_image(header: Header, image_bgr: np.ndarray) -> Image:
    # Imported for the first subscriber, so that a cv_bridge built for another NumPy cannot stop the start.
    from cv_bridge import CvBridge

    message = CvBridge().cv2_to_imgmsg(image_bgr)
    message.header, message.encoding = header, "bgr8"
    return message


def marker_array(header: Header, people: People, skeletons: Skeletons | None = None) -> MarkerArray:
    """Return markers that replace all earlier ones, and that fade by themselves when no more arrive."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for plain in describe_people(people, skeletons):
        red, green, blue = (value / 255 for value in plain.color)
        marker = Marker(
            header=header,
            ns=plain.namespace,
            id=plain.person_id % 2**31,
            type=getattr(Marker, plain.shape.name),
            color=ColorRGBA(r=red, g=green, b=blue, a=1.0),
            lifetime=_LIFETIME,
            text=plain.text,
        )
        points = [Point(x=x, y=y, z=z) for x, y, z in plain.points_m.tolist()]
        # RViz warns about every part of the scale that a shape does not use.
        if plain.shape == MarkerType.TEXT_VIEW_FACING:
            marker.pose.position, marker.scale.z = points[0], plain.size_m
        else:
            marker.points, marker.scale.x = points, plain.size_m
        if plain.shape == MarkerType.SPHERE_LIST:
            marker.scale.y = marker.scale.z = plain.size_m
        markers.append(marker)
    return MarkerArray(markers=markers)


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
                debug_image(self._builder.header(people.header), self._overlay.draw(self._frame))
            )
        if self._markers.get_subscription_count():
            self._markers.publish(marker_array(self._builder.header(people.header), people, self._skeletons))
