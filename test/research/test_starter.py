"""The bundled model, as it is shipped."""

from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes.actors import act
from scenes.stick_people import figure, frame, pose_m

from har_nodes.classifier.importance import Importance
from har_nodes.classifier.model import STARTER, Model
from har_nodes.fusion.pipeline import Pipeline
from har_nodes.fusion.recognizer import Recognizer
from har_nodes.recordings.jsonl import read_jsonl
from har_nodes.recordings.video import read_video
from har_nodes.records import Activity, DetectedObject, Embedding, Frame, Header, Objects, Skeletons, State
from har_nodes.research.starter.sources import LABELS
from har_nodes.storage import BUNDLED
from har_nodes.training.scoring import answers

WITHOUT_COUNTER = {"nodes": "skeleton,object,encoder,fusion"}


@pytest.fixture(scope="module")
def starter():
    return Model.load(STARTER)


@pytest.fixture(scope="module")
def home():
    return list(read_jsonl(BUNDLED / "demo.jsonl.gz", (Skeletons, Objects, Embedding)))


def said(model, records):
    return Counter(answer.label for answer in answers(model, records) if answer.label)


def reading_look(home, starter):
    """Return the skeletons and the look of the moment at which the demo's reader is clearest."""
    best = max(answers(starter, home), key=lambda one: one.confidence * (one.label == "reading"))
    earlier = [one for one in home if one.header.stamp_ns <= best.header.stamp_ns]
    return (
        next(one for one in reversed(earlier) if isinstance(one, kind)) for kind in (Skeletons, Embedding)
    )


def test_it_ships_thirteen_labels_and_what_teaching_needs_in_15_mb(starter):
    assert starter.labels == LABELS and len(LABELS) == 13
    assert starter.activity.statistics.gram.xx.shape == (starter.features.size,) * 2
    assert STARTER.stat().st_size <= 15_000_000


def test_someone_who_only_stands_has_no_activity(starter):
    assert {one.state for seed in range(5) for one in answers(starter, act("hanging", seed))} == {
        State.UNKNOWN
    }


def test_it_finds_the_reader_and_gives_the_look_as_the_reason(starter, home):
    named = [one for one in answers(starter, home) if one.label]
    assert min(one.confidence for one in named) >= 0.5
    reasons = {item.name for one in named if one.label == "reading" for item in one.evidence}
    assert "embedding" in reasons and reasons & set(starter.features.phrases)


def test_without_the_encoder_it_says_less_and_nothing_else(starter, home):
    blind = said(starter, [one for one in home if not isinstance(one, Embedding)])
    assert blind < said(starter, home)


def test_a_phone_in_the_far_corner_changes_nothing(starter, home):
    def with_phone(record):
        if not isinstance(record, Objects):
            return record
        scores = np.where(np.array(record.class_names) == "cell_phone", 0.8, record.class_probabilities)
        phone = DetectedObject("cell_phone", 0.8, np.float32([0, 0, 12, 12]))
        return replace(record, class_probabilities=scores, objects=(*record.objects, phone))

    assert said(starter, map(with_phone, home)) == said(starter, home)


def test_a_look_fades_when_no_other_follows(starter, home):
    skeletons, look = reading_look(home, starter)
    frames = [
        replace(skeletons, header=replace(look.header, stamp_ns=look.header.stamp_ns + k * 10**8))
        for k in range(120)
    ]
    labels = [one.label for one in answers(starter, [look, *frames])]
    assert labels[0] == "" and set(labels[5:50]) == {"reading"} and set(labels[100:]) == {""}


@pytest.mark.parametrize(
    "change", [{"person_id": 99}, {"network": "another"}, {"vector": np.ones(3, np.float32)}]
)
def test_a_look_at_someone_else_or_by_another_network_does_not_count(starter, home, change):
    skeletons, look = reading_look(home, starter)
    recognizer = Recognizer(starter)
    recognizer.remember(replace(look, **change))
    assert recognizer.update(skeletons, None, photo=True)[0].state == State.UNKNOWN
    assert bool(recognizer.notes) == ("network" in change)


