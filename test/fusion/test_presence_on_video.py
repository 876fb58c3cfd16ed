"""Presence with the real networks, on real rooms."""

import tarfile
from itertools import pairwise

import cv2
import numpy as np
import pytest

from har_nodes.fusion.pipeline import Pipeline
from har_nodes.recordings.video import read_video
from har_nodes.records import Activity, Event, EventKind, Frame, Header, People, State

NODES = {"nodes": "skeleton,object,encoder,fusion"}


def images(data, clip, step=3):
    return [frame.image_bgr for frame in read_video(data / "home_video" / clip)][::step]


def play(weights, pictures, rate_hz=10):
    """Return the records by type, of pictures that the camera's noise keeps from repeating."""
    pipeline, records = Pipeline(weights=weights, parameters=NODES), {Activity: [], People: [], Event: []}
    for index, picture in enumerate(pictures):
        frame = Frame(Header(1 + round(index * 1e9 / rate_hz), "camera"), cv2.add(picture, (index % 2,) * 4))
        for record in pipeline.update(frame):
            records.get(type(record), []).append(record)
    return records


def downs(records):
    return [event for event in records[Event] if event.kind == EventKind.PERSON_DOWN]


@pytest.mark.parametrize("networks", ["weights", "encoder_weights"])
def test_a_man_who_falls_toward_the_camera_stays_and_is_reported_once(data, networks, request):
    pictures = images(data, "fall_s3_15.mp4", 2)
    records = play(request.getfixturevalue(networks), pictures, rate_hz=7.5)
    assert {answer.person_id for answer in records[Activity]} == {1}
    assert records[Activity][-1].posture == "lying"
    assert [event.label for event in downs(records)] == ["fall"]


def test_a_man_who_falls_in_a_small_picture_is_one_person(data, weights):
    squares = (image[:, 80:560] for image in images(data, "fall_s1_15.mp4"))
    records = play(
        weights, [cv2.resize(image, (250, 250), interpolation=cv2.INTER_AREA) for image in squares]
    )
    assert {len(one.people) for one in records[People]} == {1}


def test_a_man_who_already_lies_there_is_found(data, encoder_weights):
    records = play(encoder_weights, images(data, "fall_s3_15.mp4")[-1:] * 10, rate_hz=2)
    assert records[Activity][-1].posture == "lying"
    assert [event.label for event in downs(records)] == ["on_floor"]


def portrait(data):
    with tarfile.open(data / "stills/photos_more.tar") as photos:
        picture = cv2.imdecode(
            np.frombuffer(photos.extractfile("calling/Image_5461.jpg").read(), np.uint8), 1
        )
    room = images(data, "s1_16.mp4")[0][:, 600:].copy()
    room[100:250, 200:420] = cv2.resize(picture, (220, 150))
    return [room] * 7


def screen(data):
    room = images(data, "s1_16.mp4")[0][:, 600:].copy()
    room[90:410, 30:450] = 15
    for image in images(data, "s3_18.mp4", 7)[8:15]:
        room[100:400, 40:440] = cv2.resize(image[110:350, 220:540], (400, 300))
        yield room.copy()


def coats(data):
    return [image[:480, :400].copy() for image in images(data, "s3_07.mp4", 15)]


@pytest.mark.parametrize("scene", [portrait, screen, coats])
def test_what_only_looks_like_a_person_is_nobody(data, encoder_weights, scene):
    records = play(encoder_weights, scene(data), rate_hz=2)
    assert {answer.state for answer in records[Activity][3:]} == {State.NO_PERSON}


def test_a_photo_of_a_door_shows_nobody_and_one_of_people_shows_them(data, encoder_weights, person_photo):
    pipeline = Pipeline(weights=encoder_weights, parameters=NODES)
    for image, is_empty in ((images(data, "s1_16.mp4")[0][:, 600:].copy(), True), (person_photo, False)):
        answer = next(
            one for one in pipeline.photo(Frame(Header(1, "camera"), image)) if isinstance(one, Activity)
        )
        assert (answer.state == State.NO_PERSON) == is_empty


def test_an_upside_down_camera_gives_no_posture_and_names_the_setting(data, encoder_weights, caplog):
    records = play(encoder_weights, [image[::-1, ::-1].copy() for image in images(data, "s1_16.mp4", 15)], 2)
    assert {answer.posture for answer in records[Activity][1:]} == {""}
    assert "rotation_deg" in caplog.text


def test_a_standing_man_does_not_walk_when_the_camera_pans(data, weights):
    picture = images(data, "s3_07.mp4")[0]
    lefts = [int(320 + 320 * np.sin(step * 0.16)) for step in range(50)]
    views = (
        cv2.blur(picture[:, left : left + 640], (abs(left - before) // 4 + 1, 1))
        for before, left in pairwise(lefts)
    )
    records = play(weights, [cv2.resize(view, (426, 480)) for view in views])
    assert {answer.posture for answer in records[Activity]} - {""} == {"standing"}


@pytest.mark.parametrize("clip", ["s3_07.mp4", "s1_10.mp4"])
def test_a_camera_that_pans_and_blurs_makes_nobody_walk(data, weights, clip):
    picture = next(read_video(data / "home_video" / clip)).image_bgr
    lefts = (320 + 320 * np.sin(np.arange(-15, 146).clip(0, 120) / 15 * 1.6)).astype(int).tolist()
    views = (cv2.blur(picture[:, x : x + 640], (abs(x - last) // 3 + 1, 1)) for last, x in pairwise(lefts))
    records = play(weights, (cv2.resize(view, (426, 480)) for view in views), rate_hz=15)
    postures = {one.posture for one in records[Activity]}
    assert "standing" in postures
    assert "walking" not in postures
