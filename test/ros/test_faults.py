"""One process with all the nodes lives through every fault in this file."""

import array
import itertools
import time
from dataclasses import dataclass

import cv2
import numpy as np
import pytest
from ros_harness import Image, Program, find_class, image_message, more, until

from har_nodes.messages.cameras import PRESETS
from har_nodes.records import Activity, Counter, Event, EventKind, Label, Objects, PositionSource, State

CAMERA = PRESETS["xtion"]


@dataclass
class Robot:
    program: Program
    heard: dict
    health: dict
    photo: np.ndarray

    def answer(self, condition=lambda activity: True):
        """Wait for the next answer about a person that meets `condition`."""
        activities = self.heard[Activity]
        known = len(activities)
        return until(lambda: [a for a in activities[known:] if a.state >= State.UNKNOWN and condition(a)])[0]

    def complains(self, node, words):
        until(lambda: words in self.health[node].message, f"{node} to say {words!r}")
        return self.health[node]

    def falls_silent(self):
        until(lambda: self.heard[Activity][-1].state == State.NO_INPUT, "NO_INPUT")


@pytest.fixture(scope="module")
def graph(shared_graph):
    return shared_graph


@pytest.fixture(scope="module")
def running(graph, weights, person_photo):
    heard = {kind: graph.collect(kind) for kind in (Activity, Event, Label, Objects, Counter)}
    program = graph.run_nodes(camera="xtion", weights=weights)
    return Robot(program, heard, graph.diagnostics(), cv2.resize(person_photo, (240, 320)))


@pytest.fixture
def robot(running):
    yield running
    assert running.program.process.poll() is None
    assert "Traceback" not in running.program.output


def test_lost_camera_is_no_input_with_its_cause_and_may_come_back_at_another_size(graph, robot):
    robot.program.says(f"no images on /{CAMERA.color_topic}: nobody publishes it")
    with graph.filming(CAMERA.color_topic, [robot.photo]):
        small = robot.answer()
        robot.program.says(f"Images arrive on /{CAMERA.color_topic}")
        until(lambda: "no images" not in robot.health["skeleton_node"].message)
    robot.falls_silent()

    silent = more(robot.heard[Activity], 2)
    assert {(a.state, a.label, a.posture, a.person_id) for a in silent} == {(State.NO_INPUT, "", "", 0)}
    assert robot.heard[Label][-1].data == "no_input"
    kinds = [event.kind for event in robot.heard[Event]]
    assert kinds.count(EventKind.ACTIVITY_STARTED) == kinds.count(EventKind.ACTIVITY_ENDED)
    assert robot.complains("skeleton_node", f"no images on /{CAMERA.color_topic}").level == b"\x02"

    with graph.filming(CAMERA.color_topic, [cv2.resize(robot.photo, (480, 640))]):
        assert robot.answer().box_px[3] > 1.5 * small.box_px[3]


def test_no_input_comes_within_two_seconds(graph, robot):
    def delay_s():
        with graph.filming(CAMERA.color_topic, [robot.photo]) as stamps:
            robot.answer()
        robot.falls_silent()
        return robot.heard[Activity][-1].header.stamp_s - stamps[-1] / 1e9

    assert any(delay_s() < 2 for _ in range(3))  # A busy machine may stall the nodes once.


