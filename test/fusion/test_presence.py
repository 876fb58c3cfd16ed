"""Presence's rules, on scripted boxes and looks. test_presence_on_video has the networks."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes.answers import body, header

from har_nodes.classifier.posture import SIGHTS, bundled_posture_model
from har_nodes.fusion.presence import Presence
from har_nodes.perception.surroundings import floor_boxes
from har_nodes.records import DetectedObject, Embedding, EventKind, Objects, Skeleton, Skeletons

SIZE_PX = np.array([640, 480])


class Room:
    def __init__(self):
        looks = {"look_weights": 9 * np.eye(len(SIGHTS)), "look_intercept": np.zeros(len(SIGHTS))}
        self.presence = Presence(replace(bundled_posture_model(), encoder="net", **looks))
        self.time_s, self.events = 0.0, []

    def show(self, seconds, *people, sight="", objects=None):
        if sight:
            box_px = people[0].box_px if people else floor_boxes(SIZE_PX)[0]
            vector = np.eye(len(SIGHTS))[SIGHTS.index(sight)]
            self.presence.remember(Embedding(header(self.time_s), 0, "net", box_px, vector))
        for _ in range(round(seconds * 10)):
            now = header(self.time_s)
            present = self.presence.update(
                Skeletons(now, 640, 480, skeletons=people), objects and Objects(now, objects)
            )
            self.events += present.events
            self.time_s += 0.1
        return present.postures

    def go_down(self, seconds, top_px=380, sight="lying_on_floor"):
        self.show(2, body(), sight=sight and "standing")
        for top in np.linspace(80, top_px, round(seconds * 10)):
            self.show(0.1, replace(held(top), confidence=0.5))
        return self.show(2.5, held(top_px), sight=sight)

    @property
    def told(self):
        return [f"{event.kind.name} {event.label}".strip() for event in self.events]


def held(top_px, left_px=250):
    return Skeleton(1, 0.0, np.array([left_px, top_px, left_px + 200, 430], np.float32))


@pytest.mark.parametrize(
    ("seconds", "top_px", "sight", "down"),
    [
        (0.8, 380, "lying_on_floor", ["PERSON_DOWN fall"]),
        (0.8, 380, "", ["PERSON_DOWN fall"]),
        (3.0, 380, "lying_on_floor", ["PERSON_DOWN on_floor"]),
        (0.8, 260, "lying_on_furniture", []),
    ],
)
def test_only_a_sudden_descent_to_the_floor_is_a_fall(seconds, top_px, sight, down):
    room = Room()
    assert room.go_down(seconds, top_px, sight) == {1: "lying"}
    assert room.told == ["PERSON_ENTERED", *down]


def test_a_quick_crouch_is_bending():
    room = Room()
    assert room.go_down(0.6, 250, "bending") == {1: "bending"}
    assert room.told == ["PERSON_ENTERED"]


def test_a_fall_is_told_once_and_ends_when_they_stand_and_not_when_they_sit_up():
    (room := Room()).go_down(0.8)
    room.show(20, held(380))
    room.show(3, held(290), sight="sitting")
    assert room.told[1:] == ["PERSON_DOWN fall"]
    room.show(3, body(), sight="standing")
    room.show(3)
    assert room.told[2:] == ["PERSON_UP fall", "PERSON_LEFT"]
    assert room.events[2].duration_s == pytest.approx(25, abs=1.5)


def test_someone_who_lies_unseen_in_the_dark_outlasts_a_look_that_shows_nobody():
    room = Room()
    room.show(1, body(), sight="standing")
    for top_px in [*range(80, 380, 40)]:
        room.show(0.1, replace(held(top_px), confidence=0.5))
    assert room.show(30, held(380), sight="nobody") == {1: "lying"}


def test_a_bag_that_stays_where_someone_vanished_is_no_fall_and_soon_nobody():
    room = Room()
    room.show(2, body(), sight="standing")
    room.show(0.5, held(380))
    assert not room.show(5, held(380), sight="nobody")
    assert room.told == ["PERSON_ENTERED", "PERSON_LEFT"]


def test_something_without_a_body_does_not_fall():
    room = Room()
    for top_px in [80] * 20 + [*range(80, 380, 40)]:
        room.show(0.1, held(top_px))
    room.show(5, held(380), sight="lying_on_floor")
    assert "PERSON_DOWN fall" not in room.told


def test_a_robot_that_turns_away_sees_no_fall_and_nobody_get_up():
    room = Room()
    room.show(3, held(380), sight="lying_on_floor")
    for left_px in range(250, 440, 30):
        room.show(0.1, held(380, left_px))
    room.show(3)
    assert room.told == ["PERSON_ENTERED", "PERSON_DOWN on_floor", "PERSON_LEFT"]


def test_someone_whom_only_the_encoder_sees_is_there_until_their_place_is_empty():
    room = Room()
    assert list(room.show(20, sight="lying_on_floor").values()) == ["lying"]
    assert not room.show(3, sight="nobody")
    assert room.told == ["PERSON_ENTERED", "PERSON_DOWN on_floor", "PERSON_LEFT"]


def test_someone_whom_only_the_encoder_saw_is_up_when_they_stand_in_that_place():
    room = Room()
    room.show(5, sight="lying_on_floor")
    room.show(4, body(1, 170), sight="standing")
    found = [event.kind.name for event in room.events if event.person_id != 1]
    assert found == ["PERSON_ENTERED", "PERSON_DOWN", "PERSON_UP", "PERSON_LEFT"]


def test_someone_who_was_taken_for_a_picture_is_seen_to_fall():
    room = Room()
    assert not room.show(2, body(), sight="picture")
    for top_px in range(80, 380, 40):
        room.show(0.1, replace(held(top_px), confidence=0.5))
    room.show(2, held(380), sight="lying_on_floor")
    assert room.told == ["PERSON_ENTERED", "PERSON_DOWN fall"]


def test_a_held_figure_is_given_up_when_a_look_finds_its_place_empty():
    (room := Room()).go_down(0.8)
    assert not room.show(0.1, held(380), sight="nobody")


@pytest.mark.parametrize("sight", ["picture", "animal", "nobody"])
def test_a_figure_that_is_no_person_never_enters_and_leaves_the_person_beside_it(sight):
    room = Room()
    assert list(room.show(5, replace(body(1, 100, 50, 150), confidence=0.6), body(2, 450), sight=sight)) == [
        2
    ]
    assert {event.person_id for event in room.events} == {2}


@pytest.mark.parametrize(
    ("names", "is_person"), [(["dog"], False), (["tv"], False), (["dog", "person"], True)]
)
def test_without_the_encoder_the_detector_tells_a_pet_and_a_screen(names, is_person):
    objects = tuple(DetectedObject(name, 0.8, body().box_px + np.array([-5, -5, 5, 5])) for name in names)
    assert bool(Room().show(1, body(), objects=objects)) == is_person


def test_someone_whom_the_detector_sees_stays_though_the_look_shows_their_dog():
    objects = (DetectedObject("person", 0.8, body().box_px), DetectedObject("dog", 0.9, held(380).box_px))
    assert Room().show(3, body(), sight="animal", objects=objects)


def test_an_upside_down_camera_is_named_and_gives_no_posture_and_no_fall():
    room = Room()
    room.show(1, body(), sight="upside_down")
    assert room.show(5, held(380)) == {1: ""}
    assert room.told == ["PERSON_ENTERED"]
    assert "rotation_deg" in room.presence.notes[0]


def test_one_look_that_seems_upside_down_does_not_hide_a_fall():
    (room := Room()).go_down(0.8, sight="upside_down")
    assert room.told[1:] == ["PERSON_DOWN fall"]


@given(
    st.lists(
        st.tuples(st.sets(st.integers(1, 3)), st.sampled_from(["", *SIGHTS]), st.integers(1, 30)), max_size=5
    )
)
def test_everything_about_a_person_lies_between_an_entry_and_its_leaving(steps):
    room, inside = Room(), set()
    for ids, sight, tenths in steps:
        room.show(tenths / 10, *(body(key, 150 * key) for key in ids), sight=sight)
    for event in room.events + room.presence.end(header(room.time_s)):
        assert (event.person_id in inside) != (event.kind == EventKind.PERSON_ENTERED)
        if event.kind in (EventKind.PERSON_ENTERED, EventKind.PERSON_LEFT):
            inside ^= {event.person_id}
    assert not inside


def test_looks_count_for_a_tracker_that_names_no_camera():
    presence, vector = Room().presence, np.eye(len(SIGHTS))[SIGHTS.index("picture")]
    presence.remember(Embedding(header(0), 0, "net", body().box_px, vector))
    assert not presence.update(Skeletons(header(0, ""), 640, 480, skeletons=(body(),)), None).postures
