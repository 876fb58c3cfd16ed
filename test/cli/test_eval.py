import json
import zipfile

import pytest
from scenes.stick_people import clips

from har_nodes.recordings.jsonl import write_jsonl
from har_nodes.training.fit import Options, train


def write_cad120(folder):
    """Three people who hold a cup up, a cup down, or a box down. The right hand is never seen."""
    with zipfile.ZipFile(folder / "annotations.zip", "w") as archive:
        for person in range(3):
            for label, thing, y in (
                ("drinking", "cup", 120),
                ("carrying", "cup", 300),
                ("moving", "box", 300),
            ):
                boxes = {"head_1": [300, 80, 50, 60], "hand_1": [330 + person, y, 20, 20], "hand_2": [0] * 4}
                boxes[f"{thing}_1"] = [335, y, 30, 30]
                video = {"person_id": f"S{person}", "video_label": label, "video_id": f"{label}{person}"}
                video["locations"] = [{"obj_id": name, "loc_list": [box] * 24} for name, box in boxes.items()]
                archive.writestr(f"annotations/all/{label}{person}.json", json.dumps(video))


def test_a_model_is_scored_on_a_users_folders(har, tmp_path):
    pytest.importorskip("matplotlib", reason="needs the `plots` extra")
    train(clips(), Options(features="paper")).save(tmp_path / "model.npz")
    for clip in clips(["calling", "resting", "cheering"], people=[9]):
        write_jsonl(tmp_path / "data" / clip.label / "one.jsonl", clip.observations)
    outputs = ("--json", tmp_path / "scores.json", "--report", tmp_path / "scores.html")
    done = har("eval", tmp_path / "data", "--model", tmp_path / "model.npz", *outputs)
    assert done.returncode == 0, done.stderr
    assert "no such label: cheering" in done.stderr
    assert "Confusion matrix" in done.stdout
    assert "| cheering | 0.0% | 0.0% | 100.0% |" in done.stdout
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert (scores["clip_accuracy"], scores["frame_accuracy"]) == pytest.approx((2 / 3, 2 / 3))
    assert set(scores["predictions"][0]) == {"source", "truth", "label"}
    assert "66.7%" in (tmp_path / "scores.html").read_text()


def test_the_papers_tables_show_that_each_cue_alone_is_not_enough(har, tmp_path):
    pytest.importorskip("sklearn", reason="needs the `baselines` extra")
    write_cad120(tmp_path)
    options = ("--tables", "--features", "paper-probabilities", "--json", tmp_path / "out.json")
    done = har("eval", "--benchmark", "cad120", tmp_path, *options)
    assert done.returncode == 0, done.stderr
    (table,) = json.loads((tmp_path / "out.json").read_text())["tables"].values()
    clips_right = {name: row["Clips"] for name, row in table.items()}
    assert clips_right["Both norms, λ cross-validated"] == clips_right["λ₁ = λ₂ = 0.1"] == 1
    assert max(clips_right["Pose only"], clips_right["Objects only"]) < 0.7
    assert all(name in done.stdout for name in ("SVM", "forest", "Skeletal norm only", "paper's features"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--benchmark", "cad60"], "is not CAD-60"),
        (["--benchmark", "msr", "--model", "mine.npz"], "--model cannot be used with --benchmark msr"),
        (["--tables"], "--tables cannot be used without --benchmark"),
        (["--benchmark", "msr", "--lambda1", "nan"], "must be finite"),
    ],
)
def test_a_mistake_is_one_line(har, tmp_path, arguments, message):
    done = har("eval", tmp_path, *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr
