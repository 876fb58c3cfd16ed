from pathlib import Path

import pytest

from har_nodes import storage
from har_nodes.cli.outputs import check_outputs
from har_nodes.errors import HarError


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = "data/a/b.jsonl data/a/b.csv data/page.html kept.mp4 own.taught/up/0001/0001.jsonl.gz old.json"
    for path in map(Path, [*names.split(), "har_home/weights/pose.onnx"]):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    Path("data/a/linked.mp4").symlink_to(tmp_path / "kept.mp4")
    storage.save_arrays(Path("colors.npz"), "gallery", 1, {}, {})
    storage.save_arrays(Path("data/trained.npz"), "model", 1, {"about": {}}, {})
    storage.save_arrays(Path("own.npz"), "model", 1, {"about": {"taught": ["up/0001"]}}, {})


@pytest.mark.parametrize(
    ("output", "kind", "use"),
    [
        ("data/a/b.jsonl", "", "an input"),
        ("data/a/../a/b.csv", "", "an input"),
        ("kept.mp4", "", "an input"),
        ("data/trained.npz", "", "a model file"),
        ("colors.npz", "model", "a gallery file"),
        ("own.npz", "model", "a taught model"),
        ("own.taught/up/0001/0001.jsonl.gz", "", "what was taught"),
        ("har_home/model.npz", "", "the model that the nodes use"),
        ("har_home/gallery.npz", "model", "the gallery that the nodes use"),
        ("har_home/weights/pose.onnx", "", "the networks"),
    ],
)
def test_an_output_never_replaces_a_file_in_use(output, kind, use):
    with pytest.raises(HarError, match=f"would overwrite .*{use}"):
        check_outputs({"-o": Path(output)}, [Path("data")], kind)


@pytest.mark.parametrize(
    ("output", "kind"),
    [
        ("old.json", ""),
        ("data/new.json", ""),
        ("data/page.html", ""),
        ("data/trained.npz", "model"),
        ("har_home/model.npz", "model"),
    ],
)
def test_an_output_may_be_new_or_replace_an_earlier_one(output, kind):
    assert check_outputs({"-o": Path(output)}, [Path("data")], kind) is None
