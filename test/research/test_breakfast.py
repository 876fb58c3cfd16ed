import json

import pytest

from har_nodes.errors import HarError
from har_nodes.research.benchmarks.breakfast import benchmark_breakfast
from har_nodes.research.datasets.breakfast import Move, read_breakfast

LABELS = {
    "milk": ["SIL", "spoon_powder", "pour_milk", "SIL"],
    "tea": ["SIL", "take_cup", "add_teabag", "pour_water", "spoon_sugar", "SIL", "SIL", "SIL"],
}


@pytest.fixture
def folder(tmp_path):
    for dish, labels in LABELS.items():
        (tmp_path / dish).mkdir()
        steps = "".join(
            f'<MotionLabel name="{label}" startPoint="{300 * n + 1}" endPoint="{300 * n + 300}"/>'
            for n, label in enumerate(labels)
        )
        for view in ("P01_cam01_P01", "P01_cam02_P01", "P02_cam01_P02"):
            xml = f"<MotionLabeling><Limb>{steps}</Limb></MotionLabeling>"
            (tmp_path / dish / f"{view}_{dish}.xml").write_text(xml)
    return tmp_path


def test_each_label_moves_its_objects_once_and_camera_views_count_once(folder):
    performances = read_breakfast(folder)
    assert [(p.person, p.recipe) for p in performances] == [
        (person, recipe) for person in ("P01", "P02") for recipe in ("chocolate", "")
    ]
    assert performances[0].moves() == [Move(40, "spoon"), Move(40, "chocolate"), Move(60, "milk")]


def test_benchmark_reports_predictions_beside_the_plain_rule(folder):
    tables, facts = benchmark_breakfast(folder)
    result = json.loads(json.dumps(facts))
    assert {"source": "P01_milk", "truth": "chocolate", "label": "chocolate"} in result["predictions"]
    assert result["clip_accuracy"] == 1
    assert 0.5 < result["frame_accuracy"] < 1
    assert tables.cells["Assistance"]["before the milk moves"]["Median lead, s"] == 20
    assert "| the paper's rule, all people |" in tables.markdown()


def test_wrong_folder_and_damaged_archive_are_named(tmp_path):
    with pytest.raises(HarError, match="expected segmentation"):
        read_breakfast(tmp_path)
    (tmp_path / "segmentation.tar.xz").write_bytes(b"cut off")
    with pytest.raises(HarError, match="cannot read the Breakfast labels"):
        read_breakfast(tmp_path)


def test_targets_on_the_breakfast_labels(data):
    tables, result = benchmark_breakfast(data / "breakfast")
    ours = tables.cells["Recognition"]["har_nodes, all people"]
    assert len(result["predictions"]) == 327
    assert ours["Recipes right"] >= 0.97
    assert ours["Others empty"] >= 0.95
    assert ours["With strays: recipes right"] >= 0.9
    assert ours["With strays: others empty"] >= 0.9
    for row in tables.cells["Assistance"].values():
        assert row["Milk announced in time"] >= 0.9
        assert row["Announced when stocked"] == 0
        assert row["With strays: announced in other dishes"] < 0.1
