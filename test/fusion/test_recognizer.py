from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes.stick_people import changed, clips, figure, frame, perform, pose_m, showing

from har_nodes.classifier.decision import DecisionSettings
from har_nodes.classifier.model import STARTER, Model
from har_nodes.errors import HarError
from har_nodes.fusion.fusion import Fusion
from har_nodes.fusion.recognizer import MAX_ABSENT_PEOPLE, Recognizer
from har_nodes.recipes.book import RecipeBook
from har_nodes.recordings.clips import Clip
from har_nodes.records import Embedding, EvidenceKind, Header, Objects, Skeletons, State
from har_nodes.training.fit import train
from har_nodes.training.rows import clip_rows
from har_nodes.training.scoring import answers

STRANGER = 9


@pytest.fixture(scope="module")
def model():
    background = [replace(clip, label="unknown") for clip in clips(["resting"])]
    drinking = [replace(clip, label="drinking") for clip in clips(["calling"], holding="cup")]
    return train([*background, *drinking, *clips(["calling", "waving"])])


def runs(model, records):
    return [label for label, _ in groupby(activity.label for activity in answers(model, records))]


@pytest.mark.parametrize("rate_hz", [2, 30])
@pytest.mark.parametrize(
    ("activity", "holding", "label"),
    [("calling", "", "calling"), ("calling", "cup", "drinking"), ("resting", "", ""), ("cheering", "", "")],
)
def test_a_stranger_gets_one_answer_and_not_on_the_first_frame(model, activity, holding, label, rate_hz):
    records = perform(activity, STRANGER, rate_hz=rate_hz, holding=holding)
    assert runs(model, records) == list(dict.fromkeys(["", label]))


