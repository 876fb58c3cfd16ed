import itertools
import os
import shutil
import signal
import sys
from dataclasses import replace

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
from har_nodes.teaching.recorder import Recorder
from har_nodes.teaching.teacher import Teacher
from har_nodes.training.fit import Options, train
from har_nodes.training.rows import clip_rows
from har_nodes.training.scoring import answers


def share(path, arms, label):
    """How often the model in `path` names `label` for someone whom it has not seen."""
    return np.mean([answer.label == label for answer in answers(Model.load(path), act(arms, seed=9))])


@pytest.fixture(scope="module")
def small_model():
    shown = {"hanging": "resting", "flying": "flying"}
    clips = [Clip(f"{arms}{seed}", shown[arms], act(arms, seed, 2)) for arms in shown for seed in range(6)]
    return train(clips, Options(features="paper", kept_share=1))


@pytest.fixture
def path(tmp_path, small_model):
    small_model.save(tmp_path / "own" / "own.npz")
    return tmp_path / "own" / "own.npz"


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


def test_a_taught_model_without_its_lessons_is_not_overwritten(path, tmp_path):
    Teacher(path).teach("stretching", [act("stretching")])
    copy = shutil.copy(path, tmp_path / "copy.npz")
    with pytest.raises(HarError, match=r"copy\.taught"):
        Teacher(copy)


def killed_at(change, work):
    """Run `work` in a child that is killed just before its `change`-th change to the disk."""
    if not (child := os.fork()):
        changes = itertools.count()

        def watch(event, arguments):
            writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if (writes or event in ("os.rename", "os.remove", "os.rmdir")) and next(changes) == change:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(watch)
            work()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0


@pytest.mark.parametrize(
    ("step", "after"),
    [
        (lambda teacher: teacher.teach("soaring", [act("flying", 1, 1)]), {"stretching", "soaring"}),
        (lambda teacher: teacher.forget("stretching"), set()),
    ],
    ids=["teach", "forget"],
)
def test_a_kill_at_any_moment_leaves_a_good_model_and_the_earlier_recordings(path, tmp_path, step, after):
    Teacher(path).teach("stretching", [act("stretching", duration_s=1)])
    (recording,) = (file.read_bytes() for file in path.parent.rglob("*.jsonl.gz"))
    for change in itertools.count():
        copy = shutil.copytree(path.parent, tmp_path / str(change)) / path.name
        was_killed = killed_at(change, lambda copy=copy: step(Teacher(copy)))
        assert recording in [file.read_bytes() for file in copy.parent.rglob("*.jsonl.gz")]
        assert set(Model.load(copy).labels) - {"resting", "flying"} in ({"stretching"}, after)
        Teacher(copy).retrain()
        assert set(Model.load(copy).labels) - {"resting", "flying"} in ({"stretching"}, after)
        if not was_killed:
            break
    assert change >= 4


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


def test_a_looped_bag_is_recorded_for_the_time_that_it_plays():
    recorder = Recorder(5)
    for record in itertools.takewhile(
        lambda _: not recorder.done, itertools.cycle(act("flying", duration_s=2))
    ):
        recorder.update(record)
    assert 51 <= sum(isinstance(record, Skeletons) for record in recorder.recording()) <= 54


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([], "nothing came"),
        (act("flying", duration_s=1), "stopped after 0.9 s"),
        (
            [replace(one, skeletons=()) for one in act("flying", duration_s=9) if isinstance(one, Skeletons)],
            "0%",
        ),
    ],
    ids=["silence", "cut short", "empty room"],
)
def test_a_recording_that_shows_too_little_names_the_cause(records, cause):
    recorder = Recorder(8)
    for record in records:
        recorder.update(record)
    with pytest.raises(HarError, match=cause):
        recorder.recording()
