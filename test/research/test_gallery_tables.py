import tarfile

import cv2
import numpy as np
import pytest
from scenes.cartons import photo

from har_nodes.errors import HarError
from har_nodes.research.benchmarks.gallery_scores import DISTANCES
from har_nodes.research.benchmarks.gallery_tables import evaluate_object_views


@pytest.mark.parametrize(
    ("name", "method", "as_distance"),
    [
        ("Correlation", cv2.HISTCMP_CORREL, lambda value: 1 - value),
        ("Chi-square", cv2.HISTCMP_CHISQR_ALT, lambda value: value / 2),
        ("Intersection", cv2.HISTCMP_INTERSECT, lambda value: 1 - value),
        ("Bhattacharyya", cv2.HISTCMP_BHATTACHARYYA, lambda value: value),
    ],
)
def test_distances_are_opencvs(name, method, as_distance):
    first, second = np.random.default_rng(0).dirichlet(np.ones(30), 2).astype(np.float32)
    expected = as_distance(cv2.compareHist(first, second, method))
    assert DISTANCES[name](first[None], second[None])[0, 0] == pytest.approx(expected, abs=1e-5)


def test_mislabelled_photo_costs_recall_and_precision(tmp_path):
    with tarfile.open(tmp_path / "drawn.tar", "w") as archive:
        for name in ("milk", "juice"):
            for view in range(20):  # No round enrolls view 3.
                cv2.imwrite(str(tmp_path / "photo.png"), photo("juice" if view == 3 else name, view))
                archive.add(tmp_path / "photo.png", f"{name}/{view}.png")
    tables, _ = evaluate_object_views(tmp_path)
    assert tables.cells["Table 2: each object"]["drawn: juice"]["Precision"] == pytest.approx(15 / 16)
    assert "| drawn: milk | 100.0% | 93.3% | 100.0% | 96.7% |" in tables.markdown()


def test_folder_without_archives_is_refused(tmp_path):
    with pytest.raises(HarError, match=r"no \.tar file"):
        evaluate_object_views(tmp_path)


def test_coil_and_cartons_reach_their_targets(data):
    sets = evaluate_object_views(data / "object_views")[0].cells["Five views enrolled, the others tested"]
    assert sets["coil100"]["Named"] >= 0.98
    assert sets["coil100"]["Never enrolled, rejected"] >= 0.9
    assert sets["grocery"]["Named"] >= 0.8
