"""Files, thresholds and bad messages, on a fusion node and a motion node that keep running."""

import array
import itertools
import math
import subprocess
from dataclasses import replace

import pytest
from hosts import require
from ros_harness import find_class, message_class, more, until
from scenes.actors import act

from har_nodes.classifier.model import Model
from har_nodes.demo.drawn_counter import CEREAL, drawn_gallery
from har_nodes.records import Activity, Header, RecipeScores, Skeletons, State
from har_nodes.storage import BUNDLED

TEACH = find_class("har_nodes/srv/Teach")


class Running:
    """Someone stands before a fusion node; `edit` changes their next messages."""

    def __init__(self, graph, *arguments, **parameters):
        self.activities, self.recipes = graph.collect(Activity), graph.collect(RecipeScores)
        self.health, self.edit = graph.diagnostics(), lambda message: None
        self.program = graph.run_nodes(*arguments, **parameters)
        frames = itertools.cycle([record for record in act("hanging") if isinstance(record, Skeletons)])
        stamps_ns = itertools.count(10**9, 10**8)
        publisher = graph.publisher(message_class(Skeletons), "har/skeletons")

        def step():
            message = graph.builder.build(replace(next(frames), header=Header(next(stamps_ns), "camera")))
            self.edit(message)
            publisher.publish(message)

        graph.in_background(step, 0.03)
        until(lambda: self.activities[-1].state >= State.UNKNOWN)

    def says(self, node, words):
        until(lambda: words in self.health[node].message, f"{node} to say {words!r}")

    def stops_saying(self, node, words):
        until(lambda: words not in self.health[node].message, f"{node} to stop saying {words!r}")


@pytest.fixture(scope="module")
def running(shared_graph):
    shared_graph.camera("image", [CEREAL.draw(0)])
    shared_graph.camera("another/image", [CEREAL.draw(0)], rate_hz=1)
    # The motion node reads the camera, and must get it from the other node's block.
    (file := shared_graph.folder / "nodes.yaml").write_text(
        "fusion_node: {ros__parameters: {image_topic: image}}"
    )
    return Running(shared_graph, "motion,fusion", "--params-file", file)


def renamed_starter(suffix):
    model = Model.load(BUNDLED / "starter.npz")
    labels = tuple(label + suffix for label in model.activity.labels)
    return replace(model, activity=replace(model.activity, labels=labels, min_confidence=0, max_distance=1e9))


def test_model_is_switched_by_parameter_and_by_file_and_a_bad_one_leaves_the_old(
    shared_graph, running, tmp_path
):
    def labels_end_with(suffix):
        until(lambda: running.activities[-1].labels[0].endswith(suffix), f"labels that end with {suffix}")

    renamed_starter("_first").save(path := tmp_path / "mine.npz")
    (tmp_path / "cut.npz").write_bytes(path.read_bytes()[:5000])
    assert shared_graph.set_parameter("fusion_node", "model", str(path)).successful
    labels_end_with("_first")
    assert "damaged" in shared_graph.set_parameter("fusion_node", "model", str(tmp_path / "cut.npz")).reason
    (tmp_path / "cut.npz").replace(path)
    running.says("fusion_node", "the one loaded before stays in force")
    assert more(running.activities)[-1].labels[0].endswith("_first")
    renamed_starter("_second").save(path)
    labels_end_with("_second")
    running.stops_saying("fusion_node", "stays in force")


def test_threshold_applies_to_someone_who_is_already_in_view(shared_graph, running, tmp_path):
    renamed_starter("_sure").save(path := tmp_path / "sure.npz")
    assert shared_graph.set_parameter("fusion_node", "model", str(path)).successful
    until(lambda: running.activities[-1].label.endswith("_sure"))
    for min_confidence, state in ((1.0, State.UNKNOWN), (0.0, State.RECOGNIZED)):
        assert shared_graph.set_parameter("fusion_node", "min_confidence", min_confidence).successful
        until(lambda state=state: running.activities[-1].state == state, state.name)


def test_recipes_are_switched_and_their_unknown_names_reported_until_enrolled(
    shared_graph, running, tmp_path
):
    def recipes_are(*names):
        until(lambda: {score.name for score in running.recipes[-1].scores} == set(names), str(names))

    running.says("motion_node", "cannot name cereal")
    drawn_gallery().save(shared_graph.folder / "gallery.npz")
    running.stops_saying("motion_node", "har enroll")

    book = tmp_path / "book.yaml"
    book.write_text("recipes:\n  muesli:\n    ingredients: [Cereal, mlik]\n    tools: [bowl]\n")
    assert shared_graph.set_parameter("fusion_node", "recipes", str(book)).successful
    recipes_are("muesli")
    running.says("motion_node", "cannot name mlik")
    running.program.says("har enroll --recipe muesli")

    book.write_text("recipes: [")
    running.says("fusion_node", "stays in force")
    assert [score.name for score in more(running.recipes)[-1].scores] == ["muesli"]
    assert shared_graph.set_parameter("motion_node", "carry_s", 3).successful
    book.write_text("recipes:\n  latte:\n    ingredients: [coffee, milk]\n    tools: [cup]\n")
    recipes_are("latte")


@pytest.mark.parametrize("value", [math.nan, math.inf, 1e30])
@pytest.mark.parametrize("count", [2, 34], ids=["one joint", "all joints"])
def test_wild_joints_give_finite_answers_and_leave_no_trace(running, value, count):
    def spoil(message):
        message.skeletons[0].joints_px[:count] = array.array("f", [value] * count)

    running.edit = spoil
    answers = more(running.activities, 5)
    running.edit = lambda message: None
    answers += more(running.activities, 5)
    assert all(math.isfinite(answer.confidence + answer.probabilities.sum()) for answer in answers)


def test_message_that_cannot_be_meant_is_refused_by_name(running):
    running.edit = lambda message: message.skeletons.extend(message.skeletons * 64)
    running.says("fusion_node", "65 people; the limit is 64")
    running.edit = lambda message: None
    until(lambda: running.activities[-1].state >= State.UNKNOWN)


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    require("mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk)
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_full_disk_stops_no_node_and_loses_no_model(small_disk, graph, monkeypatch):
    stored = (BUNDLED / "starter.npz").read_bytes()
    (small_disk / "model.npz").write_bytes(stored)
    with pytest.raises(OSError, match="No space"):
        (small_disk / "filler").write_bytes(bytes(16 << 20))
    for name in ("HAR_HOME", "ROS_LOG_DIR"):
        monkeypatch.setenv(name, str(small_disk))
    running = Running(graph, "fusion")

    answer = graph.call(TEACH, "har/teach", TEACH.Request(label="idling", duration_s=4.0))

    assert not answer.success
    assert "the disk is full" in answer.message
    assert (small_disk / "model.npz").read_bytes() == stored
    assert "idling" not in more(running.activities, 20)[-1].labels
    assert running.program.interrupt() == 0
