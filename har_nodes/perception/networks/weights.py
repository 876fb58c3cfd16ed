"""The weights folder: for each task, an exported network and a description of it."""

import os
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from har_nodes import storage
from har_nodes.errors import HarError

Task = Literal["pose", "detect", "encoder"]
YOLO_TASKS: tuple[Task, ...] = ("pose", "detect")
TASKS: tuple[Task, ...] = (*YOLO_TASKS, "encoder")

STOCK_FILES: dict[Task, str] = {"pose": "yolo11n-pose.pt", "detect": "yolo26n.pt"}
STOCK_SHA256 = {
    "yolo11n-pose.pt": "869e83fcdffdc7371fa4e34cd8e51c838cc729571d1635e5141e3075e9319dc0",
    "yolo26n.pt": "9b09cc8bf347f0fc8a5f7657480587f25db09b34bf33b0652110fb03a8ad4fef",
}
ENCODER_SOURCE = "google/siglip2-base-patch16-224"
ENCODER_SHA256 = {
    "model.safetensors": "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
    "tokenizer.model": "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2",
}
ENCODER, ENCODER_INT8 = "encoder.onnx", "encoder-int8.onnx"
TEXT_TOWER, TOKEN_TABLE, TOKENIZER = "encoder-text.onnx", "encoder-tokens.npy", "encoder-tokenizer.model"
ENCODER_SIZE_PX, TEXT_TOKENS, EMBEDDING_SIZE = 224, 64, 768
_COCO_CLASSES = """
person bicycle car motorcycle airplane bus train truck boat traffic_light fire_hydrant stop_sign
parking_meter bench bird cat dog horse sheep cow elephant bear zebra giraffe backpack umbrella handbag tie
suitcase frisbee skis snowboard sports_ball kite baseball_bat baseball_glove skateboard surfboard
tennis_racket bottle wine_glass cup fork knife spoon bowl banana apple sandwich orange broccoli carrot
hot_dog pizza donut cake chair couch potted_plant bed dining_table toilet tv laptop mouse remote keyboard
cell_phone microwave oven toaster sink refrigerator book clock vase scissors teddy_bear hair_drier
toothbrush
"""


class NetworkDescription(BaseModel, frozen=True, defer_build=True):
    """What `<task>.json` says about `<task>.onnx`."""

    version: Literal[1] = 1
    source: str
    sha256: str
    class_names: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        """Names the trained weights, whichever machine exported them."""
        return self.sha256[:12]


def weights_folder(given: Path | None) -> Path:
    return Path(given or os.environ.get("HAR_WEIGHTS") or storage.home() / "weights").expanduser()


def network_path(folder: Path, task: Task) -> Path:
    return folder / f"{task}.onnx"


def describe(folder: Path, task: Task) -> NetworkDescription:
    """Return the description of the network for `task`, or name the command that gets one."""
    path = network_path(folder, task)
    if not (path.is_file() and path.with_suffix(".json").is_file()):
        raise HarError(f"no {task} network in {folder}: run `{_command_that_fills(path)}`")
    try:
        return NetworkDescription.model_validate_json(path.with_suffix(".json").read_bytes())
    except ValidationError:
        raise damaged(path.with_suffix(".json")) from None


def detector_classes(weights: Path | None) -> tuple[str, ...]:
    """Return the detector's classes; the stock ones on a host that has no networks, and needs none."""
    if not network_path(folder := weights_folder(weights), "detect").exists():
        return tuple(_COCO_CLASSES.split())
    return describe(folder, "detect").class_names


def damaged(path: Path) -> HarError:
    return HarError(f"{path} is damaged: run `{_command_that_fills(path)}`")


def _command_that_fills(path: Path) -> str:
    folder = path.parent
    where = "" if folder == weights_folder(None) else f" --weights {folder}"
    if path.name.startswith("encoder"):
        return f"har models download --only encoder{where}"
    if any(folder.glob("*.pt")):
        return f"har models import {folder}/*.pt{where}"
    return f"har models download{where}"
