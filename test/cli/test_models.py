import functools
import http.server
import json
import os
import shutil
import subprocess
import sys
import threading
from importlib.util import find_spec

import cv2
import pytest

from har_nodes.errors import HarError
from har_nodes.perception.networks import exporter

needs_export = pytest.mark.skipif(not find_spec("ultralytics"), reason="needs the export extra")


@pytest.fixture
def mirror():
    servers = []

    def serve(folder):
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
        servers.append(http.server.HTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=servers[-1].serve_forever).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


@needs_export
def test_download_states_sizes_exports_and_spares_the_users_files(har, weights, har_home, mirror):
    assert "run `har models download`" in har("models").stdout
    (folder := har_home / "weights").mkdir(parents=True)
    (folder / "yolo26n.pt").write_text("tuned on my kitchen")
    result = har("models", "download", "--only", "yolo", "--from", mirror(weights))
    assert result.returncode == 0
    assert result.stderr.index("yolo26n.pt: 6 MB") < result.stderr.index("Exporting")
    assert [line.split() for line in har("models", "list").stdout.splitlines()[:2]] == [
        ["pose", "yolo11n-pose.pt", "id", "869e83fcdffd", "classes", "1"],
        ["detect", "yolo26n.pt", "id", "9b09cc8bf347", "classes", "80"],
    ]
    assert (folder / "yolo26n.pt").read_text() == "tuned on my kitchen"
    assert not list(folder.glob(".*"))


@pytest.mark.parametrize(("options", "fetches"), [((), True), (("--missing",), False)])
def test_only_a_network_that_is_not_whole_is_fetched_again(har, weights, tmp_path, options, fetches):
    (folder := tmp_path / "networks").mkdir()
    for path in (*weights.glob("*.onnx"), *weights.glob("*.json")):
        shutil.copy(path, folder)
    (folder / "detect.onnx").write_bytes(b"cut off")
    result = har("models", "download", "--only=yolo", "--from", tmp_path, "--weights", folder, *options)
    assert "pose" not in result.stderr
    assert (f"cannot download {tmp_path.as_uri()}/yolo26n.pt" in result.stderr) == fetches
    assert result.returncode == (2 if fetches else 0)


@pytest.mark.parametrize(("options", "fetches"), [((), False), (("--force",), True)])
def test_an_imported_network_is_replaced_only_by_force(har, weights, tmp_path, options, fetches):
    folder = shutil.copytree(weights, tmp_path / "networks", ignore=shutil.ignore_patterns("*.pt"))
    description = json.loads((folder / "detect.json").read_text())
    (folder / "detect.json").write_text(json.dumps(description | {"source": "mine.pt", "sha256": "0" * 64}))
    result = har("models", "download", "--only=yolo", "--from", tmp_path, "--weights", folder, *options)
    assert ("yolo26n.pt" in result.stderr) == fetches
    assert "mine.pt" in har("models", "--weights", folder).stdout


def test_tools_go_into_a_venv_of_their_own_and_a_failure_names_the_way_out(tmp_path, monkeypatch):
    monkeypatch.setattr(exporter, "has_tools", lambda kind: False)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    # This Python has torch, so the install fails only if nothing of it shows through.
    with pytest.raises(HarError, match=r"cannot install the export tools .*torch.*on another machine"):
        exporter.Exporter(tmp_path, tmp_path.as_uri(), print).export("yolo", tmp_path / "a.pt", tmp_path)
    assert "include-system-site-packages = false" in (tmp_path / "venv" / "pyvenv.cfg").read_text()


@needs_export
def test_export_imports_none_of_the_robots_libraries():
    code = "import sys; from har_nodes.perception.networks import export, siglip; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"click", "cv2", "onnxruntime", "scipy", "sentencepiece", "tqdm", "yaml"} & set(modules)


def test_download_with_another_hash_is_not_kept(har, tmp_path, har_home, mirror):
    (tmp_path / "yolo11n-pose.pt").write_bytes(b"something else")
    result = har("models", "download", "--from", mirror(tmp_path))
    assert result.returncode == 2
    assert "its hash differs" in result.stderr
    assert not list(har_home.rglob("*.pt"))


@needs_export
def test_file_that_is_no_network_is_named(har, weights, tmp_path):
    (tmp_path / "notes.pt").write_text("milk, cereal")
    result = har("models", "import", tmp_path / "notes.pt")
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1] == f"har: {tmp_path / 'notes.pt'}: not an Ultralytics .pt file"


@needs_export
def test_another_size_of_pose_network_and_a_detector_of_ones_own_run(har, weights, person_photo, tmp_path):
    import torch
    from ultralytics.nn.tasks import DetectionModel, PoseModel

    detector = DetectionModel("yolov8n.yaml", nc=2, verbose=False)
    detector.names = {0: "Milk Carton", 1: "whisk"}
    for name, network in {
        "pose": PoseModel("yolo11s-pose.yaml", nc=1, verbose=False),
        "detect": detector,
    }.items():
        torch.save({"model": network, "train_args": {"task": name}}, tmp_path / f"my_{name}.pt")
    cv2.imwrite(str(tmp_path / "street.jpg"), person_photo)

    assert har("models", "import", tmp_path / "my_pose.pt", tmp_path / "my_detect.pt").returncode == 0
    result = har("replay", tmp_path / "street.jpg", "--jsonl", "-")

    messages = {message["topic"]: message for message in map(json.loads, result.stdout.splitlines())}
    assert messages["/har/objects"]["class_names"] == ["milk_carton", "whisk"]
    assert messages["/har/skeletons"]["network"] in har("models").stdout
    assert "/activity" in messages
