"""A ROS camera as a stream of frames: always the newest, never a backlog."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from har_nodes.errors import HarError
from har_nodes.fusion.health import Health
from har_nodes.messages.cameras import Camera, is_compressed_topic
from har_nodes.messages.clock import LiveClock, restamped
from har_nodes.messages.convert import to_robot_pose
from har_nodes.messages.frames import FrameAssembler
from har_nodes.records import Frame, RobotPose
from har_nodes.ros.discovery import CameraChoice, CameraSearch, why_silent
from har_nodes.ros.frame_loss import FrameLoss, loss_advice
from har_nodes.ros.topics import MatchedSubscription

_CHECK_PERIOD_S = 0.25
_SILENCE_S = 1.5
_DEPTH_WAIT_S = 0.02
# A reliable publisher resends part of a large frame along with the next, and the two then arrive together.
_QUEUED_FRAMES = 2
_STALE_AFTER_S = 0.07
_SPINS_TO_CATCH_UP = 6  # One for each of four subscriptions, one that ends the round, and the newer frame.
_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


class CameraInput:
    """Has a bare node and an executor of its own, for the thread that calls `take`.

    The queues are short and are read only when that thread is free, so DDS itself drops the frames that
    there is no time for, before Python pays to convert them.
    """

    def __init__(self, name: str, choice: CameraChoice, health: Health) -> None:
        self.wants_frames: Callable[[], bool] = lambda: True
        self.wants_odometry: Callable[[], bool] = lambda: False
        self._health, self._lossy = health, choice.transport == "compressed"
        no_clock = [Parameter("use_sim_time", value=False)]  # /clock would only keep this thread awake.
        self._node = Node(
            name, start_parameter_services=False, enable_rosout=False, parameter_overrides=no_clock
        )
        self._search = CameraSearch(self._node, choice)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self._camera: Camera | None = None
        self._arriving: Camera | None = None
        self._images: list[MatchedSubscription] = []
        self._info: Subscription | None = None
        self._odometry: Subscription | None = None
        self._clock, self._loss = LiveClock(), FrameLoss()
        self._color: Any = None
        self._pose: RobotPose | None = None
        self._shape: tuple[int, ...] = ()
        self._checked_s = -math.inf
        self._subscribed_s = self._arrived_s = time.monotonic()
        self._given_s: float | None = None
        self._busy_s = 0.0

    def take(self) -> Frame | RobotPose | None:
        """Wait a moment for the next record."""
        if self._given_s is not None:
            self._busy_s, self._given_s = time.monotonic() - self._given_s, None
            # Read all that has queued up meanwhile, so that the newer frame takes the older one's place.
            for _ in range(_SPINS_TO_CATCH_UP if self._busy_s > _STALE_AFTER_S else 0):
                self._executor.spin_once(0)
        if time.monotonic() - self._checked_s >= _CHECK_PERIOD_S:
            self._check()
        if not (self._pose or self._has_frame()):
            self._executor.spin_once(_CHECK_PERIOD_S if self._color is None else _DEPTH_WAIT_S)
        if self._pose:
            pose, self._pose = self._pose, None
            return pose
        return self._assemble() if self._has_frame() else None

    def records(self, stop: threading.Event) -> Iterator[Frame | RobotPose]:
        with self:
            while not stop.is_set():
                if record := self.take():
                    yield record

    def __enter__(self) -> "CameraInput":
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown()
        self._node.destroy_node()

    def _has_frame(self) -> bool:
        if self._color is None:
            return False
        return time.monotonic() - self._arrived_s >= _DEPTH_WAIT_S or not self._assembler.awaits_depth(
            self._color
        )

    def _on_color(self, message: Any) -> None:
        self._color, self._arrived_s = message, time.monotonic()

    def _on_info(self, message: CameraInfo) -> None:
        """One is enough until the image changes size, and thirty a second cost CPU."""
        self._assembler.add_info(message)
        self._info = self._unsubscribe(self._info)

    def _on_odometry(self, message: Odometry) -> None:
        try:
            self._pose = to_robot_pose(message)
        except HarError as error:
            self._health.refuse("odom", error)

    def _assemble(self) -> Frame | None:
        assert self._camera
        color, self._color = self._color, None
        self._given_s = self._arrived_s
        try:
            frame = restamped(self._assembler.assemble(color), self._clock, time.time_ns())
        except HarError as error:
            self._health.refuse(self._camera.color_topic, error)
            return None
        if self._shape not in ((), frame.image_bgr.shape):
            self._ask_for_info()
        self._shape = frame.image_bgr.shape
        self._loss.update(frame.header.stamp_s, self._busy_s)
        return frame

    def _check(self) -> None:
        self._checked_s = now_s = time.monotonic()
        wanted = self.wants_frames()
        self._subscribe(self._search.camera() if wanted else None)
        for subscription in self._images:
            subscription.match()
        silent = wanted and now_s - max(self._arrived_s, self._subscribed_s) > _SILENCE_S
        problem = self._search.problem if silent else ""
        if silent and self._camera:
            self._ask_for_info()
            problem = why_silent(self._node, self._camera.color_topic)
        self._health.report("images", problem, severe=True)
        self._report_quality(flowing=wanted and not silent)
        arriving = self._camera if self._arrived_s > self._subscribed_s and not silent else None
        if arriving and arriving != self._arriving:
            self._health.tell(f"Images arrive on {arriving.color_topic}")
        self._arriving = arriving
        if not (wanted and self.wants_odometry()):
            self._odometry = self._unsubscribe(self._odometry)
        elif not self._odometry:
            self._odometry = self._node.create_subscription(Odometry, "odom", self._on_odometry, _NEWEST)

    def _report_quality(self, flowing: bool) -> None:
        camera = self._camera if flowing and self._shape else None
        loss = depth = ""
        if camera and not self._images[-1].reliable and self._loss.lost_share > 0.2:
            loss = f"frames on {camera.color_topic} are lost on the way: {loss_advice(camera.color_topic)}"
        if camera and camera.depth_topic and self._assembler.depth_note and self._loss.settled:
            depth = f"going on without {camera.depth_topic}: {self._assembler.depth_note}"
        self._health.report("frame loss", loss)
        self._health.report("depth", depth)
        self._health.report("camera info", self._assembler.info_note if camera else "")
        self._health.facts["frames a second"] = f"{self._loss.rate_hz if camera else 0:.1f}"

    def _subscribe(self, camera: Camera | None) -> None:
        if camera == self._camera:
            return
        for subscription in self._images:
            subscription.close()
        self._camera, self._images, self._color, self._loss = camera, [], None, FrameLoss()
        self._info, self._subscribed_s = self._unsubscribe(self._info), time.monotonic()
        if camera is None:
            return
        self._assembler = FrameAssembler(camera)
        self._health.facts["camera"] = camera.color_topic
        self._ask_for_info()
        for topic, queued, callback in (
            (camera.depth_topic, 1, self._assembler.add_depth),  # First, so that it is read before its color.
            (camera.color_topic, _QUEUED_FRAMES, self._on_color),
        ):
            if topic:
                kind = CompressedImage if is_compressed_topic(topic) else Image
                self._images.append(
                    MatchedSubscription(self._node, kind, topic, queued, callback, self._lossy)
                )

    def _ask_for_info(self) -> None:
        if self._camera and not self._info:
            self._info = self._node.create_subscription(
                CameraInfo, self._camera.info_topic, self._on_info, _NEWEST
            )

    def _unsubscribe(self, subscription: Subscription | None) -> Subscription | None:
        if subscription:
            self._node.destroy_subscription(subscription)
        return None