@pytest.mark.parametrize("rate_hz", [15, 30, 60])
def test_a_fast_camera_gets_its_own_boxes_and_verdicts_from_all_its_frames(model, rate_hz):
    records = list(perform("waving", STRANGER, rate_hz=rate_hz))
    frames, said = [one for one in records if isinstance(one, Skeletons)], list(answers(model, records))
    expected = model.activity.probabilities(clip_rows(model.features, Clip("", "", records)).x)
    expected = expected[:, np.array(model.activity.labels) != "unknown"]
    for index, (skeletons, answer) in enumerate(zip(frames, said, strict=True)):
        assert answer.header == skeletons.header and answer.box_px is skeletons.skeletons[0].box_px
        recent = expected[max(index - rate_hz // 20, 0) : index + 1]
        assert np.abs(recent - answer.probabilities).max(axis=1).min() < 1e-4


def test_a_photo_is_answered_at_once(model):
    assert next(answers(model, perform("calling", STRANGER), photo=True)).label == "calling"


def test_the_background_class_is_unknown_and_not_among_the_labels(model):
    *_, answer = answers(model, perform("resting", STRANGER))
    assert answer.state == State.UNKNOWN
    assert answer.labels == ("drinking", "calling", "waving")
    assert answer.probabilities.sum() < 0.1
    assert answer.evidence


def test_the_evidence_for_drinking_is_the_cup_and_an_absent_cup_is_no_evidence(model):
    *_, drinking = answers(model, perform("calling", STRANGER, holding="cup"))
    *_, calling = answers(model, perform("calling", STRANGER))
    assert (drinking.evidence[0].kind, drinking.evidence[0].name) == (EvidenceKind.OBJECT, "cup")
    assert {item.kind for item in calling.evidence} == {EvidenceKind.JOINT}
    assert 0.5 < sum(item.share for item in drinking.evidence) <= 1 + 1e-6


def test_a_change_is_followed_within_a_second_and_a_half(model):
    records = perform("calling", STRANGER) + perform("waving", STRANGER, start_s=4)
    assert runs(model, records) == ["", "calling", "waving"]
    assert next(one for one in answers(model, records) if one.label == "waving").header.stamp_s < 5.5


@pytest.mark.parametrize("then", ["waving", "resting"])
def test_a_wrong_first_frame_is_never_reported(model, then):
    assert "calling" not in runs(model, perform("calling", STRANGER)[:1] + perform(then, STRANGER)[1:])


@given(st.permutations(["calling", "waving", "resting", "cheering"]), st.floats(0, 0.95))
def test_no_label_is_reported_under_the_least_confidence(model, order, least):
    recognizer = Recognizer(model, DecisionSettings(min_confidence=least))
    for index, activity in enumerate(order):
        for record in perform(activity, STRANGER, rate_hz=5, start_s=2 * index, duration_s=2):
            (answer,) = recognizer.update(record, None)
            assert not answer.label or answer.confidence >= least
            assert (
                not answer.label
                or answer.confidence == answer.probabilities[answer.labels.index(answer.label)]
            )


def test_objects_of_another_camera_do_not_count(model):
    records = perform("calling", STRANGER, holding="cup")

    def seen_by(frame_id):
        names = {Objects: frame_id, Skeletons: "front"}
        return [replace(one, header=Header(one.header.stamp_ns, names[type(one)])) for one in records]

    assert (runs(model, seen_by("front"))[-1], runs(model, seen_by("counter"))[-1]) == ("drinking", "calling")


def test_a_few_wrong_or_broken_frames_change_nothing(model):
    records = perform("calling", STRANGER, rate_hz=30)
    records[40:43] = perform("waving", STRANGER, rate_hz=30)[40:43]
    records[80:85] = changed(records[80:85], joints_px=lambda px: px * np.nan)
    assert runs(model, records) == ["", "calling"]


@pytest.mark.parametrize(
    ("parts", "state"),
    [
        (("hip", "knee", "ankle"), State.UNKNOWN),
        (("elbow", "wrist"), State.UNKNOWN),
        (("nose", "eye", "ear"), State.UNKNOWN),
        (("nose", "eye", "ear", "shoulder"), State.RECOGNIZED),
    ],
)
def test_a_part_of_a_body_without_a_shoulder_gives_no_activity(model, parts, state):
    lenient = replace(model, activity=replace(model.activity, max_distance=np.inf, labels=tuple("abcd")))
    said = list(answers(lenient, showing(perform("calling"), *parts)))[10:]
    assert {one.state for one in said} == {state}


def test_two_people_keep_their_own_histories_in_any_order(model):
    recognizer = Recognizer(model)
    for index in range(30):
        people = figure(pose_m("calling"), 1, 150), figure(pose_m("waving", index / 10), 2, 450)
        found = recognizer.update(frame(index / 10, *people[:: 1 if index % 2 else -1]), None)
    assert {one.person_id: one.label for one in found} == {1: "calling", 2: "waving"}


def test_a_new_threshold_applies_to_someone_already_in_view(model):
    recognizer, records = Recognizer(model), perform("calling", STRANGER, duration_s=5)
    assert recognizer.update(records[0], None, photo=True)[0].label == "calling"
    recognizer.settings = DecisionSettings(novelty_tolerance=0.1)
    assert [recognizer.update(record, None)[0].state for record in records[1:]][-1] == State.UNKNOWN


def test_ever_new_ids_take_bounded_memory(model):
    recognizer = Recognizer(model)
    for index in range(200):
        recognizer.update(frame(0, figure(pose_m("calling"), index)), None)
    assert len(recognizer._people) == MAX_ABSENT_PEOPLE + 1


def test_what_the_model_cannot_read_is_told(model):
    recognizer, (record,) = Recognizer(model), perform("calling", duration_s=0.1)
    (answer,) = recognizer.update(*changed([record], joints_px=lambda px: px[:0]), None)
    assert answer.state == State.UNKNOWN
    assert "needs joints_px" in recognizer.notes[0]
    recognizer.update(record, None)
    assert recognizer.notes == ()
    with pytest.raises(HarError, match="cannot read a skeleton of j0, j1"):
        recognizer.update(replace(record, joint_names=tuple(f"j{index}" for index in range(17))), None)


def test_a_new_model_goes_on_from_the_last_look():
    starter, person = Model.load(STARTER), figure(pose_m("calling"))
    looks, fusion = starter.features.looks, Fusion(starter, RecipeBook.load(None))
    fusion.update(Embedding(Header(), person.id, looks.encoder, person.box_px, looks.phrase_vectors[0]))
    before, *_ = fusion.update(frame(0, person))
    fusion.use_model(starter)
    after, *_ = fusion.update(frame(0.1, person))
    np.testing.assert_allclose(after.probabilities, before.probabilities, atol=1e-6)
