"""The parts of the nodes that need no DDS."""

import itertools

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: run `make setup`, then `. tools/env.sh`")

from har_nodes.fusion import health
from har_nodes.ros.dds_profile import BUFFER_BYTES, profile_variables
from har_nodes.ros.frame_loss import FrameLoss


@pytest.mark.parametrize(
    ("gaps", "busy", "lost_share"),
    [([1], 0, 0), ([1, 3], 0, 0.5), ([1, 3], 2, 0), ([1] * 59 + [300], 0, 0)],
    ids=["all arrive", "half are lost", "skipped while busy", "camera paused once"],
)
def test_only_frames_lost_on_the_way_count(gaps, busy, lost_share):
    loss = FrameLoss()
    for stamp in itertools.islice(itertools.accumulate(itertools.cycle(gaps)), 100):
        loss.update(stamp / 30, busy / 30)
    assert loss.lost_share == pytest.approx(lost_share, abs=0.02)


@pytest.mark.parametrize(
    ("environment", "buffer_bytes", "used"),
    [
        ({}, BUFFER_BYTES, True),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_LOCALHOST_ONLY": "0"}, BUFFER_BYTES, True),
        ({}, 212_992, False),
        ({"FASTRTPS_DEFAULT_PROFILES_FILE": "/etc/turtlebot4/fastdds_rpi.xml"}, BUFFER_BYTES, False),
        ({"ROS_DISCOVERY_SERVER": "127.0.0.1:11811"}, BUFFER_BYTES, False),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}, BUFFER_BYTES, False),
        ({"ROS_LOCALHOST_ONLY": "1"}, BUFFER_BYTES, False),
    ],
)
def test_our_dds_profile_gives_way_to_any_setting_of_the_user(environment, buffer_bytes, used):
    assert bool(profile_variables(environment, buffer_bytes)) == used


def test_our_dds_profile_gives_way_to_one_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "DEFAULT_FASTRTPS_PROFILES.xml").touch()
    assert not profile_variables({}, BUFFER_BYTES)


def test_each_cause_is_logged_once_and_again_when_it_comes_back(monkeypatch):
    lines = []
    node_health = health.Health(lines.append)
    for now_s, problem in enumerate(["absent"] * 2 + ["mute"] * 20 + [""] + ["mute"] * 20):
        monkeypatch.setattr(health.time, "monotonic", lambda now_s=now_s: now_s)
        node_health.report("images", problem)
    assert lines == ["absent", "mute", "mute"]
