"""Obtains Ultralytics networks and exports them to ONNX. Only `har models` imports this file."""

import hashlib
import os
import shutil
import tempfile
import urllib.request
from pathlib import Path
from typing import Any

from har_nodes import storage
from har_nodes.errors import HarError
from har_nodes.names import canonical_name
from har_nodes.perception.networks.weights import STOCK_SHA256, TASKS, Description, Task, network_path
from har_nodes.records import COCO_JOINTS

STOCK_URL = "https://github.com/ultralytics/assets/releases/download/v8.4.0"
_MAX_DOWNLOAD_BYTES = 64 << 20


def download(name: str, base_url: str, folder: Path) -> Path:
    """Put the stock network `name` into `folder`, and keep it only if its hash is the published one."""
    path = folder / name
    if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == STOCK_SHA256[name]:
        return path
    url = f"{base_url.rstrip('/')}/{name}"
    try:
        with urllib.request.urlopen(url, timeout=30) as response:
            content = response.read(_MAX_DOWNLOAD_BYTES)
    except (OSError, ValueError) as error:
        raise HarError(
            f"cannot download {url} ({error}): fetch it elsewhere, then `har models import`"
        ) from error
    if hashlib.sha256(content).hexdigest() != STOCK_SHA256[name]:
        raise HarError(f"{url} is not the published {name}: its hash differs, so it was not kept")
    with storage.replacing(path) as scratch:
        scratch.write_bytes(content)
    return path


def export(checkpoint: Path, folder: Path) -> Task:
    """Make `checkpoint` the folder's network for its task, and return that task."""
    content = checkpoint.read_bytes()
    with tempfile.TemporaryDirectory() as work:
        yolo_class, onnx = _import_offline(work)
        # Ultralytics writes beside the checkpoint, which may be in a folder that is not ours.
        copy = shutil.copyfile(checkpoint, Path(work) / "network.pt")
        try:
            yolo = yolo_class(copy)
        except Exception as error:
            raise HarError(f"{checkpoint}: not an Ultralytics .pt file") from error
        if yolo.task not in TASKS:
            raise HarError(f"{checkpoint} is a {yolo.task} network: give a pose or a detect network")
        if yolo.task == "pose" and list(yolo.model.model[-1].kpt_shape) != [len(COCO_JOINTS), 3]:
            raise HarError(f"{checkpoint}: a pose network must give the 17 COCO joints")
        graph = onnx.load(yolo.export(format="onnx", dynamic=True, simplify=False, imgsz=320, opset=17))
    if {entry.key: entry.value for entry in graph.metadata_props}.get("end2end") == "True":
        raise HarError(f"{checkpoint}: Ultralytics exported it without raw scores: upgrade Ultralytics")
    if yolo.task == "pose":
        for name in _backbone_maps(graph):
            graph.graph.output.append(
                onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None] * 4)
            )
    description = Description(
        source=checkpoint.name,
        sha256=hashlib.sha256(content).hexdigest(),
        class_names=tuple(canonical_name(yolo.names[index]) for index in sorted(yolo.names)),
    )
    path = network_path(folder, yolo.task)
    with storage.replacing(path.with_suffix(".json")) as facts, storage.replacing(path) as network:
        network.write_bytes(graph.SerializeToString())
        facts.write_text(description.model_dump_json(indent=1), encoding="utf-8")
    return yolo.task


def _import_offline(settings_folder: str) -> tuple[Any, Any]:
    os.environ.update(
        YOLO_OFFLINE="1",
        YOLO_AUTOINSTALL="0",
        YOLO_VERBOSE="0",
        YOLO_CONFIG_DIR=settings_folder,
        ORT_DISABLE_TELEMETRY="1",
    )
    try:
        import onnx
        from ultralytics import YOLO
    except ImportError as error:
        raise HarError(
            "exporting needs Ultralytics: run `pip install -e '.[export]'` in the har_nodes folder, "
            "or export on another machine and copy its weights folder"
        ) from error
    return YOLO, onnx


def _backbone_maps(graph: Any) -> tuple[str, str]:
    """Name the backbone's maps at strides 16 and 32, from which `appearance` is averaged.

    Every YOLO neck begins by enlarging the second and joining it with the first.
    """
    enlarge = next(node for node in graph.graph.node if node.op_type == "Resize")
    join = next(node for node in graph.graph.node if enlarge.output[0] in node.input)
    return join.input[1], enlarge.input[0]
