import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes.actors import act

from har_nodes.classifier.model import STARTER, Model
from har_nodes.errors import HarError
from har_nodes.recordings.clips import Clip
from har_nodes.records import Header, Skeletons
from har_nodes.teaching.lessons import checked_label
from har_nodes.teaching.teacher import Teacher
from har_nodes.training.fit import Options, train
from har_nodes.training.rows import clip_rows
from har_nodes.training.scoring import answers


def share(path, arms, label):
    """How often the model in `path` names `label` for someone whom it has not seen."""
    return np.mean([answer.label == label for answer in answers(Model.load(path), act(arms, seed=9))])


def test_a_lesson_adds_to_the_starter_and_keeps_its_postures(har_home):
    report = Teacher().teach("Arms up", [act("stretching", duration_s=12, holding="book")])
    model = Model.load()
    assert set(model.labels) == {*Model.load(STARTER).labels, "arms_up"}
    assert share(har_home / "model.npz", "stretching", "arms_up") > 0.9
    assert share(har_home / "model.npz", "hanging", "") > 0.9
    assert [*answers(model, act("stretching", seed=9))][-1].posture == "standing"
    assert "in 100% of 120 frames" in report.text() and "book 100%" in report.text()


def test_a_new_label_leaves_the_starters_scores_as_they_were_until_unknown_is_taught(har_home):
    starter = Model.load(STARTER)
    x = clip_rows(starter.features, Clip("", "", act("hanging") + act("flying", start_s=6))).x
    Teacher().teach("soaring", [act("flying", duration_s=12)])
    scores = Model.load().activity.scores(x)
    assert scores[:, :-1] == pytest.approx(starter.activity.scores(x), abs=1e-4)
    assert share(har_home / "model.npz", "flying", "soaring") > 0.9
    Teacher().teach("unknown", [act("flying", duration_s=12)])
    assert share(har_home / "model.npz", "flying", "") > 0.9


def test_a_lesson_wins_its_frames_from_a_label_that_was_sure_of_them(path):
    assert share(path, "stretching", "flying") > 0.9
    Teacher(path).teach("stretching", [act("stretching", duration_s=4)])
    assert share(path, "stretching", "stretching") > 0.9
    assert share(path, "flying", "flying") > 0.9


def test_the_report_names_what_a_lesson_is_confused_with(path):
    assert Teacher(path).teach("soaring", [act("flying")]).confused_with == ["flying"]
    Teacher(path).teach("stretching", [act("stretching")])
    report = Teacher(path).teach("reaching", [act("stretching")] * 2)
    assert report.taken_for_it["stretching"] > 0.5 and report.confused_with == ["stretching"]


def test_undo_takes_back_each_step_down_to_the_model_that_was_there(path, small_model):
    states = [Model.load(path)]
    for step in (
        lambda teacher: teacher.teach("stretching", [act("stretching")]),
        lambda teacher: teacher.forget("Flying"),
        lambda teacher: teacher.forget("stretching"),
    ):
        step(Teacher(path))
        states.append(Model.load(path))
    assert [len(state.labels) for state in states] == [2, 3, 2, 1]
    assert share(path, "flying", "") > 0.9
    for state in reversed(states[:-1]):
        Teacher(path).undo()
        assert Model.load(path).labels == state.labels
        np.testing.assert_allclose(Model.load(path).activity.weights, state.activity.weights, atol=1e-5)
    with pytest.raises(HarError, match="nothing to undo"):
        Teacher(path).undo()


def test_from_none_reports_only_what_was_taught(path):
    Teacher(path).teach("stretching", [act("stretching")], from_none=True)
    Teacher(path).teach("soaring", [act("flying", duration_s=12)], from_none=True)
    assert set(Model.load(path).labels) == {"stretching", "soaring"}
    assert share(path, "hanging", "") > 0.9
    assert Teacher(path).listing().split() == ["soaring", "1", "lesson", "stretching", "1", "lesson"]


def test_lessons_outlive_the_model_file_and_its_features(path):
    Teacher(path).teach("stretching", [act("stretching", duration_s=12)])
    path.write_bytes(b"damaged")
    assert "--retrain" in Teacher(path).listing()
    clips = [Clip(str(seed), "resting", act("hanging", seed, 2)) for seed in range(3)]
    train(clips, Options(features="paper-probabilities", objects=["cup"], kept_share=1)).save(path)
    Teacher(path).retrain()
    assert Model.load(path).features.objects == ("cup",)
    assert share(path, "stretching", "stretching") > 0.9


def test_a_recording_of_nobody_changes_nothing(path):
    before = path.read_bytes()
    with pytest.raises(HarError, match="nobody was seen"):
        Teacher(path).teach("hiding", [[Skeletons(Header(0))]])
    assert path.read_bytes() == before and not path.with_suffix(".taught").exists()


@given(st.text(max_size=60) | st.sampled_from(["..", "../x", "a/b", ".steps", "No person", " "]))
def test_a_label_is_a_plain_folder_name_or_is_refused(text):
    try:
        label = checked_label(text)
    except HarError:
        return
    assert label and "/" not in label and not label.startswith(".") and label != "no_person"
