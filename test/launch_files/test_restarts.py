"""`ros2 launch`, as a user types it, when a node dies and when it is set up wrongly."""

import os
import shutil
import signal

import pytest
from bag_writing import write_bag
from hosts import new_host
from ros_harness import more, until
from sample_photo import street_photo

from har_nodes.records import Activity, Counter, Embedding, Frame, Header, Objects, Skeletons, State
from har_nodes.ros.dds_profile import BUFFER_BYTES, profile_variables

pytestmark = pytest.mark.skipif(
    not shutil.which("ros2"), reason="needs `ros2`, which comes with a ROS install"
)
LAUNCH = ("ros2", "launch", "har_nodes")


def test_killed_node_is_missed_by_name_and_restarted_while_the_rest_carry_on(encoder_weights, tmp_path):
    with new_host("robot") as robot:
        robot.call(kill_each_node, tmp_path, encoder_weights)


def kill_each_node(graph, weights):
    # Over UDP, whatever this machine's buffer: a killed reader can jam Fast DDS's shared memory for everyone.
    os.environ.update(profile_variables(os.environ, BUFFER_BYTES))
    heard = {kind: graph.collect(kind) for kind in (Skeletons, Objects, Embedding, Counter, Activity)}
    health = graph.diagnostics()
    launch = graph.start(
        *LAUNCH, "har.launch.py", "camera:=turtlebot3", "composed:=false", f"weights:={weights}"
    )
    graph.camera("camera/image_raw", [street_photo()[::2, ::2]], rate_hz=5)
    until(lambda: all(heard.values()) and heard[Activity][-1].state >= State.UNKNOWN)

    def process_id(node):
        (child,) = (child for child in launch.children() if f"\0{node}\0" in (child / "cmdline").read_text())
        return int(child.name)

    until(lambda: health["fusion_node"].message == "OK")
    fusion = process_id("fusion")
    for node, kind, others in [
        ("skeleton", Skeletons, (Objects, Counter)),
        ("object", Objects, (Skeletons, Counter)),
        ("motion", Counter, (Skeletons, Objects)),
    ]:
        known = len(heard[Activity])
        os.kill(victim := process_id(node), signal.SIGKILL)
        until(lambda node=node: f"is the {node} node running" in health["fusion_node"].message, f"no {node}")
        for other in others:
            more(heard[other])
        if node == "skeleton":
            assert State.NO_INPUT in {activity.state for activity in heard[Activity][known:]}
        more(heard[kind])
        until(lambda: heard[Activity][-1].state >= State.UNKNOWN)
        until(lambda: health["fusion_node"].message == "OK")
        assert process_id(node) != victim
    # The encoder is back before the pause between its looks has grown long enough to be told.
    os.kill(process_id("encoder"), signal.SIGKILL)
    until(lambda: launch.output.count("process started") == 9, "the fourth restart")
    more(heard[Embedding])
    assert process_id("fusion") == fusion


def test_configuration_error_stops_the_launch_and_is_not_restarted(graph, weights):
    launch = graph.start(
        *LAUNCH, "har.launch.py", "composed:=false", "nodes:=motion,fusion", "model:=gone.npz"
    )
    assert launch.wait() != 0
    assert launch.output.count("gone.npz: No such file") == 1
    assert launch.output.count("process started") == 2
    assert "Traceback" not in launch.output


def test_cut_off_bag_stops_the_replay_with_one_clear_line(graph, person_photo, tmp_path):
    bag = write_bag(tmp_path / "cut.bag", [Frame(Header(10**9), person_photo)])
    bag.write_bytes(bag.read_bytes()[:100_000])
    launch = graph.start(*LAUNCH, "replay.launch.py", f"bag:={bag}")
    assert launch.wait() != 0
    assert "rosbag reindex" in launch.output
    assert "Traceback" not in launch.output
