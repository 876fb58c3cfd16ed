"""Turn on the spot toward someone who is eating, and keep still near someone on the phone."""

import math
import signal
import time

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from har_nodes.msg import People
from rclpy.signals import SignalHandlerOptions


def steer(people: People) -> Twist:
    twist = Twist()
    on_phone = [person for person in people.people if person.label in ("calling", "texting")]
    eating = [person.bearing_rad for person in people.people if person.label == "eating"]
    if any(person.position.z < 1.5 for person in on_phone):
        return twist
    if eating and math.isfinite(bearing_rad := min(eating, key=abs)) and abs(bearing_rad) > 0.05:
        twist.angular.z = max(-0.5, min(0.5, bearing_rad))
    return twist


def drive(twist: Twist) -> None:
    global moving, heard_s
    if moving or twist != Twist():  # One stop, then silence: cmd_vel is free for navigation.
        message = TwistStamped(twist=twist)
        message.header.stamp = node.get_clock().now().to_msg()
        wheels.publish(message if stamped else twist)
    moving, heard_s = twist != Twist(), time.monotonic()


rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # So that Ctrl-C can still stop the wheels.
signal.signal(signal.SIGTERM, signal.default_int_handler)  # And so can `kill` and systemd.
node, moving, heard_s = rclpy.create_node("turn_toward_eating"), False, 0.0
stamped = node.declare_parameter("stamped", True).value  # TurtleBots take a plain Twist on Humble.
wheels = node.create_publisher(TwistStamped if stamped else Twist, "cmd_vel", 1)
node.create_subscription(People, "activity/people", lambda people: drive(steer(people)), 1)
try:
    while True:
        rclpy.spin_once(node, timeout_sec=0.1)
        if time.monotonic() - heard_s > 0.5:
            drive(Twist())
except KeyboardInterrupt:
    drive(Twist())
