from dataclasses import replace

import numpy as np
import pytest
from scenes.stick_people import figure, frame, pose_m, showing

from har_nodes.recordings.clips import Clip
from har_nodes.records import COCO_JOINTS, DetectedObject, Header, Objects
from har_nodes.training.rows import choose_features, clip_rows

PERSON = figure(pose_m("calling"))
BOTTLE = DetectedObject(
    "bottle", 0.7, np.array([10.0, 20, 30, 60]), np.array([1.0, 0, 3]), np.full(24, 1 / 8), np.full(36, 1 / 6)
)


def blocks(found, skeletons, kind="paper", in_meters=None):
    clip = Clip("", "", [Objects(Header(), found), skeletons])
    features = choose_features([clip], kind, ["Bottle", "wine glass"], in_meters)
    parts = np.split(clip_rows(features, clip).x[0], np.cumsum([group.size for group in features.groups]))
    return {(group.name, group.attribute): part for group, part in zip(features.groups, parts, strict=False)}


@pytest.mark.parametrize(
    ("in_meters", "points", "place"),
    [(None, PERSON.joints_m, [1, 0, 3]), (False, PERSON.joints_px, [20, 40])],
)
def test_joints_are_displacements_from_the_torso_and_objects_have_the_papers_attributes(
    in_meters, points, place
):
    x = blocks((BOTTLE,), frame(0, PERSON), in_meters=in_meters)
    torso = points[[5, 6, 11, 12]].mean(axis=0)
    for name, point in zip(COCO_JOINTS, points, strict=True):
        assert x[name, "displacement"] == pytest.approx([*(point - torso), 1], abs=1e-4)
    assert x["bottle", "probability"] == pytest.approx([0.7])
    assert x["bottle", "color"] == pytest.approx(BOTTLE.rgb_histogram)
    assert x["bottle", "shape"] == pytest.approx(BOTTLE.hog)
    assert x["bottle", "distance"] == pytest.approx(np.linalg.norm(points - place, axis=1))


def test_an_absent_object_and_an_unseen_joint_are_zeros_with_a_flag():
    x = blocks((), *showing([frame(0, PERSON)], "shoulder", "hip"))
    assert not any(part.any() for (name, _), part in x.items() if name in ("bottle", "left_wrist"))
    assert x["left_hip", "displacement"][-1] == 1


def test_slots_go_by_class_and_hold_its_likeliest_detection():
    found = (replace(BOTTLE, name="wine_glass", probability=0.4), BOTTLE, replace(BOTTLE, probability=0.2))
    x = blocks(found, frame(0, PERSON), "paper-probabilities")
    objects = {name: part.item() for (name, attribute), part in x.items() if attribute != "displacement"}
    assert objects == pytest.approx({"bottle": 0.7, "wine_glass": 0.4})
