"""The pose network runs as often as people's motion asks."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.perception.pace import Pace
from har_nodes.perception.tracking import PoseDetection, Track
from har_nodes.records import COCO_JOINTS, Frame, Header

WRIST, ANKLE = COCO_JOINTS.index("left_wrist"), COCO_JOINTS.index("left_ankle")
CHANGING, STILL = np.ones((60, 80), bool), np.zeros((60, 80), bool)


def person(stamp_s, joint=WRIST, shift_px=(0, 0)):
    """Someone 200 pixels tall, whose joints are in a row."""
    keypoints = np.array([(100 + 2 * index, 100, 0.9) for index in range(17)], np.float32)
    keypoints[joint, :2] += shift_px
    pose = PoseDetection(0.9, np.array([80.0, 20, 160, 220]), keypoints, 100, np.ones(1), np.zeros(0))
    return Track(1, pose, stamp_s, stamp_s, pose.center_px)


def runs_s(people_at, changed=CHANGING, duration_s=6, rate_hz=10):
    """Return when the network runs, at 10 Hz at most, with optical flow that never moves anyone."""
    pace, tracks, stamps_s = Pace(), [], []
    for stamp_s in (np.arange(10 * duration_s) / 10).tolist():
        if pace.is_due(tracks, stamp_s, rate_hz):
            pace.note_run(tracks := people_at(stamp_s), changed, 0.25, stamp_s)
            stamps_s.append(stamp_s)
    return np.array(stamps_s)


def swing(stamp_s):
    return 15 * math.sin(2 * math.tau * stamp_s + 0.5)


def test_someone_at_rest_gets_two_runs_a_second():
    assert np.diff(runs_s(lambda at_s: [person(at_s)]))[3:] == pytest.approx(0.5)


def test_a_higher_full_rate_raises_the_least_too():
    assert np.diff(runs_s(lambda at_s: [person(at_s)], rate_hz=50)) == pytest.approx(0.1)


def test_a_raised_hand_that_swings_keeps_the_full_rate_and_a_hanging_one_does_not():
    raised, hanging = (runs_s(lambda at_s, y=y: [person(at_s, WRIST, (swing(at_s), y))]) for y in (-30, 30))
    assert len(raised) > 50
    assert len(hanging) < 35


def test_a_joint_that_jumps_over_still_pixels_is_no_motion():
    def flickering(at_s):
        return [person(at_s, ANKLE, (60 * (round(10 * at_s) % 2), 0))]

    assert len(runs_s(flickering, STILL)) < 18
    assert len(runs_s(flickering, CHANGING)) == 60


def test_the_wait_ends_when_optical_flow_has_carried_a_joint_far():
    pace = Pace()
    for stamp_s in (0.0, 0.2, 0.6):
        pace.note_run([track := person(stamp_s)], CHANGING, 0.25, stamp_s)
    assert not pace.is_due([track], 0.7, 10)
    track.now.keypoints[ANKLE, 1] += 30
    assert pace.is_due([track], 0.7, 10)


def test_someone_who_is_lost_is_searched_for_at_the_full_rate():
    stamps_s = runs_s(lambda at_s: [person(at_s)] * (at_s < 2))
    after_s = np.diff(stamps_s[stamps_s >= 2])
    assert after_s[:9] == pytest.approx(0.1)
    assert after_s[12:] == pytest.approx(0.2)


@given(st.integers(0, 2**32 - 1))
def test_whatever_people_do_the_network_never_waits_over_half_a_second(seed):
    random = np.random.default_rng(seed)
    spread_px = 10 ** random.uniform(-1, 3)

    def anyone(at_s):
        return [person(at_s, random.integers(17), random.normal(0, spread_px, 2))] * (random.random() < 0.95)

    assert np.diff(runs_s(anyone, random.random((60, 80)) < 0.1)).max() < 0.501


def test_real_people_who_drift_slowly_are_followed_with_fewer_runs(finder, person_photo):
    runs, cpu_s, places = 0, finder.network.cpu_s, []
    for index in range(90):
        shifted = cv2.warpAffine(person_photo, np.array([[1, 0, index / 6], [0, 1, 0]]), (480, 640))
        people = finder.update(Frame(Header(index * 10**9 // 30), shifted)).skeletons
        runs, cpu_s = runs + (finder.network.cpu_s > cpu_s), finder.network.cpu_s
        places.append({one.id: one.joints_px[:, 0].mean() for one in people if one.confidence > 0.7})
    first, *_, last = places
    assert runs <= 20
    assert len(first) >= 2
    assert [last[key] - x_px for key, x_px in first.items()] == pytest.approx([15] * len(first), abs=6)
