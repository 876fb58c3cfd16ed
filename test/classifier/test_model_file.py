from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scenes.stick_people import clips, figure, frame, held, pose_m

from har_nodes import storage
from har_nodes.classifier.features import layout
from har_nodes.classifier.model import FORMAT_VERSION, Model, default_model_path
from har_nodes.classifier.novelty import NEW_RULE, NoveltyRule
from har_nodes.errors import HarError
from har_nodes.recordings.clips import Clip
from har_nodes.training.fit import Options, train
from har_nodes.training.rows import clip_rows

CLIPS = clips(people=[0], holding="cup")


@pytest.fixture(scope="module", params=["default", "paper"])
def model(request):
    trained = train(CLIPS, Options(features=request.param))
    return replace(trained, posture=replace(trained.activity, labels=("a", "b", "c")), about={"by": "ünï"})


def test_a_stored_model_scores_the_same_when_new_models_are_laid_out_otherwise(model, tmp_path, monkeypatch):
    model.save(tmp_path / "model.npz")
    monkeypatch.setattr(layout, "POSE_MEMORIES_S", (1, 2, 3))
    monkeypatch.setattr(layout, "ARM_SIZE", 7)
    loaded = Model.load(tmp_path / "model.npz")
    before, after = (one.activity.scores(clip_rows(one.features, CLIPS[1]).x) for one in (model, loaded))
    np.testing.assert_array_equal(before, after)
    assert (loaded.posture.labels, loaded.about) == (("a", "b", "c"), {"by": "ünï"})
    assert loaded.activity.statistics.class_weights == pytest.approx(dict.fromkeys(model.labels, 40))


def test_a_stored_model_keeps_its_limits_of_familiarity(model, tmp_path):
    replace(model, activity=replace(model.activity, widths={"waving": 1.5})).save(tmp_path / "model.npz")
    head = Model.load(tmp_path / "model.npz").activity
    assert head.rule == NEW_RULE
    assert [head.limit(index) / head.max_distance for index in range(3)] == [1, 1, 1.5]


def test_a_model_file_keeps_the_rule_that_it_was_calibrated_with():
    head = Model.load(Path(__file__).with_name("format_1.npz")).activity
    assert (head.rule, head.widths) == (NoveltyRule(5, 3, 0, 0, 0, 0), {})


def test_the_taught_model_comes_before_the_starter(model, har_home):
    assert default_model_path() == storage.BUNDLED / "starter.npz"
    model.save(har_home / "model.npz")
    assert Model.load(None).labels == ("resting", "calling", "waving")


def test_a_copy_of_an_earlier_starter_without_lessons_does_not_hide_the_bundled_one(model, har_home):
    replace(model, about={"taught": [], "base": ""}).save(har_home / "model.npz")
    assert default_model_path() == storage.BUNDLED / "starter.npz"


@pytest.mark.parametrize(
    "damage",
    [
        lambda facts, arrays: arrays.pop("activity.weights"),
        lambda facts, arrays: arrays["posture.intercept"].fill(np.nan),
        lambda facts, arrays: facts["activity"]["labels"].pop(),
        lambda facts, arrays: facts["features"]["objects"].append("spoon"),
        lambda facts, arrays: facts.update(feature_kind="other"),
        lambda facts, arrays: facts["activity"]["rule"].update(memory_s=0),
        lambda facts, arrays: facts["activity"].pop("rule"),
        lambda facts, arrays: facts["activity"]["widths"].update(calling=-1),
    ],
)
def test_a_damaged_model_is_refused_by_name(model, tmp_path, damage):
    path = tmp_path / "model.npz"
    replace(
        model,
        activity=replace(model.activity, stored_statistics={}),
        posture=replace(model.posture, stored_statistics={}),
    ).save(path)
    facts, arrays = storage.load_arrays(path, "model", FORMAT_VERSION)
    damage(facts, arrays)
    storage.save_arrays(path, "model", FORMAT_VERSION, facts, arrays)
    with pytest.raises(HarError, match=r"model\.npz: the model is damaged"):
        Model.load(path)


def waving_with_a_cup():
    frames = [frame(index / 10, figure(pose_m("waving", index / 10))) for index in range(20)]
    return Clip("", "", [held(frames[0], "cup"), *frames])


def test_a_model_of_format_1_still_gives_the_scores_that_it_was_stored_with():
    """Never regenerate the file: if this fails, users' models have changed their meaning."""
    model = Model.load(Path(__file__).with_name("format_1.npz"))
    scores = model.activity.scores(clip_rows(model.features, waving_with_a_cup()).x)
    np.testing.assert_allclose(scores, model.about["scores"], atol=1e-3)
