import shutil
from importlib.util import find_spec

import numpy as np
import pytest

from har_nodes.errors import HarError
from har_nodes.perception.network import Network
from har_nodes.perception.runtimes import RuntimeSettings

ONNX_RUNTIME = RuntimeSettings(runtime="onnxruntime")


@pytest.mark.parametrize(("task", "checkpoint"), [("pose", "yolo11n-pose.pt"), ("detect", "yolo26n.pt")])
@pytest.mark.parametrize("rows", [slice(None), slice(150, 511)], ids=["portrait", "padded landscape"])
def test_answers_equal_those_of_ultralytics(weights, person_photo, tmp_path, task, checkpoint, rows):
    from ultralytics import YOLO

    image = person_photo[rows]
    exported = YOLO(shutil.copy(weights / checkpoint, tmp_path)).export(
        format="onnx", dynamic=True, simplify=False
    )
    (theirs,) = YOLO(exported, task=task).predict(image, imgsz=320, conf=0.3, iou=0.6)

    ours = Network(weights, task, ONNX_RUNTIME).detect(image, 320, 0.3)

    assert len(ours.boxes_px) >= 3
    assert ours.classes.tolist() == theirs.boxes.cls.tolist()
    np.testing.assert_allclose(ours.probabilities, theirs.boxes.conf, atol=1e-3)
    np.testing.assert_allclose(ours.boxes_px, theirs.boxes.xyxy, atol=0.6)
    if task == "pose":
        seen = ours.keypoints[..., 2] > 0.5
        inside = ours.keypoints[..., :2].clip(0, image.shape[1::-1])
        np.testing.assert_allclose(inside[seen], theirs.keypoints.xy.numpy()[seen], atol=0.6)


@pytest.mark.skipif(not find_spec("openvino"), reason="OpenVINO is not installed")
def test_openvino_and_onnx_runtime_see_the_same_people(weights, person_photo):
    first, second = (
        Network(weights, "pose", RuntimeSettings(runtime=name)).detect(person_photo, 320, 0.6)
        for name in ("openvino", "onnxruntime")
    )
    assert len(first.boxes_px) == len(second.boxes_px) >= 3
    np.testing.assert_allclose(np.sort(first.boxes_px, axis=0), np.sort(second.boxes_px, axis=0), atol=5)


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 900, 3), (480, 640, 3)])
def test_blank_image_of_any_shape_holds_nobody(weights, shape):
    found = Network(weights, "pose", ONNX_RUNTIME).detect(np.zeros(shape, np.uint8), 320, 0.4)
    assert found.keypoints.shape == (0, 17, 3)


def test_missing_weights_name_the_command_that_gets_them():
    with pytest.raises(HarError, match="run `har models download`"):
        Network(None, "pose", RuntimeSettings())


@pytest.mark.parametrize("runtime", ["auto", "onnxruntime"])
def test_cut_off_network_is_called_damaged(weights, tmp_path, runtime):
    shutil.copy(weights / "pose.json", tmp_path)
    (tmp_path / "pose.onnx").write_bytes((weights / "pose.onnx").read_bytes()[:5000])
    with pytest.raises(HarError, match=r"pose\.onnx is damaged"):
        Network(tmp_path, "pose", RuntimeSettings(runtime=runtime))


def test_gpu_that_is_not_there_is_an_error_and_not_a_silent_cpu(weights):
    with pytest.raises(HarError, match="MIGraphXExecutionProvider"):
        Network(weights, "pose", RuntimeSettings(device="migraphx"))