@pytest.mark.parametrize(
    "stamp_ns",
    [lambda: 0, lambda: time.time_ns() - 3 * 10**9, lambda: 10**18, lambda: time.time_ns() // 10**9 * 10**9],
    ids=["zero", "3 s late", "stuck", "repeated"],
)
def test_bad_stamps_keep_time_and_ids_going(graph, robot, stamp_ns):
    with graph.filming(CAMERA.color_topic, [robot.photo], stamp_ns=stamp_ns) as stamps:
        until(lambda: len(stamps) > 14)
        answers = [robot.answer() for _ in range(5)]
    assert all(a.header.stamp_ns < b.header.stamp_ns for a, b in itertools.pairwise(answers))
    assert len({answer.person_id for answer in answers}) == 1


def test_depth_gives_the_distance_while_it_is_aligned_and_lasts(graph, robot):
    depth, info = graph.publisher(Image, CAMERA.depth_topic), find_class("sensor_msgs/msg/CameraInfo")
    matrix, wall = [300.0, 0.0, 120.0, 0.0, 300.0, 160.0, 0.0, 0.0, 1.0], {}

    def publish_depth(header):
        graph.publisher(info, CAMERA.info_topic).publish(info(header=header, width=240, height=320, k=matrix))
        if sent := dict(wall):
            header = type(header)(stamp=header.stamp, frame_id=sent["frame_id"])
            depth.publish(image_message(header, sent["pixels"], sent["encoding"]))

    def from_depth(activity):
        return activity.position_source == PositionSource.DEPTH

    with graph.filming(CAMERA.color_topic, [robot.photo], before=publish_depth):
        wall.update(frame_id="camera", pixels=np.full((320, 240), 2500, np.uint16), encoding="16UC1")
        assert robot.answer(from_depth).position.z == pytest.approx(2.5)
        wall.update(frame_id="depth_camera")
        robot.complains("skeleton_node", "not aligned")
        assert not from_depth(robot.answer())
        holed_m = np.resize(np.array([3.5, 3.5, np.nan, 3.5, 0, 3.5, 3.5], np.float32), (160, 120))
        wall.update(frame_id="camera", pixels=holed_m, encoding="32FC1")
        assert robot.answer(from_depth).position.z == pytest.approx(3.5)
        wall.clear()
        robot.complains("skeleton_node", "depth images have stopped")
        assert robot.answer().position_source == PositionSource.BODY_SIZE


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ({"data": array.array("B", bytes(999))}, "999 bytes"),
        ({"encoding": "h264"}, "h264"),
        ({"height": 9000}, "8192"),
    ],
    ids=["truncated", "unknown encoding", "too large"],
)
def test_bad_images_are_refused_by_name_between_good_ones(graph, robot, damage, words):
    def publish_damaged(header):
        message = image_message(header, robot.photo)
        for name, value in damage.items():
            setattr(message, name, value)
        graph.publisher(Image, CAMERA.color_topic).publish(message)
        time.sleep(0.1)

    with graph.filming(CAMERA.color_topic, [robot.photo], before=publish_damaged) as stamps:
        assert CAMERA.color_topic in robot.complains("skeleton_node", words).message
        robot.answer(lambda activity: activity.header.stamp_ns >= stamps[0])


def test_disabled_nodes_take_no_images_and_next_to_no_cpu(graph, robot):
    with graph.filming(CAMERA.color_topic, [robot.photo, robot.photo[:, ::-1]], 30):
        robot.answer()
        assert graph.set_parameter("fusion_node", "enabled", False).successful
        until(lambda: graph.node.count_subscribers(CAMERA.color_topic) == 0)
        robot.falls_silent()
        before_s, objects = robot.program.cpu_s(), len(robot.heard[Objects])
        assert {activity.state for activity in more(robot.heard[Activity], 2)} == {State.NO_INPUT}
        assert robot.program.cpu_s() - before_s < 0.15
        assert len(robot.heard[Objects]) == objects

        assert graph.set_parameter("skeleton_node", "enabled", True).successful
        robot.answer()


@pytest.mark.parametrize(
    ("node", "name", "value", "words"),
    [
        ("skeleton_node", "person_confidence", 7.0, "out of range"),
        ("skeleton_node", "person_confidence", float("nan"), "out of range"),
        ("skeleton_node", "pose_rate_hz", "fast", "valid number"),
        ("skeleton_node", "max_people", "all", "type"),
        ("object_node", "camera", "astra", "read-only"),
        ("object_node", "no_such_thing", 1, "declared"),
        ("motion_node", "gallery", "~nobody_at_all/gallery.npz", "gallery.npz"),
        ("motion_node", "calibration", "/", "cannot read"),
        ("fusion_node", "model", "x" * 5000, "too long"),
        ("fusion_node", "recipes", "gone.yaml", "gone.yaml"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_invalid_parameter_is_refused_with_the_reason(graph, robot, node, name, value, words):
    result = graph.set_parameter(node, name, value)
    assert not result.successful
    assert words in result.reason


def test_threshold_changes_while_running(graph, robot):
    with graph.filming(CAMERA.color_topic, [robot.photo]):
        robot.answer()
        assert graph.set_parameter("object_node", "object_probability", 1).successful
        until(lambda: not robot.heard[Objects][-1].objects)
        assert graph.set_parameter("object_node", "object_probability", 0.15).successful
        until(lambda: robot.heard[Objects][-1].objects)


def test_covered_lens_is_no_input_with_its_reason(graph, robot):
    with graph.filming(CAMERA.color_topic, [robot.photo // 255]):
        assert robot.complains("skeleton_node", "the camera is blind").level == b"\x02"
        assert {activity.state for activity in more(robot.heard[Activity], 5)} == {State.NO_INPUT}


def test_frozen_camera_is_no_input_until_it_thaws(graph, robot):
    with graph.filming(CAMERA.color_topic, [robot.photo], frozen=True) as stamps:
        robot.answer()
        robot.complains("skeleton_node", "the camera is frozen")
        assert robot.heard[Activity][-1].state == State.NO_INPUT
        assert stamps[-1] - stamps[0] > 4.9e9
    with graph.filming(CAMERA.color_topic, [robot.photo]):
        robot.answer()
