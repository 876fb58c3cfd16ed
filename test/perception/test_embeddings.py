"""Whom the encoder looks at, when, and through which crop."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes.stick_people import figure, frame, held, pose_m

from har_nodes.fusion.pipeline import Pipeline
from har_nodes.perception.embeddings import EncoderSettings, PersonEncoder
from har_nodes.records import COCO_JOINTS, Embedding, Frame, Header

IMAGE = np.zeros((480, 640, 3), np.uint8)


@pytest.fixture(scope="module")
def encoder(encoder_weights):
    return PersonEncoder(encoder_weights, EncoderSettings())


def looks(encoder, people_at, duration_s, objects_at=lambda skeletons: None, main_id=0):
    """Return the time and person of each look, at ten frames a second."""
    encoder.reset()
    found = []
    for tenth in range(10 * duration_s):
        skeletons = frame(tenth / 10, *people_at(tenth / 10))
        if look := encoder.next_look(
            Frame(skeletons.header, IMAGE), skeletons, objects_at(skeletons), main_id
        ):
            found.append((tenth / 10, look.person_id))
    return found


def one_look(encoder, skeletons, image=IMAGE):
    encoder.reset()
    return encoder.next_look(Frame(Header(), image), skeletons)


def resting(time_s, person_id=1, x_px=320):
    return [figure(pose_m("resting"), person_id, x_px)]


def pacing(time_s, person_id=1):
    return resting(time_s, person_id, 100 + 43 * time_s % 400)


def test_empty_room_gets_no_look(encoder):
    assert not looks(encoder, lambda time_s: [], 5)


def test_someone_who_moves_gets_a_look_at_once_and_then_each_second(encoder):
    assert looks(encoder, pacing, 5) == [(second, 1) for second in range(5)]


def test_someone_who_is_still_gets_a_second_look_and_then_few(encoder):
    assert [time_s for time_s, _ in looks(encoder, resting, 12)] == [0, 1, 5, 9]


def test_raised_hand_or_new_object_ends_the_wait(encoder):
    raised = looks(encoder, lambda time_s: [figure(pose_m("calling" if time_s >= 2.5 else "resting"))], 4)
    given_a_cup = looks(
        encoder, resting, 4, lambda one: held(one, "cup") if one.header.stamp_s >= 2.5 else None
    )
    assert (2.5, 1) in raised
    assert (2.5, 1) in given_a_cup


def test_people_share_the_rate_and_the_main_person_gets_most(encoder):
    found = looks(encoder, lambda time_s: [pacing(time_s + n, n)[0] for n in (1, 2, 3, 4)], 40, main_id=3)
    counts = Counter(person_id for _, person_id in found)
    assert len(found) == 40
    assert {person_id for _, person_id in found[:4]} == {1, 2, 3, 4}
    assert counts[3] > max(counts[1], counts[2], counts[4]) >= min(counts.values()) >= 6


def test_crop_is_a_square_around_head_arms_and_hips_at_any_image_size(encoder):
    (person,) = resting(0)
    box_px = one_look(encoder, frame(0, person)).box_px
    inside = ((box_px[:2] <= person.joints_px) & (person.joints_px <= box_px[2:])).all(axis=1)
    assert [name for name, one in zip(COCO_JOINTS, inside, strict=True) if not one] == list(COCO_JOINTS[-4:])
    assert box_px[2] - box_px[0] == pytest.approx(box_px[3] - box_px[1], abs=1)
    np.testing.assert_allclose(
        one_look(encoder, frame(0, person), IMAGE[::2, ::2]).box_px, box_px / 2, atol=1
    )


def test_skeletons_of_another_moment_or_camera_are_not_used(encoder):
    skeletons = frame(0, *resting(0))
    for header in (Header(2 * 10**9), Header(0, "other_camera")):
        assert one_look(encoder, replace(skeletons, header=header)) is None


def test_tracker_that_names_no_camera_gets_close_and_wide_looks(encoder_weights):
    pipeline = Pipeline(weights=encoder_weights, parameters={"nodes": "encoder"})
    pipeline.update(frame(0, *resting(0)))
    records = pipeline.update(Frame(Header(0, "camera"), IMAGE))
    assert {one.person_id for one in records if isinstance(one, Embedding)} == {0, 1}


@given(st.floats(-2000, 2000), st.floats(0, 30), st.lists(st.sampled_from([0, 1]), min_size=17, max_size=17))
def test_crop_is_never_empty_nor_outside_the_image(encoder, x_px, size, seen):
    person = replace(figure(pose_m("pointing") * size, 1, x_px), joint_confidences=np.float32(seen))
    if look := one_look(encoder, frame(0, person)):
        left, top, right, bottom = look.box_px
        assert 0 <= left < right <= 640 and 0 <= top < bottom <= 480
        assert look.crop_bgr.shape[:2] == (bottom - top, right - left)
    else:
        assert not 100 < x_px < 540 or size > 1


@pytest.mark.parametrize("photo", [False, True])
def test_a_neighbour_is_painted_over_except_in_a_photo(encoder, photo):
    image, people = IMAGE.copy(), [*resting(0, 1, 300), *resting(0, 2, 400)]
    for person, color in zip(people, ([255, 0, 0], [0, 0, 255]), strict=True):
        left, top, right, bottom = person.box_px.astype(int)
        image[top:bottom, left:right] = color
    encoder.reset()
    look = encoder.next_look(Frame(Header(), image), frame(0, *people), main_id=1, photo=photo)
    own, other = ((look.crop_bgr[..., channel] == 255).mean() for channel in (0, 2))
    assert look.person_id == 1 and own > 0.25
    assert (other > 0.01) == photo
