"""The bundled model, as it is shipped."""

from dataclasses import replace

import numpy as np
import pytest
from scenes.actors import act

from har_nodes.classifier.focus import Focus
from har_nodes.classifier.model import STARTER, Model
from har_nodes.fusion.recognizer import Recognizer
from har_nodes.recordings.clips import Clip
from har_nodes.recordings.jsonl import read_jsonl
from har_nodes.recordings.spans import read_spans
from har_nodes.records import Frame, Header, Objects, Skeletons, State
from har_nodes.research.starter.distance import across_a_room
from har_nodes.research.starter.samples import activities
from har_nodes.research.starter.sources import HELD_OUT_PEOPLE, read_takes
from har_nodes.storage import BUNDLED
from har_nodes.training.cache import Observer
from har_nodes.training.scoring import answers


@pytest.fixture(scope="module")
def starter():
    return Model.load(STARTER)


@pytest.fixture(scope="module")
def home():
    """Five real clips that it never trained on, and their authors' labels."""
    return list(read_jsonl(BUNDLED / "demo.jsonl.gz", (Skeletons, Objects))), read_spans(
        BUNDLED / "demo_labels.csv"
    )


def test_it_ships_what_teaching_needs_in_10_mb(starter):
    assert set(starter.labels) == {"calling", "drinking", "eating", "texting", "using_laptop"}
    assert set(starter.posture.labels) == {"standing", "walking", "sitting", "lying"}
    assert starter.activity.statistics.gram.xx.shape == (starter.features.size,) * 2
    assert STARTER.stat().st_size <= 10_000_000


def test_someone_who_only_stands_has_a_posture_and_no_activity(starter):
    said = [answer for seed in range(5) for answer in answers(starter, act("hanging", seed))]
    assert {answer.state for answer in said} == {State.UNKNOWN}
    assert np.mean([answer.posture == "standing" for answer in said]) > 0.8


@pytest.mark.parametrize(("pan_px_s", "zoom_per_s"), [(300, 0.0), (0, 0.2)])
def test_nobody_walks_because_the_camera_pans_or_zooms(starter, pan_px_s, zoom_per_s):
    def moved(frame):
        (person,), time_s = frame.skeletons, frame.header.stamp_s
        joints_px = person.joints_px * (1 + zoom_per_s * time_s) + [pan_px_s * time_s, 0]
        return replace(frame, skeletons=(replace(person, joints_px=joints_px),))

    frames = [moved(record) for record in act("hanging") if isinstance(record, Skeletons)]
    assert {answer.posture for answer in answers(starter, frames)} == {"standing"}


def test_a_motionless_person_does_not_walk(starter):
    firsts = [next(answers(starter, act("hanging", seed, duration_s=0.1))) for seed in range(20)]
    assert {answer.posture for answer in firsts} == {"standing"}


def test_in_a_real_home_it_finds_the_meal_and_the_postures(starter, home):
    observations, spans = home
    said = list(answers(starter, observations))
    (bite,) = (span for span in spans if span.label == "eating")
    assert any(one.label == "eating" and 0 < one.header.stamp_s - bite.start_s < 3 for one in said)
    right = [
        one.posture == span.label
        for span in spans
        for one in said
        if span.label in starter.posture.labels and span.start_s <= one.header.stamp_s <= span.end_s
    ]
    assert np.mean(right) > 0.85


def test_with_another_network_it_does_without_appearance_and_says_so(starter, home):
    frame = next(record for record in home[0] if isinstance(record, Skeletons) and record.skeletons)
    bare = replace(frame, skeletons=(replace(frame.skeletons[0], appearance=np.zeros(0, np.float32)),))
    own, other, plain = (Recognizer(starter) for _ in range(3))
    with_it, foreign = own.update(frame, None)[0], other.update(replace(frame, network="another"), None)[0]
    assert not own.notes and "without appearance" in other.notes[0]
    assert foreign.probabilities == pytest.approx(plain.update(bare, None)[0].probabilities)
    assert foreign.probabilities != pytest.approx(with_it.probabilities)


def test_a_photo_across_a_room_shows_the_person_smaller(weights, person_photo):
    observer, frame = (
        Observer(weights),
        Frame(Header(), person_photo[200:400, 0:200].repeat(3, 0).repeat(3, 1)),
    )
    near = Clip("", "", observer.perceive([frame], "near", photo=True))
    far = across_a_room(near, "far", 1, frame)
    assert far.image_bgr.shape == (480, 640, 3)
    assert np.array_equal(far.image_bgr, across_a_room(near, "far", 1, frame).image_bgr)
    seen = (near.observations, observer.perceive([far], "far", photo=True))
    near_px, far_px = (np.ptp(Focus().update(skeletons.skeletons, 0).box_px[1::2]) for _, skeletons in seen)
    assert 0 < far_px < 0.8 * near_px


def test_recorded_people_are_held_out_whole_and_call_only_with_a_hand_up(data):
    trained, held_out = read_takes(data)
    assert {take.person for take in held_out} == set(HELD_OUT_PEOPLE)
    assert len({take.person for take in trained} - set(HELD_OUT_PEOPLE)) == 10
    takes = {take.label: take for take in trained}
    assert set(activities("eat", takes["sit_still"].body)) == {""}
    assert "calling" in activities("talking_on_the_phone", takes["talking_on_the_phone"].body)
    assert np.mean(takes["still"].body.postures == "standing") > 0.9
