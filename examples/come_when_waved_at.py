"""Send Nav2 to a place 1.5 m before whoever waves, facing them."""

import math
from contextlib import suppress

import rclpy
import tf2_geometry_msgs
from geometry_msgs.msg import PointStamped, PoseStamped
from har_nodes.msg import Activity, People
from rclpy.duration import Duration
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.time import Time
from tf2_ros import Buffer, TransformException, TransformListener

DISTANCE_M = 1.5
PAUSE = Duration(seconds=10)  # One wave is many messages, and each goal makes Nav2 plan again.
TF_PATIENCE = Duration(seconds=2)


class ComeWhenWavedAt(Node):
    def __init__(self) -> None:
        super().__init__("come_when_waved_at")
        self.robot_frame = self.declare_parameter("robot_frame", "base_link").value
        self.transforms = Buffer()
        self.listener = TransformListener(self.transforms, self)
        self.goals = self.create_publisher(PoseStamped, "goal_pose", 1)
        self.create_subscription(People, "activity/people", self.notice, 1)
        self.create_timer(0.1, self.send_goal)
        self.waver, self.seen, self.quiet_until = None, self.get_clock().now(), self.get_clock().now()

    def notice(self, people: People) -> None:
        wavers = [
            one for one in people.people if one.label == "waving" and one.position_source != Activity.NONE
        ]
        if wavers and not self.waver and self.get_clock().now() >= self.quiet_until:
            self.waver, self.seen = min(wavers, key=lambda one: one.position.z), self.get_clock().now()
            self.waver.header = people.header

    def send_goal(self) -> None:
        """On a timer, since the transforms of an image's moment often arrive after the image."""
        if not self.waver:
            return
        try:
            self.goals.publish(self.goal_before(self.waver))
            self.waver, self.quiet_until = None, self.get_clock().now() + PAUSE
        except TransformException as error:
            if self.get_clock().now() - self.seen > TF_PATIENCE:
                self.get_logger().warning(f"Someone waves, but where? {error}")
                self.waver = None

    def goal_before(self, person: Activity) -> PoseStamped:
        moment = Time.from_msg(person.header.stamp)
        camera = self.transforms.lookup_transform("map", person.header.frame_id, moment)
        robot = self.transforms.lookup_transform("map", self.robot_frame, moment).transform.translation
        place = tf2_geometry_msgs.do_transform_point(PointStamped(point=person.position), camera).point
        range_m = math.hypot(place.x - robot.x, place.y - robot.y)
        heading_rad = math.atan2(place.y - robot.y, place.x - robot.x)
        travel_m = max(range_m - DISTANCE_M, 0.0)
        if person.position_source != Activity.DEPTH:
            travel_m = min(travel_m, range_m / 2)  # The range is an adult's: a child is nearer than it says.
        goal = PoseStamped()
        goal.header.frame_id, goal.header.stamp = "map", self.get_clock().now().to_msg()
        goal.pose.position.x = robot.x + travel_m * math.cos(heading_rad)
        goal.pose.position.y = robot.y + travel_m * math.sin(heading_rad)
        goal.pose.orientation.z = math.sin(heading_rad / 2)
        goal.pose.orientation.w = math.cos(heading_rad / 2)
        return goal


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(ComeWhenWavedAt())
