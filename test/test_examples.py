import importlib.util
import json
import math
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from bag_writing import write_bag
from ros_harness import until
from scenes.answers import body, counter_at, header, person

from har_nodes.records import (
    COCO_JOINTS,
    Action,
    Activity,
    Counter,
    CounterObject,
    Event,
    EventKind,
    Header,
    People,
    Point,
    PositionSource,
    Skeletons,
    State,
)

EXAMPLES = Path(__file__).parents[1] / "examples"


def at(label, bearing_rad, range_m, person_id=1):
    return person(label, person_id=person_id, bearing_rad=bearing_rad, position=Point(0, 0, range_m))


@pytest.mark.parametrize(("stamped", "ending"), [(True, signal.SIGINT), (False, signal.SIGTERM)])
def test_the_robot_turns_to_an_eater_keeps_still_near_a_caller_and_always_stops(graph, stamped, ending):
    from geometry_msgs.msg import Twist, TwistStamped

    sent = graph.collect_messages(TwistStamped if stamped else Twist, "cmd_vel")
    script = EXAMPLES / "turn_toward_eating.py"
    example = graph.start(sys.executable, script, "--ros-args", "-p", f"stamped:={stamped}")

    def speeds():
        twists = [message.twist if stamped else message for message in sent]
        return [(round(twist.linear.x, 2), round(twist.angular.z, 2)) for twist in twists]

    def shows(people, expected):
        until(lambda: graph.publish(People(header(0), people)) or speeds()[-1:] == [expected], expected)

    shows((at("eating", 0.3, 2),), (0, 0.3))
    shows((at("eating", -1, 2), at("calling", 0, 4, 2)), (0, -0.5))
    shows((at("eating", 0.3, 2), at("texting", 0, 1, 2)), (0, 0))
    shows((at("eating", 0.4, 2),), (0, 0.4))
    shows((at("eating", np.nan, np.nan),), (0, 0))
    shows((at("eating", 0.2, 2),), (0, 0.2))
    until(lambda: speeds()[-1] == (0, 0), "a stop after the messages end")
    count = len(sent)
    time.sleep(0.3)
    assert len(sent) == count
    shows((at("eating", 0.2, 2),), (0, 0.2))
    example.process.send_signal(ending)
    assert example.wait() == 0
    until(lambda: speeds()[-1] == (0, 0), "a stop after the signal")
    assert {forward for forward, _ in speeds()} == {0}


@pytest.mark.skipif(
    not importlib.util.find_spec("tf2_ros"), reason="needs tf2, which comes with a ROS install"
)
@pytest.mark.parametrize(
    ("source", "range_m", "travel_m"),
    [
        (PositionSource.DEPTH, 5, 3.5),
        (PositionSource.BODY_SIZE, 5, 2.5),
        (PositionSource.BODY_SIZE, 2, 0.5),
        (PositionSource.DEPTH, 1, 0),
    ],
)
def test_nav2_is_sent_to_a_place_before_whoever_waves(graph, source, range_m, travel_m):
    from geometry_msgs.msg import PoseStamped
    from turtlebot3_frames import place_robot

    goals = graph.collect_messages(PoseStamped, "goal_pose")
    graph.start(sys.executable, EXAMPLES / "come_when_waved_at.py")
    place_robot(graph.node, x_m=1.0, y_m=2.0, yaw_rad=math.pi / 2)
    waver = person(
        "waving", person_id=2, position=Point(0.6 * range_m, -0.8, 0.8 * range_m), position_source=source
    )
    people = People(Header(10**9, "camera_rgb_optical_frame"), (at("eating", 0, 1), waver))
    until(lambda: graph.publish(people) or goals)
    place, turn = goals[0].pose.position, goals[0].pose.orientation
    assert goals[0].header.frame_id == "map"
    assert (place.x, place.y, place.z) == pytest.approx((1 + 0.6 * travel_m, 2 + 0.8 * travel_m, 0), abs=0.1)
    assert 2 * math.atan2(turn.z, turn.w) == pytest.approx(math.atan2(0.8, 0.6), abs=0.06)
    for _ in range(10):
        graph.publish(people), time.sleep(0.03)
    assert len(goals) == 1


