import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.perception.tracking import PoseDetection, Tracker

RED, BLUE = np.eye(64)[48], np.eye(64)[3]


def person(x_px, clothing=RED, confidence=0.9):
    keypoints = np.column_stack([np.full(17, x_px), np.linspace(100, 400, 17), np.ones(17)])
    return PoseDetection(
        confidence, np.array([x_px - 50, 100, x_px + 50, 400.0]), keypoints, 170.0, clothing, RED
    )


def places(tracker):
    return {track.id: round(track.now.center_px[0]) for track in tracker.in_view}


@pytest.mark.parametrize("rate_hz", [2, 10, 30])
@pytest.mark.parametrize("second_clothing", [RED, BLUE], ids=["alike", "unlike"])
def test_two_people_who_cross_keep_their_ids(rate_hz, second_clothing):
    tracker = Tracker()
    for stamp_s in np.linspace(0, 3, 3 * rate_hz + 1):
        first_px, second_px = 50 + 170 * stamp_s, 560 - 170 * stamp_s
        hidden = abs(first_px - second_px) < 60
        tracker.update([person(first_px)] + [person(second_px, second_clothing)] * (not hidden), stamp_s, 0.4)
    assert places(tracker) == {1: 560, 2: 50}


def test_two_people_who_meet_and_turn_back_are_told_apart_by_their_clothes():
    tracker = Tracker()
    for stamp_s in np.linspace(0, 4, 41):
        gap_px = 15 + 150 * abs(stamp_s - 2)
        tracker.update([person(320 - gap_px), person(320 + gap_px, BLUE)], stamp_s, 0.4)
    assert places(tracker) == {1: 5, 2: 635}


@pytest.mark.parametrize(("clothing", "expected_id"), [(RED, 1), (BLUE, 2)], ids=["same", "another"])
def test_quick_turn_of_the_camera_is_told_from_another_person_by_the_clothes(clothing, expected_id):
    tracker = Tracker()
    tracker.update([person(600)], 0.0, 0.4)
    tracker.update([person(60, clothing)], 0.5, 0.4)
    assert places(tracker) == {expected_id: 60}


def test_doubtful_sighting_continues_a_person_but_starts_none():
    tracker = Tracker()
    tracker.update([person(100), person(500, confidence=0.3)], 0.0, 0.4)
    tracker.update([person(105, confidence=0.3), person(500, confidence=0.3)], 0.5, 0.4)
    assert places(tracker) == {1: 105}


@pytest.mark.parametrize(("away_s", "expected_id"), [(1.5, 1), (6.0, 2)])
def test_id_outlives_a_short_absence_only(away_s, expected_id):
    tracker = Tracker()
    tracker.update([person(100)], 0.0, 0.4)
    tracker.update([], 0.5, 0.4)
    assert places(tracker) == {}
    tracker.update([person(120)], away_s, 0.4)
    assert places(tracker) == {expected_id: 120}


def test_one_body_found_twice_is_one_person():
    tracker = Tracker()
    tracker.update([person(100), person(103, confidence=0.6)], 0.0, 0.4)
    assert places(tracker) == {1: 100}


@given(st.lists(st.lists(st.integers(0, 12), unique=True, max_size=5), max_size=20))
def test_everyone_seen_is_in_view_under_an_id_of_their_own(images):
    tracker = Tracker()
    for index, positions in enumerate(images):
        tracker.update([person(50.0 * position) for position in positions], index * 0.3, 0.4)
        assert sorted(places(tracker).values()) == sorted(50 * position for position in positions)
