"""Obtains the networks and exports them to ONNX. Only `har models` imports this file."""

import hashlib
import os
import shutil
import tempfile
import urllib.request
from collections.abc import Iterator
from functools import partial
from http.client import HTTPException
from itertools import islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from har_nodes import storage
from har_nodes.errors import HarError
from har_nodes.names import canonical_name
from har_nodes.perception.networks.weights import (
    ENCODER_SHA256,
    ENCODER_SOURCE,
    STOCK_SHA256,
    TOKENIZER,
    YOLO_TASKS,
    Description,
    Task,
    network_path,
)
from har_nodes.records import COCO_JOINTS

STOCK_URL = "https://github.com/ultralytics/assets/releases/download/v8.4.0"
ENCODER_URL = f"https://huggingface.co/{ENCODER_SOURCE}/resolve/75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
_MAX_DOWNLOAD_BYTES = 2 << 30
_BLOCK_BYTES = 1 << 20


def download(name: str, base_url: str, folder: Path) -> Path:
    """Put the published file `name` into `folder`, and keep it only if its hash is the published one."""
    path, published = folder / name, (STOCK_SHA256 | ENCODER_SHA256)[name]
    if path.is_file() and storage.sha256(path) == published:
        return path
    url = f"{base_url.rstrip('/')}/{name}"
    with storage.replacing(path) as scratch:
        with scratch.open("wb") as file:
            file.writelines(_blocks(url))
        if storage.sha256(scratch) != published:
            raise HarError(f"{url} is not the published {name}: its hash differs, so it was not kept")
    return path


def _blocks(url: str) -> Iterator[bytes]:
    try:
        with urllib.request.urlopen(url, timeout=300) as response:
            size = int(response.headers.get("Content-Length", 0))
            with tqdm.wrapattr(response, "read", size, desc=url.rpartition("/")[2], disable=None) as stream:
                blocks = iter(partial(stream.read, _BLOCK_BYTES), b"")
                yield from islice(blocks, _MAX_DOWNLOAD_BYTES // _BLOCK_BYTES)
    except (OSError, ValueError, HTTPException) as error:
        raise HarError(
            f"cannot download {url} ({error}): fetch it elsewhere, and give its folder as a file:// mirror"
        ) from error


def install_encoder(base_url: str, folder: Path) -> None:
    """Download SigLIP 2 and export it into `folder`. Its description, written last, says that it is whole."""
    try:
        from har_nodes.perception.networks import siglip
    except ImportError as error:
        raise HarError(
            f"exporting the encoder needs {error.name}: run `pip install onnx safetensors`"
        ) from error
    checkpoint, tokenizer = (download(name, base_url, folder) for name in ENCODER_SHA256)
    siglip.export(checkpoint, folder)
    tokenizer.replace(folder / TOKENIZER)
    description = Description(source=ENCODER_SOURCE, sha256=ENCODER_SHA256[checkpoint.name])
    with storage.replacing(network_path(folder, "encoder").with_suffix(".json")) as facts:
        facts.write_text(description.model_dump_json(indent=1), encoding="utf-8")
    checkpoint.unlink()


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
        if yolo.task not in YOLO_TASKS:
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