def test_milk_is_announced_when_the_real_fusion_node_misses_it(graph):
    from std_msgs.msg import String

    speech = graph.collect_messages(String, "speech")
    example = graph.start(sys.executable, EXAMPLES / "announce_missing_item.py")
    graph.run_nodes("fusion")
    until(lambda: graph.node.count_subscribers("activity/events") and graph.node.count_publishers("speech"))
    names = ("bowl", "spoon", "cereal")
    for step in range(30):
        actions = [Action.MOVE if step == 5 * index + 1 else Action.UNCHANGED for index in range(3)]
        things = tuple(CounterObject(n + 1, names[n], action=actions[n]) for n in range(3))
        graph.publish(Counter(header(1 + step), objects=things))
        time.sleep(0.02)
    until(lambda: "For cereal, you still need the milk." in [message.data for message in speech])
    assert example.interrupt() == 0
    assert "Traceback" not in example.output


def test_the_alarm_is_raised_for_whoever_is_not_seen_to_get_up(graph):
    from std_msgs.msg import String

    alarms = graph.collect_messages(String, "alarm")
    example = graph.start(sys.executable, EXAMPLES / "alarm_when_down.py", "--ros-args", "-p", "after_s:=1.0")
    graph.publish(Event(header(0), EventKind.PERSON_ENTERED, person_id=1))
    until(lambda: graph.node.count_subscribers("activity/events") and graph.node.count_publishers("alarm"))
    for kind, person_id in (("DOWN", 1), ("UP", 1), ("DOWN", 2), ("LEFT", 2)):
        graph.publish(Event(header(1), EventKind[f"PERSON_{kind}"], "fall", person_id))
    until(lambda: alarms, "the alarm")
    assert [message.data for message in alarms] == ["Person 2 has been down for 1 s (fall)."]
    assert example.interrupt() == 0
    assert "Traceback" not in example.output


def test_openpose_files_reach_the_real_fusion_node_with_each_joint_under_its_name(graph, tmp_path):
    joints_px = body().joints_px
    places_in_body_25 = [0, 16, 15, 18, 17, 5, 2, 6, 3, 7, 4, 12, 9, 13, 10, 14, 11]
    keypoints = np.zeros((25, 3))
    keypoints[places_in_body_25] = np.c_[joints_px, np.full(17, 0.9)]
    for index in range(900):
        people = [{"pose_keypoints_2d": keypoints.ravel().tolist()}] * (index % 30 < 25)
        (tmp_path / f"clip_{index:012}_keypoints.json").write_text(json.dumps({"people": people}))
    answers, skeletons = graph.collect(Activity), graph.collect(Skeletons)
    graph.run_nodes("fusion")
    example = graph.start(sys.executable, EXAMPLES / "openpose_skeletons.py", tmp_path)
    until(lambda: any((one.person_id, one.posture) == (1, "standing") for one in answers), "someone standing")
    until(lambda: any(one.state == State.NO_PERSON for one in answers), "the empty frames")
    sent = until(lambda: [one for one in skeletons if one.skeletons], "a skeleton")[0]
    assert example.interrupt() == 0
    by_name = dict(zip(sent.joint_names, sent.skeletons[0].joints_px, strict=True))
    assert np.allclose([by_name[name] for name in COCO_JOINTS], joints_px)


def test_the_library_example_finds_the_people_in_a_video(tmp_path, weights, person_photo):
    writer = cv2.VideoWriter(str(tmp_path / "street.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (480, 640))
    for image in [cv2.resize(person_photo[:120], (480, 640))] * 5 + [person_photo] * 15:
        writer.write(image)
    writer.release()
    command = [sys.executable, EXAMPLES / "library_on_video.py", tmp_path / "street.avi"]
    environment = os.environ | {"HAR_WEIGHTS": str(weights)}
    lines = subprocess.check_output(command, text=True, env=environment).splitlines()
    assert lines[0].split() == ["0.0", "s", "NO_PERSON"]
    assert any("standing" in line or "walking" in line for line in lines[1:])


@pytest.mark.skipif(not importlib.util.find_spec("launch_testing"), reason="needs launch_testing")
@pytest.mark.parametrize(("label", "passes"), [("cup added", True), ("cup removed", False)])
def test_the_launch_testing_example_holds_a_bag_to_its_labels(graph, tmp_path, label, passes):
    actions = ("UNCHANGED", "UNCHANGED", "ADD", "UNCHANGED")
    bag = write_bag(tmp_path / "bag", [counter_at(50 + n, "cup", action) for n, action in enumerate(actions)])
    (labels := tmp_path / "labels.csv").write_text(f"start,end,label\n2,2,{label}\n")
    test = graph.start("launch_test", EXAMPLES / "test_bag_timeline.py", f"bag:={bag}", f"labels:={labels}")
    assert (test.wait() == 0) == passes
    assert ("Agrees with" if passes else "expected cup_removed") in test.output
