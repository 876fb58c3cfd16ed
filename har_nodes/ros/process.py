"""Any of the four nodes in one process, wired to each other, to their cameras and to DDS."""

import threading
import time
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter

from har_nodes.errors import HarError
from har_nodes.messages.clock import LiveClock, restamped
from har_nodes.messages.convert import to_record
from har_nodes.records import TOPICS, Counter, Frame, RobotPose
from har_nodes.ros.budget import Budget
from har_nodes.ros.camera import CameraInput
from har_nodes.ros.discovery import CameraChoice
from har_nodes.ros.fusion_node import FusionNode
from har_nodes.ros.late_interfaces import LateInterfaces
from har_nodes.ros.motion_node import MotionNode
from har_nodes.ros.node import HarNode
from har_nodes.ros.object_node import ObjectNode
from har_nodes.ros.pacing import paced
from har_nodes.ros.parameters import CameraSettings
from har_nodes.ros.skeleton_node import SkeletonNode
from har_nodes.ros.topics import MatchedSubscription, message_class, qos_of

# In the order in which a frame visits them, which is also `har replay`'s.
NODES: dict[str, type[HarNode]] = {
    "fusion": FusionNode,
    "motion": MotionNode,
    "skeleton": SkeletonNode,
    "object": ObjectNode,
}
# How `cpu_budget` divides when the nodes run apart.
_BUDGET_SHARES = {"skeleton": 0.45, "object": 0.25, "motion": 0.2, "fusion": 0.1}
_TICK_S = 0.25
_DIAGNOSIS_S = 1.0
_LAST_WORDS_S = 0.2


