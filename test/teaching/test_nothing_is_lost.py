import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from disk_faults import FAULTS, contents, fail_at_every_write
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from scenes.actors import act

from har_nodes.classifier.model import Model
from har_nodes.errors import HarError
from har_nodes.teaching.lessons import Lessons
from har_nodes.teaching.teacher import Teacher

SHOWN = {
    "stretching": act("stretching", 7, 4),
    "flying": act("flying", 7, 4),
    "resting": act("hanging", 7, 4),
}


def teach(path, label, **options):
    return Teacher(path).teach(label, [SHOWN[label]], **options)


def stored(folder):
    """An .npz holds the time of its writing, so it counts by what it says."""
    files = {name: None if name.endswith(".npz") else data for name, data in contents(folder).items()}
    model = Model.load(folder / "own.npz")
    return files, model.about, model.activity.weights.round(4).tolist()


STEPS = {
    "first lesson": ([], lambda path: teach(path, "stretching", from_none=True)),
    "forget": (["teach"], lambda path: Teacher(path).forget("stretching")),
    "undo a lesson": (["teach"], lambda path: Teacher(path).undo()),
    "undo forgetting": (["teach", "forget"], lambda path: Teacher(path).undo()),
}


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("first lesson", "full disk"),
        ("forget", "kill"),
        ("undo forgetting", "kill"),
        *(("undo a lesson", fault) for fault in FAULTS),
    ],
)
def test_a_command_that_fails_at_any_write_has_changed_nothing(path, name, fault):
    earlier, step = STEPS[name]
    if "teach" in earlier:
        teach(path, "stretching")
    if "forget" in earlier:
        Teacher(path).forget("stretching")
    fail_at_every_write(
        path.parent,
        fault,
        work=lambda folder: step(folder / path.name),
        settle=lambda folder: Teacher(folder / path.name).listing(),
        state=stored,
    )


def test_overlapping_first_lessons_keep_the_users_model_and_each_other(path):
    original, teachers = path.read_bytes(), {label: Teacher(path) for label in ("stretching", "flying")}
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda label: teachers[label].teach(label, [SHOWN[label]]), teachers))
    assert Lessons(path).base_path.read_bytes() == original
    assert sorted(step.partition("/")[0] for step in Model.load(path).about["taught"]) == sorted(teachers)


def test_a_second_model_of_the_user_does_not_replace_the_first(path, small_model):
    first = path.read_bytes()
    teach(path, "stretching")
    Model(small_model.features, small_model.activity, about={"note": "second"}).save(path)
    second = path.read_bytes()
    Teacher(path).retrain()
    assert {first, second} <= set(contents(path.parent).values())


@pytest.mark.parametrize("there", ["nothing", "an empty folder", "other lessons", "the lessons but no base"])
def test_a_taught_model_that_was_copied_without_its_lessons_is_not_overwritten(
    path, small_model, tmp_path, there
):
    teach(path, "stretching")
    small_model.save(copy := tmp_path / "elsewhere" / "copy.npz")
    if there == "an empty folder":
        Lessons(copy).folder.mkdir()
    elif there == "other lessons":
        teach(copy, "flying")
    elif there == "the lessons but no base":
        shutil.copytree(Lessons(path).folder, Lessons(copy).folder)
        Lessons(copy).base_path.unlink()
    shutil.copy(path, copy)
    before = contents(copy.parent)
    for command in (lambda: teach(copy, "resting"), Teacher(copy).retrain, Teacher(copy).undo):
        with pytest.raises(HarError, match=r"taught elsewhere, and copy\.taught lacks"):
            command()
    assert contents(copy.parent) == before


def test_any_order_of_teach_forget_and_undo(small_model, tmp_path):
    class Teaching(RuleBasedStateMachine):
        """`states` holds, for each step in force, the labels and lessons that it must leave."""

        def __init__(self):
            super().__init__()
            small_model.save(path := Path(tempfile.mkdtemp(dir=tmp_path)) / "own.npz")
            self.path, self.states = path, []
            self.push(set(small_model.labels), [])

        def push(self, labels, lessons):
            self.states.append((labels, lessons, Model.load(self.path).activity))

        @rule(label=st.sampled_from(sorted(SHOWN)))
        def teach(self, label):
            labels, lessons, _ = self.states[-1]
            teach(self.path, label)
            self.push(labels | {label}, [*lessons, label])

        @rule(label=st.sampled_from(sorted(SHOWN)))
        def forget(self, label):
            labels, lessons, _ = self.states[-1]
            if label in labels:
                Teacher(self.path).forget(label)
                self.push(labels - {label}, [one for one in lessons if one != label])
            else:
                self.refused(lambda: Teacher(self.path).forget(label), "there is no activity")

        @rule()
        def undo(self):
            if len(self.states) > 1:
                Teacher(self.path).undo()
                self.states.pop()
            else:
                self.refused(Teacher(self.path).undo, "nothing to undo")

        @rule()
        def retrain(self):
            Teacher(self.path).retrain()

        def refused(self, command, cause):
            before = contents(self.path.parent)
            with pytest.raises(HarError, match=cause):
                command()
            assert contents(self.path.parent) == before

        @invariant()
        def the_model_and_the_lessons_are_those_of_the_last_step(self):
            (labels, lessons, head), model = self.states[-1], Model.load(self.path)
            assert set(model.labels) == labels
            np.testing.assert_allclose(model.activity.weights, head.weights, atol=1e-5)
            kept = Lessons(self.path).taught
            assert [one.label for one in kept] == lessons
            assert all(len(one.files()) == 1 for one in kept)

    run_state_machine_as_test(
        Teaching, settings=settings(max_examples=6, stateful_step_count=12, phases=[Phase.generate])
    )
