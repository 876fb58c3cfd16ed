"""Any of the nodes in one process: a router, with cameras and DDS around it."""

import ctypes
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter

from har_nodes.errors import HarError
from har_nodes.fusion.router import Router, Runner
from har_nodes.fusion.stages import STAGES
from har_nodes.fusion.stages.fusion import REPEATED_NS
from har_nodes.fusion.stages.stage import CameraSettings, Job, Mode, NoInput, SkippedFrame
from har_nodes.messages.clock import LiveClock, restamped
from har_nodes.messages.convert import to_record
from har_nodes.records import TOPICS, Counter, Frame, RobotPose
from har_nodes.ros import parameters
from har_nodes.ros.addresses import Addresses
from har_nodes.ros.budget import Budget, SlowJobs
from har_nodes.ros.camera import CameraInput
from har_nodes.ros.discovery import CameraChoice
from har_nodes.ros.fusion_node import FusionNode
from har_nodes.ros.node import StageNode
from har_nodes.ros.pacing import paced
from har_nodes.ros.topics import MatchedSubscription, message_class, qos_of

_TICK_S = 0.25
_DIAGNOSIS_S = 1.0
_LAST_WORDS_S = 0.2
_MOST_REPEATED_S = 0.7 * REPEATED_NS / 1e9  # The rest of that time is for the frame that gave the answer.