class Process:
    """The main thread serves parameters, watchdogs and `/har/…` input; each camera has a worker thread."""

    def __init__(self, names: Sequence[str], given: Mapping[str, object], stop: threading.Event) -> None:
        known = {name for kind in NODES.values() for name in kind.SETTINGS.model_fields}
        self._late_interfaces = LateInterfaces()
        self._nodes = [kind(given, known) for name, kind in NODES.items() if name in names]
        self._stop = stop
        self._budget_share = sum(_BUDGET_SHARES[name] for name in set(names))
        self._executor = SingleThreadedExecutor()
        self._subscriptions: list[MatchedSubscription] = []
        self._diagnostics = self._nodes[0].create_publisher(DiagnosticArray, "diagnostics", 10)
        for node in self._nodes:
            node.hand_over = self._hand_over
            self._executor.add_node(node)
        made_here = {kind for node in self._nodes for kind in node.GIVES}
        for kind in TOPICS.keys() - made_here:
            if taker := next((node for node in self._nodes if kind in node.takes), None):
                self._subscribe(taker, kind)

    def run(self, source: Iterable[Any] | None = None) -> None:
        """Run until stopped, or until `source`, which takes the main camera's place, has ended."""
        self._share_parameters()
        feeds = list(self._feeds(source))
        with ThreadPoolExecutor(len(feeds), "camera") as pool:
            workers = [pool.submit(self._work, *feed) for feed in feeds]
            try:
                self._serve(workers)
            finally:
                self._stop.set()
        for node in reversed(self._nodes):
            node.emit(node.finish)
        time.sleep(_LAST_WORDS_S)
        for node in self._nodes:
            node.destroy_node()
        for worker in workers:
            worker.result()

    def _serve(self, workers: list[Future[None]]) -> None:
        # Timers, since an executor whose timeout varies starts over each time and starves its last input.
        first, steady = self._nodes[0], Clock(clock_type=ClockType.STEADY_TIME)
        first.create_timer(_TICK_S, self._tick, clock=steady)
        first.create_timer(_DIAGNOSIS_S, self._diagnose, clock=steady)
        while not self._stop.is_set() and not any(worker.done() for worker in workers):
            self._executor.spin_once()
            self._share_parameters()

    def _tick(self) -> None:
        for subscription in self._subscriptions:
            subscription.match()
        for node in self._nodes:
            node.health.facts["enabled"] = str(node.settings.enabled).lower()
            node.tick()

    def _diagnose(self) -> None:
        self._nodes[0].health.report("network", self._late_interfaces.problem())
        if self._diagnostics.get_subscription_count():
            report = DiagnosticArray(
                status=[node.health.status(node.get_fully_qualified_name()) for node in self._nodes]
            )
            report.header.stamp = self._nodes[0].get_clock().now().to_msg()
            self._diagnostics.publish(report)

    def _work(self, records: Iterable[Any], nodes: list[HarNode]) -> None:
        budget = Budget()
        for record in records:
            if not nodes[0].settings.enabled:
                continue
            if not isinstance(record, Frame | RobotPose):
                self._replay(record)
                continue
            _deliver(record, nodes)
            if isinstance(record, Frame) and (
                rest_s := budget.rest_s(self._budget_share * nodes[0].settings.cpu_budget)
            ):
                self._stop.wait(rest_s)

    def _hand_over(self, record: Any) -> None:
        _deliver(record, self._nodes)

    def _replay(self, record: Any) -> None:
        """A recorded `/har/…` message goes out as if its node had made it."""
        if maker := next((node for node in self._nodes if isinstance(record, node.GIVES)), None):
            maker.emit(lambda: [record])
        else:
            self._hand_over(record)

    def _subscribe(self, node: HarNode, kind: type) -> None:
        topic, clock = node.resolve_topic_name(TOPICS[kind]), LiveClock()

        def on_message(message: Any) -> None:
            try:
                record = restamped(to_record(kind, message), clock, time.time_ns())
            except HarError as error:
                node.health.refuse(topic, error)
            else:
                self._hand_over(record)

        # An action on the counter is told only once, so those messages are worth waiting for.
        lossy = node.settings.transport == "compressed" and kind is not Counter
        self._subscriptions.append(
            MatchedSubscription(node, message_class(kind), topic, qos_of(kind).depth, on_message, lossy)
        )

    def _share_parameters(self) -> None:
        """A parameter that was set on one node is set on the others that have it."""
        for node in self._nodes:
            while node.changed:
                name, value = node.changed.popitem()
                for other in self._nodes:
                    if getattr(other.settings, name, value) != value:
                        other.set_parameters([Parameter(name, value=value)])

    def _feeds(self, source: Iterable[Any] | None) -> Iterator[tuple[Iterable[Any], list[HarNode]]]:
        apart = [
            node for node in self._nodes if isinstance(node, MotionNode) and node.settings.counter_camera
        ]
        on_main = [node for node in self._nodes if node not in apart]
        if source is not None:
            yield paced(source, self._stop), on_main or self._nodes
        elif on_main:
            owner = next((node for node in on_main if isinstance(node, SkeletonNode)), on_main[-1])
            # There is one camera, under whichever node's name a parameters file gives it.
            given = (node.settings.model_dump(exclude_unset=True) for node in (owner, *on_main, *apart))
            settings = CameraSettings.model_construct(**ChainMap(*given))
            choice = CameraChoice(
                settings.camera,
                settings.image_topic,
                settings.depth_topic,
                settings.transport,
                with_depth=isinstance(owner, SkeletonNode | ObjectNode),
                taken=_counter_camera(settings),
            )
            yield self._from_camera(owner, choice, on_main), on_main
        for node in apart:
            if counter_camera := _counter_camera(node.settings):
                yield self._from_camera(node, counter_camera, [node]), [node]

    def _from_camera(self, owner: HarNode, choice: CameraChoice, nodes: list[HarNode]) -> Iterator[Any]:
        camera = CameraInput(f"{owner.get_name()}_camera", choice, owner.health)
        camera.wants_frames = lambda: owner.settings.enabled and any(node.wants(Frame) for node in nodes)
        camera.wants_odometry = lambda: any(node.wants(RobotPose) for node in nodes)
        return camera.records(self._stop)


def _deliver(record: Any, nodes: list[HarNode]) -> None:
    for node in nodes:
        if isinstance(record, node.takes):
            node.take(record)


def _counter_camera(settings: CameraSettings) -> CameraChoice | None:
    return (
        CameraChoice.named(settings.counter_camera, settings.transport) if settings.counter_camera else None
    )
