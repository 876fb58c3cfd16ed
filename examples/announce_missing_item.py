"""Say what a recipe lacks: in the log, and on `speech` for a text-to-speech node."""

from contextlib import suppress

import rclpy
from har_nodes.msg import Event
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import String


class Announcer(Node):
    def __init__(self) -> None:
        super().__init__("announce_missing_item")
        self.speech = self.create_publisher(String, "speech", 10)
        self.create_subscription(Event, "activity/events", self.announce, 10)

    def announce(self, event: Event) -> None:
        if event.kind != Event.ITEM_MISSING:
            return
        # The label is empty while what was handled still fits several recipes.
        dish = event.label or " or ".join(event.candidates)
        sentence = f"For {dish}, you still need the {' and the '.join(event.items)}.".replace("_", " ")
        self.get_logger().info(sentence)
        self.speech.publish(String(data=sentence))


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Announcer())