def test_two_people_keep_their_own_activities(starter, home):
    skeletons, look = reading_look(home, starter)
    (reader,) = skeletons.skeletons
    other = replace(reader, id=reader.id + 1, joints_px=reader.joints_px + 300)
    idle = [one for one in home if isinstance(one, Embedding)][-1]
    recognizer = Recognizer(starter)
    recognizer.remember(look)
    recognizer.remember(replace(idle, header=look.header, person_id=other.id))
    found = recognizer.update(replace(skeletons, skeletons=(other, reader)), None, photo=True)
    assert [one.label for one in found] == ["", "reading"]


def moving_hand(center_m, rate_hz, waves_hz):
    """Return 2 s at rest, and 3 s in which the left wrist swings about `center_m`, from the neck."""
    for index in range(5 * rate_hz):
        time_s, joints_m = index / rate_hz, pose_m("resting")
        if time_s >= 2:
            neck_m = joints_m[5:7].mean(axis=0)
            joints_m[7, :2] = np.add(neck_m[:2], [0.35, 0.15])
            joints_m[9, :2] = neck_m[:2] + center_m + [0.08 * np.sin(2 * np.pi * waves_hz * (time_s - 2)), 0]
        yield frame(time_s, figure(joints_m))


@pytest.mark.parametrize(("rate_hz", "waves_hz"), [(10, 1.3), (15, 2), (30, 1.3), (30, 3)])
def test_a_wave_is_reported_within_a_second_and_a_half_even_without_a_look(starter, rate_hz, waves_hz):
    waving = [one for one in answers(starter, moving_hand([0.4, -0.12], rate_hz, waves_hz)) if one.label]
    assert {one.label for one in waving} == {"waving"}
    assert 2 < waving[0].header.stamp_s <= 3.5
    assert waving[-1].evidence[0].name == "swinging_hand"


@pytest.mark.parametrize(("center_m", "waves_hz"), [([0.03, -0.12], 2), ([0.4, -0.12], 0)])
def test_a_hand_at_the_face_or_held_still_is_no_wave(starter, center_m, waves_hz):
    assert not said(starter, moving_hand(center_m, 30, waves_hz))


@pytest.mark.parametrize(
    ("label", "word"),
    [("calling", "phone"), ("reading", "book"), ("drinking", "drinking"), ("waving", "waving")],
)
def test_its_explanations_make_sense(starter, label, word):
    importance = Importance(starter.features, starter.activity)
    assert word in " ".join(importance.nearest_phrases(label))
    own_objects = {"calling": "cell_phone", "reading": "book", "drinking": "cup"}
    assert not [one for one in importance.cues(label) if one.against and one.name == own_objects.get(label)]


def labels_on(images, weights, rate_hz):
    pipeline = Pipeline(weights=weights, parameters=WITHOUT_COUNTER)
    frames = (Frame(Header(1 + k * 10**9 // rate_hz, "camera"), image) for k, image in enumerate(images))
    found = [one for frame in frames for one in pipeline.update(frame) if isinstance(one, Activity)]
    assert any(one.state == State.UNKNOWN for one in found)
    return {one.label for one in found}


def test_an_idle_man_gets_no_label_from_any_side(data, encoder_weights):
    for path in sorted((data / "rgbd_people").glob("cv2_*_color.jpg")):
        assert labels_on([cv2.imread(str(path))] * 15, encoder_weights, 10) == {""}, path.name


def test_a_head_and_shoulders_get_no_label(data, encoder_weights):
    images = [frame.image_bgr[:260].copy() for frame in read_video(data / "home_video/s3_07.mp4")]
    assert labels_on(images[::3], encoder_weights, 10) == {""}
