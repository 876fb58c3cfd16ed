"""`har doctor`'s checks of the ROS graph. They receive the camera just as the nodes do."""

import os
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy

from har_nodes.doctor.findings import Finding, Verdict, judge
from har_nodes.fusion.health import Health
from har_nodes.perception.blindness import BlindnessCheck
from har_nodes.records import Frame, RobotPose
from har_nodes.ros.camera import CameraInput
from har_nodes.ros.discovery import CameraChoice
from har_nodes.ros.listen import command_node

_DISCOVERY_S = 6.0  # Two of Fast DDS's announcements.
_MIN_RATE_HZ = 2.0
_MAX_SKEW_S = 1.0
_NETWORK_SETTINGS = (
    "ROS_DOMAIN_ID",
    "ROS_AUTOMATIC_DISCOVERY_RANGE",
    "ROS_LOCALHOST_ONLY",
    "ROS_DISCOVERY_SERVER",
)


@dataclass
class _Sample:
    """What the camera and the odometry gave. A lag is this host's clock minus a stamp."""

    health: Health = field(default_factory=Health)
    frame: Frame | None = None
    blindness: BlindnessCheck = field(default_factory=BlindnessCheck)
    picture_problem: str = ""
    arrivals_s: list[float] = field(default_factory=list)
    image_lags_s: list[float] = field(default_factory=list)
    odometry_lags_s: list[float] = field(default_factory=list)

    def take(self, record: Frame | RobotPose | None) -> None:
        if isinstance(record, Frame):
            self.frame, self.picture_problem = record, self.blindness.problem(record, may_freeze=True)
            self.arrivals_s.append(time.monotonic())
            self.image_lags_s.append(time.time() - record.header.stamp_s)
        elif record:
            self.odometry_lags_s.append(time.time() - record.header.stamp_s)


def check_graph(choice: CameraChoice, duration_s: float) -> Iterator[Finding]:
    sample, reports = _Sample(), dict[str, DiagnosticStatus]()

    def on_diagnostics(array: DiagnosticArray) -> None:
        reports.update({status.name: status for status in array.status})

    with command_node("doctor") as (node, executor):
        node.create_subscription(DiagnosticArray, "diagnostics", on_diagnostics, 10)
        with CameraInput(f"{node.get_name()}_camera", choice, sample.health) as camera:
            camera.wants_odometry = lambda: True
            give_up_s = time.monotonic() + _DISCOVERY_S
            while time.monotonic() < (sample.arrivals_s[0] + duration_s if sample.frame else give_up_s):
                sample.take(camera.take())
                executor.spin_once(0)
        yield _discovery(node, sample)
        yield from _camera(node, sample)
    for name, status in sorted(reports.items()):
        if status.hardware_id == "har_nodes":
            first, *others = status.message.splitlines() or [""]
            problem = f"{first} (and {len(others)} more on /diagnostics)" if others else first
            problem = "" if status.level == DiagnosticStatus.OK else problem
            yield judge("nodes", problem and f"{name}: {problem}", f"{name} runs, and reports no problem")


def _discovery(node: Node, sample: _Sample) -> Finding:
    others = [name for name in node.get_node_names() if not name.startswith(node.get_name())]
    settings = ", ".join(f"{name}={os.environ[name]}" for name in _NETWORK_SETTINGS if os.environ.get(name))
    problem = ""
    if not others and not sample.frame:
        fix = (
            "a Discovery Server client lists nothing: give --camera, or export ROS_SUPER_CLIENT=true"
            if os.environ.get("ROS_DISCOVERY_SERVER")
            else "start the robot, and give this shell its ROS_DOMAIN_ID and discovery settings"
        )
        problem = f"no other node is visible ({settings or 'default settings'}): {fix}"
    return judge("discovery", problem, f"{len(others)} other nodes ({settings or 'default settings'})")


def _camera(node: Node, sample: _Sample) -> Iterator[Finding]:
    problems, frame = sample.health.problems(), sample.frame
    topic = sample.health.facts.get("camera", "")
    refused = problems.get(f"refused on {topic}", "")
    if frame is None and not refused:
        yield Finding(
            Verdict.FAILURE, "camera", problems.get("images", "the camera appeared too late: try again")
        )
        return
    yield judge("camera", problems.get("images", ""), topic, Verdict.FAILURE)
    offers = {info.qos_profile.reliability for info in node.get_publishers_info_by_topic(topic)}
    reliability = "best effort" if ReliabilityPolicy.BEST_EFFORT in offers else "reliable"
    yield Finding(Verdict.OK, "QoS", f"{reliability}; the nodes match the publisher")
    size = "{1}x{0}".format(*frame.image_bgr.shape) if frame else ""
    problem = refused and f"{refused}. Set the driver to a supported encoding, such as rgb8"
    yield judge("encoding", problem, f"decodes, {size}", Verdict.FAILURE)
    if frame is None:
        return

    yield judge("picture", sample.picture_problem, "shows detail")
    arrivals_s = sample.arrivals_s
    rate_hz = (len(arrivals_s) - 1) / max(arrivals_s[-1] - arrivals_s[0], 1e-3)
    slow = (
        f"{rate_hz:.1f} Hz is too slow: raise the camera's rate, or across Wi-Fi set transport to compressed"
    )
    yield judge("rate", slow if rate_hz < 0.9 * _MIN_RATE_HZ else "", f"{rate_hz:.1f} Hz")
    yield judge("frame loss", problems.get("frame loss", ""), "none noticed")
    no_info = "none, so bearings are guessed: calibrate the camera, or set field_of_view_deg"
    yield judge("camera info", "" if frame.intrinsics else problems.get("camera info", no_info), "there")
    depth = "none; range comes from body size" if frame.depth_m is None else "aligned with color"
    yield judge("depth", problems.get("depth", ""), depth)
    yield _clocks(sample)


def _clocks(sample: _Sample) -> Finding:
    lags_s = {"images": statistics.median(sample.image_lags_s)}
    if sample.odometry_lags_s:
        lags_s["odometry"] = statistics.median(sample.odometry_lags_s)
    told = ", ".join(f"{name} {lag_s:.2f} s" for name, lag_s in lags_s.items())
    problem = ""
    if max(map(abs, lags_s.values())) > _MAX_SKEW_S:
        problem = (
            f"stamps are behind this host's clock by: {told}. Recognition works, but /activity carries the "
            "images' stamps, as it should for a bag. For a live camera, synchronize the hosts with chrony"
        )
    return judge("clocks", problem, f"age on arrival: {told}")
