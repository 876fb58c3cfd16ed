import functools
import http.server
import json
import threading
from importlib.util import find_spec

import cv2
import pytest

needs_export = pytest.mark.skipif(not find_spec("ultralytics"), reason="needs the export extra")

exports = pytest.mark.skipif(not find_spec("ultralytics"), reason="needs the `export` extra")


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


@exports
@needs_export
def test_download_checks_exports_and_lists(har, weights, mirror):
    assert "run `har models download`" in har("models").stdout
    assert har("models", "download", "--from", mirror(weights)).returncode == 0
    assert har("models", "list").stdout.split() == [
        *("pose", "yolo11n-pose.pt", "id", "869e83fcdffd", "classes", "1"),
        *("detect", "yolo26n.pt", "id", "9b09cc8bf347", "classes", "80"),
    ]


def test_download_with_another_hash_is_not_kept(har, tmp_path, har_home, mirror):
    (tmp_path / "yolo11n-pose.pt").write_bytes(b"something else")
    result = har("models", "download", "--from", mirror(tmp_path))
    assert result.returncode == 2
    assert "its hash differs" in result.stderr
    assert not list(har_home.rglob("*.pt"))


@exports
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
