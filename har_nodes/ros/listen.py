"""Listens to a running system, for the commands that work beside one."""

import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from har_nodes.messages.convert import to_record
from har_nodes.records import TOPICS
from har_nodes.ros.session import ros_session
from har_nodes.ros.topics import message_class, qos_of


@contextmanager
def command_node(purpose: str, namespace: str = "") -> Iterator[tuple[Node, SingleThreadedExecutor]]:
    """Yield a short-lived node, and an executor that holds it."""
    with ros_session():
        node = Node(
            f"har_{purpose}_{os.getpid()}", namespace=namespace or None, start_parameter_services=False
        )
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        try:
            yield node, executor
        finally:
            executor.shutdown()
            node.destroy_node()


def listen(*record_types: type, namespace: str = "", patience_s: float = 0.25) -> Iterator[Any]:
    """Yield the records of these types as they arrive, and None after each `patience_s` without any."""
    arrived: deque[tuple[type, Any]] = deque()
    with command_node("listener", namespace) as (node, executor):
        for kind in record_types:
            qos = qos_of(kind)
            qos.depth = 100
            node.create_subscription(message_class(kind), TOPICS[kind], partial(_note, arrived, kind), qos)
        while True:
            deadline_s = time.monotonic() + patience_s
            while not arrived and (left_s := deadline_s - time.monotonic()) > 0:
                executor.spin_once(left_s)
            yield to_record(*arrived.popleft()) if arrived else None


def _note(arrived: deque[tuple[type, Any]], kind: type, message: Any) -> None:
    arrived.append((kind, message))