class Process:
    """The main thread serves parameters, watchdogs and `/har/…` input. Each camera has a worker thread, and
    slow jobs have another.
    """

    def __init__(
        self,
        names: Sequence[str],
        given: Mapping[str, object],
        ros_arguments: Sequence[str],
        stop: threading.Event,
    ) -> None:
        self._stop, self._addresses = stop, Addresses()
        nodes = _new_nodes(names)
        values = parameters.gather(nodes, given, ros_arguments)
        self._from_file = self._moved = False
        self._jobs = SlowJobs(self._cpu_budget)
        # With all the other nodes in this process, an absent encoder is taken to use none of this host.
        alone = STAGES.keys() - names <= {"encoder"}
        share = 1.0 if alone else sum(STAGES[name].CPU_SHARE for name in names)
        self._budget = Budget(self._jobs, self._cpu_budget, share)
        self._router = Router(
            node.load(values.settings(name), self._mode(name)) for name, node in nodes.items()
        )
        self._router.defer = self._defer
        ctypes.CDLL(None).malloc_trim(0)  # Loading the networks leaves much that is freed, but not returned.
        self._connect(nodes)

    def run(self, source: Iterable[Any] | None = None, from_file: bool = False) -> None:
        """Run until stopped, or until `source`, which takes the main camera's place, has ended."""
        self._from_file = from_file
        records = None if source is None else iter(source)
        workers = self._run_nodes(records)
        while self._moved and not self._stop.is_set() and not any(one.exception() for one in workers):
            self._reconnect()
            workers = self._run_nodes(records)
        self._follow(self._router.finish())
        self._follow(self._router.route(NoInput(self._nodes[0].now())))
        time.sleep(_LAST_WORDS_S)
        self._disconnect()
        for worker in workers:
            worker.result()

    def _connect(self, nodes: Mapping[str, StageNode]) -> None:
        self._nodes, self._executor = list(nodes.values()), SingleThreadedExecutor()
        self._subscriptions: list[MatchedSubscription] = []
        self._diagnostics = self._nodes[0].create_publisher(DiagnosticArray, "diagnostics", 10)
        for node, runner in zip(self._nodes, self._router.runners, strict=True):
            node.start(runner)
            self._executor.add_node(node)
        made_here = {kind for name in nodes for kind in STAGES[name].GIVES}
        for kind in TOPICS.keys() - made_here:
            if taker := next((node for node in self._nodes if kind in node.runner.stage.takes), None):
                self._subscribe(taker, kind)

    def _disconnect(self) -> None:
        self._executor.shutdown()
        for node in self._nodes:
            node.destroy_node()

    def _reconnect(self) -> None:
        """The stages go on, with their people, recipes and parameters."""
        labels = {node.stage_name: node.outlet.label for node in self._nodes}
        with self._addresses.holding():
            self._disconnect()
            self._connect(_new_nodes(labels))
        for node in self._nodes:
            if label := labels[node.stage_name]:
                node.outlet.publish(label)

    def _run_nodes(self, source: Iterable[Any] | None) -> list[Future[None]]:
        """Return the workers when they have ended."""
        self._moved, self._halt = False, threading.Event()
        feeds = list(self._feeds(source))
        self._budget.restart()
        with ThreadPoolExecutor(len(feeds) + 1, "worker") as pool:
            workers = [pool.submit(self._work, *feed) for feed in feeds]
            workers.append(pool.submit(self._jobs.work, self._halt))
            try:
                self._serve(workers)
            finally:
                self._halt.set()
        return workers

    def _mode(self, stage_name: str) -> Mode:
        return Mode(
            live=True,
            real_camera=self._has_real_camera,
            affords=self._budget.affords,
            can_take_job=partial(self._jobs.is_free, STAGES[stage_name].URGENT_JOBS),
        )

    def _cpu_budget(self) -> float:
        return self._router.camera.cpu_budget

    def _has_real_camera(self) -> bool:
        return not (self._from_file or self._nodes[0].get_parameter("use_sim_time").value)

    def _serve(self, workers: list[Future[None]]) -> None:
        # Timers, since an executor whose timeout varies starts over each time and starves its last input.
        first, steady = self._nodes[0], Clock(clock_type=ClockType.STEADY_TIME)
        first.create_timer(_TICK_S, self._tick, clock=steady)
        first.create_timer(_DIAGNOSIS_S, self._diagnose, clock=steady)
        while not (self._stop.is_set() or self._moved or any(worker.done() for worker in workers)):
            self._executor.spin_once()
            self._share_parameters()

    def _tick(self) -> None:
        for subscription in self._subscriptions:
            subscription.match()
        now = self._nodes[0].now()
        for runner in self._router.runners:
            self._follow(self._router.pass_on(runner, runner.call(lambda stage: stage.tick(now))))

    def _diagnose(self) -> None:
        self._moved |= self._addresses.changed(self._nodes[0], self._nodes[0].health)
        if self._diagnostics.get_subscription_count():
            report = DiagnosticArray(status=[node.status() for node in self._nodes])
            report.header.stamp = self._nodes[0].get_clock().now().to_msg()
            self._diagnostics.publish(report)

    def _work(self, records: Iterable[Any], second_camera: bool) -> None:
        can_repeat = not second_camera and {"skeleton", "fusion"} <= {node.stage_name for node in self._nodes}
        rest_ends_s = cpu_s = 0.0
        for record in records:
            if not self._nodes[0].settings.enabled:
                continue
            if isinstance(record, Frame) and time.monotonic() < rest_ends_s:
                self._follow(self._router.route(SkippedFrame(record.header)))
                self._budget.note_repeat(time.thread_time() - cpu_s)
                cpu_s = time.thread_time()
                continue
            # A recorded `/har/…` message goes out as if its node had made it.
            for runner in self._router.runners:
                if isinstance(record, runner.stage.GIVES):
                    runner.publish(record)
            routed = self._router.route(record, second_camera)
            self._follow(one for one in routed if not (second_camera and isinstance(one, Frame)))
            if isinstance(record, Frame) and (rest_s := self._budget.rest_s()):
                if can_repeat and self._budget.affords_repeats:
                    rest_ends_s, cpu_s = time.monotonic() + min(rest_s, _MOST_REPEATED_S), time.thread_time()
                else:
                    self._halt.wait(rest_s)

    def _defer(self, runner: Runner, job: Job) -> None:
        self._jobs.submit(
            lambda: self._follow(self._router.pass_on(runner, runner.run(job))), runner.stage.URGENT_JOBS
        )

    def _follow(self, records: Iterable[Any]) -> None:
        for record in records:
            for node in self._nodes:
                node.watch(record)

    def _subscribe(self, node: StageNode, kind: type) -> None:
        topic, clock = node.resolve_topic_name(TOPICS[kind]), LiveClock()

        def on_message(message: Any) -> None:
            try:
                record = restamped(to_record(kind, message), clock, time.time_ns())
            except HarError as error:
                node.health.refuse(topic, error)
            else:
                self._follow(self._router.route(record))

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

    def _feeds(self, source: Iterable[Any] | None) -> Iterator[tuple[Iterable[Any], bool]]:
        """Yield each camera's records, and whether it is the second one."""
        apart = [node for node in self._nodes if node.runner.stage.own_camera]
        on_main = [node for node in self._nodes if node not in apart]
        if source is not None:
            yield paced(source, self._halt), not on_main
        elif on_main:
            finders = [node for node in on_main if node.stage_name in ("skeleton", "object")]
            owner = finders[0] if finders else on_main[-1]
            settings = owner.settings
            choice = CameraChoice(
                settings.camera,
                settings.image_topic,
                settings.depth_topic,
                settings.transport,
                with_depth=bool(finders),
                optical_frame=settings.optical_frame,
                taken=_counter_camera(settings),
            )
            yield self._from_camera(owner, choice, on_main), False
        for node in apart if on_main or source is None else ():
            if counter_camera := _counter_camera(node.settings):
                yield self._from_camera(node, counter_camera, [node]), True

    def _from_camera(self, owner: StageNode, choice: CameraChoice, nodes: list[StageNode]) -> Iterator[Any]:
        camera = CameraInput(f"{owner.get_name()}_camera", choice, owner.health)
        camera.wants_frames = lambda: owner.settings.enabled and any(node.wants(Frame) for node in nodes)
        camera.wants_odometry = lambda: any(node.wants(RobotPose) for node in nodes)
        return camera.records(self._halt)


def _new_nodes(names: Iterable[str]) -> dict[str, StageNode]:
    return {name: (FusionNode if name == "fusion" else StageNode)(name) for name in names}


def _counter_camera(settings: CameraSettings) -> CameraChoice | None:
    return (
        CameraChoice.named(settings.counter_camera, settings.transport) if settings.counter_camera else None
    )
