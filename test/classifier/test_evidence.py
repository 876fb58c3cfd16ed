from pathlib import Path

import numpy as np
import pytest

from har_nodes.classifier.evidence import APPEARANCE_PARTS, EvidenceSplitter
from har_nodes.classifier.model import Model
from har_nodes.perception.appearance import inner_features
from har_nodes.perception.networks.yolo import Detections
from har_nodes.records import EvidenceKind


@pytest.fixture(scope="module")
def stored():
    """Only models of format 1 have the class scores."""
    return Model.load(Path(__file__).parents[1] / "version_1" / "trained.npz")


def reasons(stored, label, attribute, values):
    """Return the evidence for an average pose with these values in one group, and no other object."""
    features, head = stored.features, stored.activity
    groups = [group for group in features.groups for _ in range(group.size)]
    x = head.mean * [group.kind == EvidenceKind.JOINT for group in groups]
    own, index = np.array([group.attribute == attribute for group in groups]), head.labels.index(label)
    x[own] = values(head.weights[own, index])
    return {one.name: one.share for one in EvidenceSplitter(features, head).evidence(x, index)}


@pytest.mark.parametrize(("label", "level", "name"), [("eating", 1, "bottle"), ("reading", -1, "scene")])
def test_a_faint_object_is_named_and_an_absent_one_is_not(stored, label, level, name):
    bottle = np.array(stored.features.scene) == "bottle"
    assert reasons(stored, label, "scene", lambda _: level * bottle) == {name: pytest.approx(1)}


def test_appearance_is_told_by_the_region_that_the_network_averaged_it_over(stored):
    keypoints = np.zeros((1, 17, 3), np.float32)
    keypoints[0, 0] = 160, 160, 1
    maps = np.ones((128, 20, 20), np.float32), np.ones((256, 10, 10), np.float32)
    boxes_px, seen_px = np.array([[0.0, 0, 320, 320]]), np.array([0.0, 0, 320, 320])
    found = Detections(boxes_px, np.ones(1), np.zeros(1), np.ones(1), keypoints, maps, seen_px)
    no_hands = inner_features(found, 0, 100)
    shares = reasons(stored, "eating", "appearance", lambda weights: no_hands * np.sign(weights))
    assert set(shares) == set(APPEARANCE_PARTS[stored.features.network]) - {"hands_appearance"}
    assert sum(shares.values()) == pytest.approx(1)
