"""Exports a checkpoint to ONNX. It runs as a program of its own, in the environment of `Exporter`."""

import hashlib
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from har_nodes import storage
from har_nodes.errors import HarError
from har_nodes.names import canonical_name
from har_nodes.perception.networks.weights import (
    ENCODER_SHA256,
    ENCODER_SOURCE,
    TOKENIZER,
    YOLO_TASKS,
    NetworkDescription,
    Task,
    network_path,
)
from har_nodes.records import COCO_JOINTS


def export_encoder(checkpoint: Path, folder: Path) -> Task:
    """Export SigLIP 2, whose tokenizer is beside it. The description, written last, says that it is whole."""
    from har_nodes.perception.networks import siglip

    siglip.export(checkpoint, folder)
    with storage.replacing(folder / TOKENIZER) as tokenizer:
        shutil.copyfile(checkpoint.with_name("tokenizer.model"), tokenizer)
    description = NetworkDescription(source=ENCODER_SOURCE, sha256=ENCODER_SHA256[checkpoint.name])
    with storage.replacing(network_path(folder, "encoder").with_suffix(".json")) as facts:
        facts.write_text(description.model_dump_json(indent=1), encoding="utf-8")
    return "encoder"


def export_yolo(checkpoint: Path, folder: Path) -> Task:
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
    description = NetworkDescription(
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
    import onnx
    from ultralytics import YOLO

    return YOLO, onnx


def _backbone_maps(graph: Any) -> tuple[str, str]:
    """Name the backbone's maps at strides 16 and 32, from which `appearance` is averaged.

    Every YOLO neck begins by enlarging the second and joining it with the first.
    """
    enlarge = next(node for node in graph.graph.node if node.op_type == "Resize")
    join = next(node for node in graph.graph.node if enlarge.output[0] in node.input)
    return join.input[1], enlarge.input[0]


if __name__ == "__main__":
    kind, source, target = sys.argv[1:]
    try:
        print({"yolo": export_yolo, "encoder": export_encoder}[kind](Path(source), Path(target)))
    except (HarError, OSError) as error:
        sys.exit(str(error))
