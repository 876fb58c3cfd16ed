import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from har_nodes.errors import HarError
from har_nodes.perception.networks.runtimes import RuntimeSettings, providers
from har_nodes.perception.networks.yolo import Network

ONNX_RUNTIME = RuntimeSettings(runtime="onnxruntime")


@pytest.mark.parametrize(("task", "checkpoint"), [("pose", "yolo11n-pose.pt"), ("detect", "yolo26n.pt")])
@pytest.mark.parametrize("rows", [slice(None), slice(150, 511)], ids=["portrait", "padded landscape"])
def test_answers_equal_those_of_ultralytics(weights, person_photo, task, checkpoint, rows):
    import torch
    from ultralytics import YOLO
    from ultralytics.data.augment import LetterBox
    from ultralytics.utils import nms, ops

    # Its predictor's own steps; the predictor itself imports a torchvision that CPU builds of torch reject.
    image, model = person_photo[rows], YOLO(weights / checkpoint).model.float().eval()
    canvas = LetterBox(320, auto=True)(image=image)
    with torch.no_grad():
        anchors = model(torch.from_numpy(canvas[..., ::-1].copy()).permute(2, 0, 1)[None] / 255)[0]
    (theirs,) = nms.non_max_suppression(anchors, 0.3, 0.6, nc=len(model.names))

    ours = Network(weights, task, ONNX_RUNTIME).detect(image, 320, 0.3)

    assert len(ours.boxes_px) >= 3
    assert ours.classes.tolist() == theirs[:, 5].tolist()
    np.testing.assert_allclose(ours.probabilities, theirs[:, 4], atol=1e-3)
    np.testing.assert_allclose(
        ours.boxes_px, ops.scale_boxes(canvas.shape[:2], theirs[:, :4], image.shape), atol=1
    )
    if task == "pose":
        keypoints = ops.scale_coords(canvas.shape[:2], theirs[:, 6:].reshape(-1, 17, 3), image.shape)
        np.testing.assert_allclose(ours.keypoints.clip(0, [*image.shape[1::-1], 1]), keypoints, atol=1)


@pytest.mark.skipif(not find_spec("openvino"), reason="OpenVINO is not installed")
def test_openvino_and_onnx_runtime_see_the_same_people(weights, person_photo):
    first, second = (
        Network(weights, "pose", RuntimeSettings(runtime=name)).detect(person_photo, 320, 0.6)
        for name in ("openvino", "onnxruntime")
    )
    assert len(first.boxes_px) == len(second.boxes_px) >= 3
    np.testing.assert_allclose(np.sort(first.boxes_px, axis=0), np.sort(second.boxes_px, axis=0), atol=5)


@pytest.mark.parametrize("shape", [(2, 2, 3), (2, 900, 3), (480, 640, 3)])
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


def test_tensorrt_has_cuda_behind_it_and_keeps_each_networks_engine_apart(weights, har_home):
    pose, detect = (dict(providers(weights / f"{task}.onnx", "tensorrt")) for task in ("pose", "detect"))
    assert list(pose) == ["TensorrtExecutionProvider", "CUDAExecutionProvider"]
    folders = {Path(one["TensorrtExecutionProvider"]["trt_engine_cache_path"]) for one in (pose, detect)}
    assert len(folders) == 2
    assert all(folder.is_dir() and har_home in folder.parents for folder in folders)


def test_whole_network_that_the_runtime_cannot_start_is_not_called_damaged(weights, tmp_path):
    onnx = pytest.importorskip("onnx", reason="needs the export extra")

    shutil.copy(weights / "pose.json", tmp_path)
    model = onnx.load(weights / "pose.onnx")
    model.ir_version = 99
    onnx.save(model, tmp_path / "pose.onnx")
    with pytest.raises(HarError, match=r"cannot run .*pose\.onnx on device cpu: .*IR version"):
        Network(tmp_path, "pose", ONNX_RUNTIME)
