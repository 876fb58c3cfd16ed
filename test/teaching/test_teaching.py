import numpy as np
import pytest
from disk_faults import contents
from hypothesis import given
from hypothesis import strategies as st
from scenes.actors import act

from har_nodes.classifier.model import STARTER, Model
from har_nodes.errors import HarError
from har_nodes.recordings.clips import Clip
from har_nodes.records import Header, Skeletons
from har_nodes.teaching.lessons import SUMS, Lessons, checked_label
from har_nodes.teaching.sums import Sums
from har_nodes.teaching.teacher import Teacher
from har_nodes.training.fit import Options, train
from har_nodes.training.problem import Problem
from har_nodes.training.scoring import answers


def share(path, arms, label):
    """How often the model in `path` names `label`, after its first second, for someone it has not seen."""
    return np.mean([answer.label == label for answer in answers(Model.load(path), act(arms, seed=9))][10:])


def test_a_lesson_without_looks_adds_to_the_starter(har_home):
    report = Teacher().teach("Arms up", [act("stretching", duration_s=12, holding="book")])
    assert set(Model.load().labels) == {*Model.load(STARTER).labels, "arms_up"}
    assert share(har_home / "model.npz", "stretching", "arms_up") > 0.9
    assert share(har_home / "model.npz", "hanging", "") > 0.9
    assert "in 100% of 120 frames" in report.text() and "book 100%" in report.text()


def test_a_taught_model_is_the_solution_of_equation_5_on_the_frames_of_its_base_and_its_lessons(
    path, small_model
):
    Teacher(path).teach("stretching", [act("stretching", duration_s=12)])
    (lesson,) = Lessons(path).taught
    sums = Sums.load(lesson.folder / SUMS, lesson.origin(Model.load(path).about["solved_on"]))
    statistics = small_model.activity.statistics.copy()
    full_weight = np.median(list(statistics.class_weights.values()))
    statistics.add(sums.rows.x, sums.rows.labels.tolist(), sums.weights * full_weight)
    lambdas = small_model.activity.lambda1, small_model.activity.lambda2
    solved = Problem(small_model.features, statistics, small_model.activity.scales).head(
        *lambdas, tolerance=1e-8
    )
    scores = Model.load(path).activity.scores(sums.rows.x)
    assert scores == pytest.approx(solved.scores(sums.rows.x), abs=0.01) and scores[:, -1].max() > 0.5


def test_earlier_recordings_are_read_only_when_their_sums_are_gone_or_they_were_edited(path):
    Teacher(path).teach("stretching", [act("stretching")])
    (lesson,) = Lessons(path).taught
    (recording,) = lesson.files()
    content = recording.read_bytes()
    recording.write_bytes(bytes(len(content)))
    Teacher(path).teach("flying", [act("flying")])
    assert share(path, "stretching", "stretching") > 0.9
    (lesson.folder / SUMS).write_bytes(b"damaged")
    with pytest.raises(HarError, match=recording.name):
        Teacher(path).retrain()
    recording.write_bytes(content)
    Teacher(path).retrain()
    assert share(path, "stretching", "stretching") > 0.9


def test_a_lesson_wins_its_frames_from_a_label_that_was_sure_of_them(path):
    assert share(path, "stretching", "flying") > 0.9
    Teacher(path).teach("stretching", [act("stretching", duration_s=4)])
    assert share(path, "stretching", "stretching") > 0.9
    assert share(path, "flying", "flying") > 0.9


def test_the_report_names_what_a_lesson_is_confused_with(path):
    assert Teacher(path).teach("stretching", [act("stretching")]).confused_with == ["flying"]


@pytest.mark.parametrize(
    ("label", "arms", "duration_s", "reason"),
    [
        ("soaring", "flying", 9, r"of flying.*--forget flying"),
        ("reaching", "stretching", 9, r"of stretching.*--forget stretching"),
        ("resting", "stretching", 9, "resting was not taught: it would take"),
        ("unknown", "flying", 9, "flying.*Record only moments without flying"),
        ("flying", "flying", 3, r"2.9 s .* too short"),
    ],
)
def test_a_lesson_that_would_do_harm_is_refused_with_the_reason(path, label, arms, duration_s, reason):
    Teacher(path).teach("stretching", [act("stretching", duration_s=9)])
    before = contents(path.parent)
    with pytest.raises(HarError, match=reason):
        Teacher(path).teach(label, [act(arms, duration_s=duration_s)])
    assert contents(path.parent) == before


def test_a_lesson_that_is_refused_does_not_start_from_none(path):
    with pytest.raises(HarError, match="too short"):
        Teacher(path).teach("stretching", [act("stretching", duration_s=3)], from_none=True)
    Teacher(path).teach("stretching", [act("stretching")])
    assert set(Model.load(path).labels) == {"resting", "flying", "stretching"}


def test_words_mean_nothing_to_a_model_without_the_encoder(path):
    with pytest.raises(HarError, match="trained without the encoder"):
        Teacher(path).teach("juggling", descriptions=["juggling"])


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
