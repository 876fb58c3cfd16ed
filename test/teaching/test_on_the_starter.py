"""Lessons by words and from real tracks, which the starter's own examples check."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from har_nodes.classifier.model import STARTER, Model
from har_nodes.errors import HarError
from har_nodes.fusion.pipeline import Pipeline
from har_nodes.recordings.jsonl import read_jsonl
from har_nodes.records import Activity, Embedding, Frame, Header, Objects, Skeletons
from har_nodes.storage import BUNDLED
from har_nodes.teaching.check import answers as row_answers
from har_nodes.teaching.learning import Learner
from har_nodes.teaching.teacher import Teacher
from har_nodes.training.examples import footage_count
from har_nodes.training.scoring import answers

DEMO = list(read_jsonl(BUNDLED / "demo.jsonl.gz", (Skeletons, Objects, Embedding)))
EXERCISE_S, READING_S = (15.2, 18.2), (18.6, 25.6)


def share(label, span_s, records=DEMO):
    """After the span's first second."""
    said = [one for one in answers(Model.load(), records) if span_s[0] + 1 <= one.header.stamp_s <= span_s[1]]
    return np.mean([one.label == label for one in said])


def test_the_starter_holds_footage_and_examples_of_every_label():
    starter = Model.load(STARTER)
    assert footage_count(starter.activity) > 400
    assert set(Learner(starter).examples.labels) == set(starter.activity.labels)


def test_words_in_any_language_name_a_photo_and_leave_other_answers_alone(encoder_weights, person_photo):
    teacher, starter = Teacher(weights=encoder_weights), Model.load(STARTER)
    texts = ["an einem Bus vorbeigehen", "caminando junto a un autobús"]
    assert texts[0] in teacher.teach("Commuting", descriptions=texts).text()
    records = Pipeline(weights=encoder_weights).photo(Frame(Header(0), person_photo))
    (answer,) = (record for record in records if isinstance(record, Activity))
    assert (answer.label, answer.evidence[0].name) == ("commuting", " or ".join(texts))
    x = Learner(starter).examples.x
    assert np.mean(row_answers(Model.load(), x) == row_answers(starter, x)) > 0.99
    assert f'commuting       1 lesson: "{texts[0]}", "{texts[1]}"' in teacher.listing()
    with pytest.raises(HarError, match="--forget commuting"):
        teacher.teach("travelling", descriptions=texts[:1])

    taught = Model.load().activity
    assert "commuting" in teacher.forget("commuting") and "commuting" not in Model.load().labels
    Teacher().undo()  # The lesson keeps its vectors, so this needs no encoder.
    np.testing.assert_allclose(Model.load().activity.weights, taught.weights, atol=1e-5)


def test_words_without_the_encoder_name_the_command_that_gets_it(har_home):
    with pytest.raises(HarError, match="har models download"):
        Teacher().teach("juggling", descriptions=["juggling"])
    assert not (har_home / "model.npz").exists()


def test_a_fair_lesson_of_a_starters_label_is_accepted():
    shown = [record for record in DEMO if READING_S[0] <= record.header.stamp_s <= READING_S[1]]
    report = Teacher().teach("reading", [shown])
    assert report.after["reading"] > 0.8 and report.ordinary < 0.01 and share("reading", EXERCISE_S) == 0


def test_a_lesson_of_version_1_works_on_the_starter_with_and_without_the_encoder(har_home):
    stored = Path(__file__).parents[1] / "version_1" / "model.taught" / "exercising"
    shutil.copytree(stored, har_home / "model.taught" / "exercising")
    Teacher().retrain()
    unlooked = [record for record in DEMO if not isinstance(record, Embedding)]
    assert min(share("exercising", EXERCISE_S), share("exercising", EXERCISE_S, unlooked)) > 0.5
    assert share("exercising", READING_S) == 0
