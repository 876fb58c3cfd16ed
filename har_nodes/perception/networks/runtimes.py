"""Runs an exported network on ONNX Runtime or OpenVINO, with their telemetry off."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from har_nodes.errors import HarError
from har_nodes.perception.networks.weights import damaged
from har_nodes.settings import Settings

Runner = Callable[[np.ndarray], Sequence[np.ndarray]]

_PROVIDERS = {
    "cpu": "CPUExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "tensorrt": "TensorrtExecutionProvider",
    "migraphx": "MIGraphXExecutionProvider",
}


class RuntimeSettings(Settings):
    runtime: Literal["auto", "onnxruntime", "openvino"] = Field(
        "auto", description="What runs the networks. `auto` takes OpenVINO on a CPU with bf16."
    )
    device: Literal["cpu", "cuda", "tensorrt", "migraphx"] = Field(
        "cpu", description="Where the networks run. A GPU needs an ONNX Runtime built for it."
    )
    inference_threads: int = Field(
        1, ge=1, le=64, description="Threads for one inference. More answer sooner, and cost more CPU."
    )


def choose_runtime(settings: RuntimeSettings) -> str:
    if settings.runtime == "openvino" and settings.device != "cpu":
        raise HarError(f"device {settings.device} runs on ONNX Runtime: set runtime to auto")
    if settings.runtime == "openvino" and not find_spec("openvino"):
        raise HarError("runtime openvino is not installed: run `pip install openvino`")
    if settings.runtime != "auto":
        return settings.runtime
    if settings.device == "cpu" and find_spec("openvino"):
        has_bf16 = "BF16" in _openvino().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        return "openvino" if has_bf16 else "onnxruntime"
    return "onnxruntime"


def load(path: Path, settings: RuntimeSettings) -> Runner:
    """Return a function from one input to the network's outputs, valid until its next call."""
    loader = _load_openvino if choose_runtime(settings) == "openvino" else _load_onnxruntime
    return loader(path, settings)


@cache
def _openvino() -> Any:
    # The converter reports every import of the package to Intel; OpenVINO loads without it.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    return openvino.Core()


def _load_openvino(path: Path, settings: RuntimeSettings) -> Runner:
    try:
        graph = _openvino().read_model(path)
    except RuntimeError as error:
        raise damaged(path) from error
    options = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": settings.inference_threads,
        "ENABLE_CPU_PINNING": False,
    }

    # A graph compiled for one shape is faster than a dynamic one, and a camera needs two at most.
    @lru_cache(maxsize=2)
    def request_for(shape: tuple[int, ...]) -> Any:
        graph.reshape(list(shape))
        return _openvino().compile_model(graph, "CPU", options).create_infer_request()

    return lambda blob: request_for(blob.shape).infer(blob, share_inputs=True, share_outputs=True).to_tuple()


def _load_onnxruntime(path: Path, settings: RuntimeSettings) -> Runner:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    provider = _PROVIDERS[settings.device]
    if provider not in onnxruntime.get_available_providers():
        raise HarError(f"device {settings.device}: install an ONNX Runtime build that has {provider}")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = settings.inference_threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        session = onnxruntime.InferenceSession(str(path), options, providers=[provider])
    except Exception as error:
        raise damaged(path) from error
    if provider not in session.get_providers():
        raise HarError(f"device {settings.device}: ONNX Runtime could not start {provider}")
    input_name = session.get_inputs()[0].name
    return lambda blob: session.run(None, {input_name: blob})
