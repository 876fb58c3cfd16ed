"""Finding a camera and getting its frames, over real DDS and without the networks."""

import itertools
import time
from contextlib import contextmanager

import numpy as np
import pytest
from ros_harness import PATIENCE_S, CompressedImage, Image, find_class, image_message

from har_nodes.fusion.health import Health
from har_nodes.messages.cameras import PRESETS
from har_nodes.records import Frame, RobotPose
from har_nodes.ros.camera import CameraInput
from har_nodes.ros.discovery import CameraChoice
from har_nodes.ros.session import ros_session

GRAY = np.full((48, 64, 3), 90, np.uint8)


class Watch:
    def __init__(self, camera, health):
        self._camera, self.health = camera, health

    def frame(self, condition=lambda frame: True):
        return self._take_until(lambda record: isinstance(record, Frame) and condition(record))

    def pose(self, busy_s):
        def is_pose(record):
            time.sleep(busy_s * isinstance(record, Frame))
            return isinstance(record, RobotPose)

        self._camera.wants_odometry = lambda: True
        return self._take_until(is_pose)

    def problem(self, subject, words):
        self._take_until(lambda _: words in self.health.problems().get(subject, ""))
        return self.health.problems()[subject]

    def _take_until(self, condition):
        deadline_s = time.monotonic() + PATIENCE_S
        while not condition(record := self._camera.take()):
            assert time.monotonic() < deadline_s, self.health.problems()
        return record


@pytest.fixture(scope="module")
def graph(shared_graph):
    with ros_session():
        yield shared_graph


@contextmanager
def watching(**choice):
    health = Health()
    with CameraInput("watcher", CameraChoice(**choice), health) as camera:
        yield Watch(camera, health)


@contextmanager
def depth_beside(graph, topic):
    """Yield what publishes a wall at 2 m, to be called with each color image's header."""
    publisher = graph.publisher(Image, topic or "unused/depth")
    yield lambda header: publisher.publish(image_message(header, np.full((24, 32), 2000, np.uint16), "16UC1"))
    graph.withdraw(topic or "unused/depth")


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_gets_its_color_and_depth(graph, name):
    topics = PRESETS[name]
    with (
        depth_beside(graph, topics.depth_topic) as depth,
        graph.filming(topics.color_topic, [GRAY], 30, before=depth, frozen=True) as stamps,
        watching(preset=name) as watch,
    ):
        frame = watch.frame(lambda frame: frame.depth_m is not None or not topics.depth_topic)
    assert frame.header.stamp_ns in stamps
    assert (frame.image_bgr == GRAY).all()
    assert frame.depth_m is None or frame.depth_m == pytest.approx(2.0)


@pytest.mark.parametrize("reliable", [True, False], ids=["reliable", "best effort"])
def test_publisher_may_start_before_us_and_be_replaced_by_one_of_the_other_kind(graph, reliable):
    end, stamps = graph.camera("image", [GRAY], 30, reliable)
    with watching(image_topic="image") as watch:
        assert watch.frame().header.stamp_ns in stamps
        end()
        with graph.filming("image", [GRAY], 30, not reliable) as stamps:
            watch.frame(lambda frame: frame.header.stamp_ns in stamps and len(stamps) > 15)
            (ours,) = graph.node.get_subscriptions_info_by_topic("/image")
            (theirs,) = graph.node.get_publishers_info_by_topic("/image")
    assert ours.qos_profile.reliability == theirs.qos_profile.reliability


def test_only_color_camera_is_found_and_so_is_its_depth_when_that_comes_later(graph):
    hooks = []
    with (
        watching() as watch,
        graph.filming("head/color/image_raw", [GRAY], before=lambda header: [hook(header) for hook in hooks]),
    ):
        assert watch.frame().depth_m is None
        with depth_beside(graph, "head/depth/image_raw") as depth:
            hooks.append(depth)
            watch.frame(lambda frame: frame.depth_m is not None)
            hooks.clear()
            watch.frame(lambda frame: frame.depth_m is None)


