"""Records on DDS: their message classes, their QoS, and a subscription that suits its publisher."""

import importlib
from collections.abc import Callable
from functools import cache
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription, SubscriptionEventCallbacks

from har_nodes.errors import HarError
from har_nodes.messages.convert import MessageBuilder
from har_nodes.messages.layout import message_type
from har_nodes.records import TOPICS, Counter, Event, Label

_DEPTHS = {Counter: 100, Event: 100, Label: 1}


@cache
def find_class(type_name: str) -> Any:
    module, name = type_name.replace("/", ".").rsplit(".", 1)
    try:
        return getattr(importlib.import_module(module), name)
    except ImportError as error:
        raise HarError(f"{type_name} is not built: run `colcon build` and source its setup file") from error


def message_class(record_type: type) -> Any:
    return find_class(message_type(record_type))


def qos_of(record_type: type) -> QoSProfile:
    """Reliable, so that default and sensor-data subscribers both connect; deep where each message counts."""
    durability = DurabilityPolicy.TRANSIENT_LOCAL if record_type is Label else DurabilityPolicy.VOLATILE
    return QoSProfile(depth=_DEPTHS.get(record_type, 10), durability=durability)


class Outlet:
    """Publishes records, each on its topic. No message is built that nobody would receive."""

    def __init__(self, node: Node, *record_types: type) -> None:
        self.builder = MessageBuilder(find_class)
        self.label: Label | None = None
        self.publishers = {
            kind: node.create_publisher(message_class(kind), TOPICS[kind], qos_of(kind))
            for kind in record_types
        }

    def publish(self, record: object) -> None:
        publisher = self.publishers[type(record)]
        if isinstance(record, Label):
            self.label = record
        if isinstance(record, Label) or publisher.get_subscription_count():
            publisher.publish(self.builder.build(record))


class MatchedSubscription:
    """Reliable while every publisher is, since only that delivers large images whole; else best effort.

    Over a `lossy` link it is always best effort: one lost packet holds up a reliable stream for seconds.
    Call its methods from the thread that spins `node`.
    """

    def __init__(
        self, node: Node, kind: Any, topic: str, depth: int, callback: Callable[[Any], None], lossy: bool
    ) -> None:
        self.topic = topic
        self.reliable, self._lossy = not lossy, lossy
        self._node, self._kind, self._depth, self._callback = node, kind, depth, callback
        self._subscription: Subscription | None = None
        self.match()

    def match(self) -> None:
        publishers = [] if self._lossy else self._node.get_publishers_info_by_topic(self.topic)
        offers = [info.qos_profile.reliability for info in publishers]
        reliable = ReliabilityPolicy.BEST_EFFORT not in offers if offers else self.reliable
        if self._subscription and reliable == self.reliable:
            return
        self.close()
        self.reliable = reliable
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        self._subscription = self._node.create_subscription(
            self._kind,
            self.topic,
            self._callback,
            QoSProfile(depth=self._depth, reliability=reliability),
            # The default callback warns of a mismatch that the next `match` mends.
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )

    def close(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
