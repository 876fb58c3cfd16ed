import re
from dataclasses import replace
from html import unescape
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.classifier.importance import Importance
from har_nodes.classifier.model import Model
from har_nodes.recordings.clips import Clip
from har_nodes.records import COCO_JOINTS, DetectedObject, Header, Objects, Skeleton, Skeletons
from har_nodes.research.datasets import cad60, msr
from har_nodes.training.fit import Options, train
from har_nodes.views.explain_text import explanation
from har_nodes.views.reports.explain import write_explanation
from har_nodes.views.reports.explain_skeleton import joint_places

OBJECTS = ("bowl", "cup", "fridge")
needs_plots = pytest.mark.skipif(not find_spec("matplotlib"), reason="pages need the `plots` extra")


def make_clip(label, joints, held=None, raised=None):
    """Someone stands before a fridge that is always there, and holds an object or raises a joint."""
    random, records = np.random.default_rng(0), []
    for index in range(20):
        header = Header(index * 10**8)
        joints_px = joint_places(joints) * [100, -100] + [200, 250] + random.normal(size=(len(joints), 2))
        if raised:
            joints_px[joints.index(raised), 1] -= 70
        box_px = np.array([230.0, 140, 260, 170])
        seen = tuple(
            DetectedObject(name=name, probability=0.9, box_px=box_px) for name in ("fridge", held) if name
        )
        person = Skeleton(1, 1.0, joints_px=joints_px, joint_confidences=np.ones(len(joints)))
        records += Objects(header, objects=seen), Skeletons(header, joint_names=joints, skeletons=(person,))
    return Clip(label, label, records)


def make_model(
    joints=COCO_JOINTS, features="paper-probabilities", strength=3.0, waving="waving", hand="left_wrist"
):
    clips = [
        make_clip("drinking", joints, held="cup"),
        make_clip("eating", joints, held="bowl"),
        make_clip(waving, joints, raised=hand),
        make_clip("standing", joints),
    ]
    return train(clips, Options(strength, strength, features=features, objects=OBJECTS))


@pytest.fixture(scope="module")
def model():
    return make_model()


def page_texts(path):
    return [unescape(text) for text in re.findall(r">([^<>]+)</(?:text|h2|p)>", path.read_text("utf-8"))]


def test_each_activity_is_put_down_to_its_own_cue(model):
    importance = Importance(model.features, model.activity)
    leading = {label: importance.cues(label)[0].name for label in ("drinking", "eating", "waving")}
    assert leading == {"drinking": "cup", "eating": "bowl", "waving": "left_wrist"}
    assert importance.joint_shares("waving")[0].name == "left_wrist"
    assert importance.joint_shares("waving")[0].share > 0.9


def test_an_object_speaks_for_its_activity_and_against_the_one_without_it(model):
    importance = Importance(model.features, model.activity)
    assert {one.name: one.against for one in importance.says("cup")} == {"drinking": False, "standing": True}
    assert importance.says("fridge") == []
    assert {one.name for one in importance.object_shares()} == {"bowl", "cup"}


@given(seed=st.integers(0, 2**32 - 1))
def test_shares_add_up_and_signs_within_a_block_do_not_cancel(model, seed):
    weights = np.random.default_rng(seed).normal(size=model.activity.weights.shape)
    mixed, positive = (
        Importance(model.features, replace(model.activity, weights=w)) for w in (weights, np.abs(weights))
    )
    assert mixed.joint_shares() == positive.joint_shares()
    for shares in mixed.cues("eating"), mixed.says("cup"), mixed.joint_shares(), mixed.attribute_shares():
        assert sum(one.share for one in shares) == pytest.approx(1)


@needs_plots
def test_the_command_prints_and_writes_one_page(har, model, tmp_path):
    model.save(tmp_path / "kitchen.npz")
    result = har("explain", tmp_path / "kitchen.npz", "--report", tmp_path / "why.html")
    assert result.returncode == 0, result.stderr
    for line in r"drinking +cup \d+%", r"cup +[\d.]+% +drinking \d+%; against: standing", "fridge +no weight":
        assert re.search(rf"^  {line}", result.stdout, re.MULTILINE)
    assert "What matters to each activity" in result.stdout
    texts = page_texts(tmp_path / "why.html")
    assert {"What each object says", "cup", "left_wrist"} <= set(texts)
    assert "With no weight: fridge." in texts


def test_the_taught_model_is_the_default(har, har_home, model):
    model.save(har_home / "model.npz")
    assert har("explain").stdout == explanation(model) + "\n"


@needs_plots
@pytest.mark.parametrize("features", ["default", "paper"])
@pytest.mark.parametrize(
    ("joints", "hand"),
    [
        (cad60.JOINTS, "left_hand"),
        (msr.JOINTS, "left_wrist"),
        (tuple(f"marker_{n}" for n in range(14)), "marker_9"),
    ],
    ids=["cad60", "kinect", "unknown names"],
)
def test_any_joint_set_is_drawn(joints, hand, features, tmp_path):
    assert len(np.unique(joint_places(joints), axis=0)) == len(joints)
    model = make_model(joints, features, hand=hand)
    write_explanation(tmp_path / "why.html", "Why", model)
    shares = Importance(model.features, model.activity).joint_shares("waving")
    assert hand in [one.name for one in shares]
    assert hand in page_texts(tmp_path / "why.html")


@needs_plots
def test_a_model_without_weights_says_so(tmp_path):
    model = make_model(strength=1e6)
    write_explanation(tmp_path / "why.html", "Why", model)
    assert re.search("drinking +no weight", explanation(model))
    assert "no weight" in page_texts(tmp_path / "why.html")


@needs_plots
def test_a_label_stays_text(tmp_path):
    model = make_model(waving="<b>$x^$\x1b[2J")
    write_explanation(tmp_path / "why.html", "Why", model)
    assert "<b>" not in (tmp_path / "why.html").read_text("utf-8")
    assert "<b>$x^$\\x1b[2J" in explanation(model)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.npz"], "cannot read the model"),
        (["model.npz", "--model", "model.npz"], "name the model once"),
        (["--report", "model.npz"], "must end in .html"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_the_model_whole(har, model, tmp_path, arguments, message):
    model.save(tmp_path / "model.npz")
    result = har("explain", *arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert Model.load(tmp_path / "model.npz").labels == model.labels