def test_two_cameras_are_listed_unless_one_watches_the_counter(graph):
    with graph.filming("front/image_raw", [GRAY]) as stamps, graph.filming("shelf/image_raw", [GRAY]):
        with watching() as watch:
            assert "/front/image_raw, /shelf/image_raw" in watch.problem("images", "several cameras")
            assert "camera" not in watch.health.facts
        with watching(taken=CameraChoice.named("shelf/image_raw", "raw")) as watch:
            assert watch.frame().header.stamp_ns in stamps


def test_silence_is_explained_as_its_cause_changes(graph):
    topic = "camera/image_raw"
    with watching(preset="turtlebot3") as watch:
        assert f"no images on /{topic}" in watch.problem("images", "Start the camera")
        for kind, name, reliable, words in [
            (Image, "usb/image_raw", True, "Set image_topic to one that is there: /usb/image_raw"),
            (CompressedImage, f"{topic}/compressed", True, "Set transport to compressed"),
            (Image, topic, True, "its publisher sends nothing"),
            (Image, topic, False, "make the camera's publisher reliable"),
        ]:
            graph.publisher(kind, name, reliable)
            watch.problem("images", words)
            graph.withdraw(name)


def test_compressed_transport_reads_the_compressed_copy(graph):
    with (
        graph.filming("camera/image_raw/compressed", [GRAY], 30, frozen=True),
        watching(preset="turtlebot3", transport="compressed") as watch,
    ):
        assert watch.frame().image_bgr == pytest.approx(GRAY, abs=2)


def test_frames_that_a_best_effort_publisher_loses_are_named_with_the_fix(graph):
    stamps_ns = itertools.accumulate(gap * 10**9 for gap in itertools.cycle([1, 4, 1, 6]))
    with (
        graph.filming("image", [GRAY], 30, reliable=False, stamp_ns=stamps_ns.__next__),
        watching(image_topic="image") as watch,
    ):
        assert "set transport to compressed" in watch.problem("frame loss", "frames on /image are lost")


def test_reader_that_was_busy_gets_the_newest_frame(graph):
    with watching(image_topic="image") as watch:
        with graph.filming("image", [GRAY], 30):
            watch.frame()
        publisher = graph.publisher(Image, "image", subscribers=1)
        for stamp_s in range(1, 6):
            header = Image().header
            header.stamp.sec = stamp_s
            publisher.publish(image_message(header, GRAY))
        time.sleep(0.3)
        assert watch.frame().header.stamp_s == 5
    graph.withdraw("image")


def test_reader_that_is_always_behind_still_gets_odometry(graph):
    odometry = find_class("nav_msgs/msg/Odometry")
    publisher = graph.publisher(odometry, "odom")
    with (
        graph.filming(
            "image", [GRAY], 60, before=lambda header: publisher.publish(odometry(header=header))
        ) as stamps,
        watching(image_topic="image") as watch,
    ):
        for _ in range(3):
            assert watch.pose(busy_s=0.1).header.stamp_ns in stamps


@pytest.mark.parametrize(
    ("choice", "frame_id"),
    [
        ({"preset": "turtlebot3"}, "camera_rgb_optical_frame"),
        ({"preset": "turtlebot3", "optical_frame": "mast_optical"}, "mast_optical"),
        ({"image_topic": "camera/image_raw"}, "camera"),
    ],
)
def test_frames_are_in_the_robots_optical_frame(graph, choice, frame_id):
    with graph.filming("camera/image_raw", [GRAY]), watching(**choice) as watch:
        assert watch.frame().header.frame_id == frame_id


def test_silent_rgbd_preset_names_the_drivers_settings(graph):
    with watching(preset="turtlebot4_rgbd") as watch:
        assert "i_pipeline_type" in watch.problem("images", "rgb.i_publish_topic")
