"""Positions and markers, through the real tf2 into the robot's own frame."""

import itertools
import math

import pytest
from ros_harness import HAR, Image, image_message, until

tf2_ros = pytest.importorskip("tf2_ros", reason="needs tf2, which comes with a ROS install")

from geometry_msgs.msg import PointStamped
from har_nodes.msg import Activity
from rclpy.time import Time
from tf2_geometry_msgs import do_transform_point
from turtlebot3_frames import place_robot
from visualization_msgs.msg import MarkerArray

from har_nodes.records import Header


@pytest.mark.parametrize("stamped", ["camera_rgb_frame", "camera"], ids=["simulator", "real camera"])
def test_person_before_a_turtlebot3_is_ahead_and_not_overhead(graph, weights, person_photo, stamped):
    transforms = tf2_ros.Buffer()
    tf2_ros.TransformListener(transforms, graph.node)
    place_robot(graph.node, 0.0, 0.0, 0.0)
    answers = graph.collect_messages(Activity, "activity")
    markers = graph.collect_messages(MarkerArray, "har/markers")
    images, stamps = graph.publisher(Image, "camera/image_raw"), itertools.count(10**9, 2 * 10**8)
    graph.in_background(
        lambda: images.publish(
            image_message(graph.builder.header(Header(next(stamps), stamped)), person_photo)
        ),
        0.2,
    )
    graph.start(*HAR, "run", "--nodes", "skeleton,fusion", "--camera", "turtlebot3", "--weights", weights)

    def in_base(header, point):
        transform = transforms.lookup_transform("base_link", header.frame_id, Time())
        return do_transform_point(PointStamped(point=point), transform).point

    person = until(lambda: [one for one in answers if one.position_source != Activity.NONE])[0]
    theirs = ("position", person.person_id)
    sphere = until(lambda: [one for array in markers for one in array.markers if (one.ns, one.id) == theirs])[
        0
    ]
    for place in in_base(person.header, person.position), in_base(sphere.header, sphere.points[0]):
        assert place.x > 1.5 and abs(place.z) < 0.5
        assert math.atan2(place.y, place.x) == pytest.approx(person.bearing_rad, abs=0.05)
