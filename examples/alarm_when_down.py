"""Raise an alarm, in the log and on `alarm`, when someone stays on the floor for 10 s. No medical device."""

from contextlib import suppress

import rclpy
from har_nodes.msg import Event
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import String


class Alarm(Node):
    def __init__(self) -> None:
        super().__init__("alarm_when_down")
        self.after_s = self.declare_parameter("after_s", 10.0).value
        self.alarm = self.create_publisher(String, "alarm", 10)
        self.waiting: dict[int, rclpy.timer.Timer] = {}
        self.create_subscription(Event, "activity/events", self.on_event, 50)

    def on_event(self, event: Event) -> None:
        # PERSON_LEFT calls nothing off: the robot may only have looked away.
        if event.kind in (Event.PERSON_DOWN, Event.PERSON_UP) and event.person_id in self.waiting:
            self.destroy_timer(self.waiting.pop(event.person_id))
        if event.kind == Event.PERSON_DOWN:
            self.waiting[event.person_id] = self.create_timer(self.after_s, lambda: self.sound(event))

    def sound(self, event: Event) -> None:
        self.destroy_timer(self.waiting.pop(event.person_id))
        text = f"Person {event.person_id} has been down for {self.after_s:g} s ({event.label})."
        self.get_logger().error(text)
        self.alarm.publish(String(data=text))


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Alarm())
