"""The frames from the map to a TurtleBot 3 Waffle Pi's camera, with the offsets of its description."""

import math

from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from std_msgs.msg import Header
from tf2_ros import StaticTransformBroadcaster

_NO_TURN, _TO_OPTICAL = (0.0, 0.0, 0.0, 1.0), (-0.5, 0.5, -0.5, 0.5)


def place_robot(node, x_m, y_m, yaw_rad):
    links = [
        ("map", "base_link", (x_m, y_m, 0.01), (0.0, 0.0, math.sin(yaw_rad / 2), math.cos(yaw_rad / 2))),
        ("base_link", "camera_link", (0.073, -0.011, 0.084), _NO_TURN),
        ("camera_link", "camera_rgb_frame", (0.003, 0.011, 0.009), _NO_TURN),
        ("camera_rgb_frame", "camera_rgb_optical_frame", (0.0, 0.0, 0.0), _TO_OPTICAL),
    ]
    StaticTransformBroadcaster(node).sendTransform([_transform(*link) for link in links])


def _transform(parent, child, offset_m, turn):
    moved = Transform(
        translation=Vector3(**dict(zip("xyz", offset_m, strict=True))),
        rotation=Quaternion(**dict(zip("xyzw", turn, strict=True))),
    )
    return TransformStamped(header=Header(frame_id=parent), child_frame_id=child, transform=moved)
