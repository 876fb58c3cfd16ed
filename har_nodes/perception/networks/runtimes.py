"""Runs an exported network on ONNX Runtime or OpenVINO, with their telemetry off."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from har_nodes import storage
from har_nodes.errors import HarError
from har_nodes.perception.networks.weights import damaged
from har_nodes.settings import Settings

Runner = Callable[..., Sequence[np.ndarray]]

# In ONNX Runtime's order of preference. What TensorRT cannot run would otherwise fall to the CPU.
_PROVIDERS = {
    "cpu": ["CPUExecutionProvider"],
    "cuda": ["CUDAExecutionProvider"],
    "tensorrt": ["TensorrtExecutionProvider", "CUDAExecutionProvider"],
    "migraphx": ["MIGraphXExecutionProvider"],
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
    """Return a function from the input to the network's outputs, valid until its next call.

    On ONNX Runtime it takes further inputs, which a network may lack.
    """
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


def providers(path: Path, device: str) -> list[tuple[str, dict[str, object]]]:
    """Return ONNX Runtime's execution providers for a network, each with its options."""
    chosen: list[tuple[str, dict[str, object]]] = [(name, {}) for name in _PROVIDERS[device]]
    if device == "tensorrt":
        # Building an engine takes minutes. ONNX Runtime does not notice that another network or version has
        # made one stale, so each gets a folder.
        folder = _engine_folder() / f"{storage.sha256(path)[:16]}-{_onnxruntime().__version__}"
        with suppress(OSError):  # A read-only home only costs that time at each start.
            folder.mkdir(parents=True, exist_ok=True)
            chosen[0][1].update(trt_engine_cache_enable=True, trt_engine_cache_path=str(folder))
    return chosen


def _onnxruntime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    return onnxruntime


def _load_onnxruntime(path: Path, settings: RuntimeSettings) -> Runner:
    onnxruntime, provider = _onnxruntime(), _PROVIDERS[settings.device][0]
    if provider not in onnxruntime.get_available_providers():
        raise HarError(f"device {settings.device}: install an ONNX Runtime build that has {provider}")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = settings.inference_threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    errors = onnxruntime.capi.onnxruntime_pybind11_state
    try:
        session = onnxruntime.InferenceSession(str(path), options, providers(path, settings.device))
    except (errors.InvalidProtobuf, errors.InvalidGraph, errors.NoSuchFile, errors.NoModel) as error:
        raise damaged(path) from error
    except Exception as error:
        if not path.stat().st_size:
            raise damaged(path) from error
        raise _cannot_run(path, settings.device, error) from error
    if provider not in session.get_providers():
        raise HarError(
            f"device {settings.device}: ONNX Runtime could not start {provider}. Its message above names the "
            "driver or library that is missing"
        )
    session.disable_fallback()  # Or one error on the GPU would move the network to the CPU, unnoticed.
    input_names = [one.name for one in session.get_inputs()]

    def run(*inputs: np.ndarray) -> Sequence[np.ndarray]:
        try:
            return session.run(None, dict(zip(input_names, inputs, strict=False)))
        except (errors.EPFail, errors.Fail) as error:  # TensorRT loads its engine only now.
            raise _cannot_run(path, settings.device, error) from error

    return run


def _cannot_run(path: Path, device: str, error: Exception) -> HarError:
    hint = f". After an upgrade of TensorRT, delete {_engine_folder()}" if device == "tensorrt" else ""
    return HarError(
        f"ONNX Runtime cannot run {path} on device {device}: {' '.join(str(error).split())}{hint}"
    )


def _engine_folder() -> Path:
    return storage.home() / "cache" / "tensorrt"
