"""What users stored with version 1 opens whole, and still gives its answers."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scenes.tilted_counter import GRID_MM, Camera

from har_nodes.classifier.model import Model
from har_nodes.counter.calibration.calibration import Calibration
from har_nodes.counter.naming.gallery import Gallery
from har_nodes.demo.drawn_counter import SHAPES, drawn_views
from har_nodes.fusion.pipeline import replay
from har_nodes.recordings.jsonl import read_jsonl, to_line
from har_nodes.recordings.sources import read_source
from har_nodes.records import Activity, Event, EventKind, Observation

STORED = Path(__file__).with_name("version_1")
RECORDING = STORED / "recording.jsonl.gz"
# Three people follow each other. From 1.5 s after each one's arrival, the label has settled.
SETTLED_S = ((1.5, 3.5), (8.5, 11.0), (15.5, 17.5))


def activities(model):
    return [record for record in replay(RECORDING, model=model) if isinstance(record, Activity)]


def settled_labels(answers):
    return [
        {a.label for a in answers if start_s <= a.header.stamp_s <= end_s} for start_s, end_s in SETTLED_S
    ]


@pytest.mark.parametrize("name", ["trained.npz", "model.npz"])
def test_model_gives_its_probabilities_and_labels(name):
    stamps_s, labels, probabilities = zip(
        *json.loads((STORED / "answers.json").read_text())[name], strict=True
    )
    answers = activities(STORED / name)
    assert [answer.header.stamp_s for answer in answers] == list(stamps_s)
    np.testing.assert_allclose([answer.probabilities for answer in answers], probabilities, atol=2e-3)
    assert settled_labels(answers) == [
        {label for stamp_s, label in zip(stamps_s, labels, strict=True) if start_s <= stamp_s <= end_s}
        for start_s, end_s in SETTLED_S
    ]


def test_trained_model_keeps_appearance_and_class_scores_as_inputs():
    sizes = {group.attribute: group.size for group in Model.load(STORED / "trained.npz").features.groups}
    assert (sizes["appearance"], sizes["scene"]) == (640, 80)


def test_lessons_are_listed_trained_again_and_taken_back(har, har_home):
    shutil.copytree(STORED / "model.taught", har_home / "model.taught")
    shutil.copy(STORED / "model.npz", har_home)

    def teach(option):
        result = har("teach", option)
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert "1 lesson" in next(line for line in teach("--list").splitlines() if "exercising" in line)
    teach("--retrain")
    assert settled_labels(activities(None)) == [{"reading"}, {"eating"}, {"exercising"}]
    assert "reaching" not in Model.load(None).labels
    teach("--undo")
    assert set(Model.load(None).labels) == {"eating", "reading", "exercising", "reaching"}


def test_every_field_of_every_line_of_a_recording_is_read():
    stored = [json.loads(line) for line in gzip.decompress(RECORDING.read_bytes()).splitlines()]
    del stored[0]["format_version"]
    assert [json.loads(to_line(record)) for record in read_jsonl(RECORDING)] == stored


def test_bag_holds_the_messages_of_the_recording():
    recorded = [to_line(record) for record in read_jsonl(RECORDING) if isinstance(record, Observation)]
    assert list(map(to_line, read_source(STORED / "bag"))) == recorded


def test_bag_gives_its_activities_recipe_and_missing_item():
    records = replay(STORED / "bag", model=STORED / "trained.npz")
    assert {(event.kind, event.label, event.items) for event in records if isinstance(event, Event)} >= {
        (EventKind.ACTIVITY_STARTED, "reading", ()),
        (EventKind.ACTIVITY_STARTED, "eating", ()),
        (EventKind.RECIPE_STARTED, "cereal", ()),
        (EventKind.ITEM_MISSING, "cereal", ("milk",)),
    }


def test_gallery_names_what_was_enrolled_and_nothing_else():
    gallery, enrolled = Gallery.load(STORED / "gallery.npz"), ("bowl", "cereal", "milk", "spoon")
    assert {name: len(gallery.views(name)) for name in gallery.names} == dict.fromkeys(enrolled, 5)
    named = {name: gallery.match(*next(drawn_views(SHAPES[name]))) for name in (*enrolled, "sugar")}
    assert named == {**{name: name for name in enrolled}, "sugar": ""}


def test_calibration_gives_millimeters_and_notices_a_bump():
    calibration, camera = Calibration.load(STORED / "calibration.npz"), Camera()
    np.testing.assert_allclose(calibration.to_mm(camera.to_px(GRID_MM), camera.size), GRID_MM, atol=5)
    assert calibration.holds(camera.frame())
    assert not calibration.holds(Camera(turn_deg=11).frame())
