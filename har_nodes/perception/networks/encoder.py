"""The image-text encoder's picture side: pixels to a unit vector that compares with those of words."""

import threading
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from har_nodes.perception.networks import runtimes
from har_nodes.perception.networks.weights import (
    ENCODER,
    ENCODER_INT8,
    ENCODER_SIZE_PX,
    describe,
    weights_folder,
)

# How many of the picture's tokens are left after each of the integer network's merges.
_ALL_TOKENS, _FEWER_TOKENS = np.full(4, 196), np.array([152, 112, 88, 72])


def load_encoder(weights: Path | None, settings: runtimes.RuntimeSettings) -> "Encoder":
    """Return the process's one encoder, or raise HarError with the command that gets it."""
    choices = {name: getattr(settings, name) for name in runtimes.RuntimeSettings.model_fields}
    return _shared(weights_folder(weights), runtimes.RuntimeSettings(**choices))


@cache
def _shared(folder: Path, settings: runtimes.RuntimeSettings) -> "Encoder":
    return Encoder(folder, settings)


class Encoder:
    """On a CPU it runs in integers on ONNX Runtime, which is faster than OpenVINO is even with bf16."""

    def __init__(self, folder: Path, settings: runtimes.RuntimeSettings) -> None:
        self.description = describe(folder, "encoder")
        if integers := settings.device == "cpu":
            settings = settings.model_copy(update={"runtime": "onnxruntime"})
        self._runtime = runtimes.choose_runtime(settings) + ", int8" * integers
        self._run = runtimes.load(folder / (ENCODER_INT8 if integers else ENCODER), settings)
        self._lock = threading.Lock()

    def __str__(self) -> str:
        return f"{self.description.source} on {self._runtime}"

    def embed(self, image_bgr: np.ndarray, in_detail: bool = False) -> np.ndarray:
        """Return the (768,) unit vector of a picture, which is stretched to a square. Any thread may call.

        `in_detail` merges no tokens. That takes half as long again, and reads the print on a package better.
        """
        blob = as_input(image_bgr)
        with self._lock:
            vector = self._run(blob, _ALL_TOKENS if in_detail else _FEWER_TOKENS)[0][0]
            return vector / np.linalg.norm(vector)


def as_input(image_bgr: np.ndarray) -> np.ndarray:
    if image_bgr.shape[:2] == (1, 1):  # OpenCV 4.5 cannot take a single pixel from NumPy.
        image_bgr = image_bgr.repeat(2, axis=0)
    method = cv2.INTER_AREA if max(image_bgr.shape[:2]) > ENCODER_SIZE_PX else cv2.INTER_LINEAR
    square = cv2.resize(image_bgr, (ENCODER_SIZE_PX, ENCODER_SIZE_PX), interpolation=method)
    return cv2.dnn.blobFromImage(square, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
