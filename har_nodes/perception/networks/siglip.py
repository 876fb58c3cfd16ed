"""Writes SigLIP 2's picture and text towers as ONNX graphs, straight from the published weights.

Both towers are one plain transformer, so this takes neither torch nor transformers.
"""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from safetensors import safe_open

from har_nodes import storage
from har_nodes.perception.networks import weights
from har_nodes.perception.networks.weights import EMBEDDING_SIZE, ENCODER_SIZE_PX, TEXT_TOKENS

_LAYERS, _HEADS, _PATCH_PX = 12, 12, 16
# Seven bits: without VNNI, x86 adds pairs of products in 16 bits, which eight would overflow.
_LARGEST_WEIGHT = 63


def export(checkpoint: Path, folder: Path) -> None:
    """Write the picture tower in floats and in integers, the text tower, and its table of tokens."""
    with safe_open(checkpoint, "np") as tensors:
        for name, integers in ((weights.ENCODER, False), (weights.ENCODER_INT8, True)):
            _picture_tower(_Graph(tensors.get_tensor, "vision_model", integers), folder / name)
        _text_tower(_Graph(tensors.get_tensor, "text_model"), folder / weights.TEXT_TOWER)
        with storage.replacing(folder / weights.TOKEN_TABLE) as scratch:
            table = tensors.get_tensor("text_model.embeddings.token_embedding.weight")
            np.save(scratch, table.astype(np.float16))


class _Graph:
    """Each method adds nodes, and returns the name of their result. Tokens are rows: (tokens, width)."""

    def __init__(self, read: Callable[[str], np.ndarray], tower: str, integers: bool = False) -> None:
        self._read, self._tower, self.integers = read, tower, integers
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._names = map("v{}".format, itertools.count())

    def tensor(self, name: str) -> np.ndarray:
        return self._read(f"{self._tower}.{name}")

    def parameters(self, layer: str) -> tuple[np.ndarray, np.ndarray]:
        return self.tensor(f"{layer}.weight"), self.tensor(f"{layer}.bias")

    def node(self, kind: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        names = [next(self._names) for _ in range(outputs)]
        self._nodes.append(helper.make_node(kind, [*map(self._named, inputs)], names, **attributes))
        return names[0] if outputs == 1 else names

    def _named(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        self._constants.append(numpy_helper.from_array(array, next(self._names)))
        return self._constants[-1].name

    def linear(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        if not self.integers:
            return self.node("Add", self.node("MatMul", x, weight.T), bias)
        # Each token gets its own scale. A few are a hundred times larger, and would leave the rest no bits.
        peaks = self.node("ReduceMax", self.node("Abs", x), axes=[-1])
        levels, step, zero = self.node("DynamicQuantizeLinear", self.node("Div", x, peaks), outputs=3)
        steps = np.abs(weight).max(axis=1) / _LARGEST_WEIGHT
        sums = self.node("MatMulInteger", levels, np.round(weight.T / steps).astype(np.int8), zero)
        floats = self.node("Cast", sums, to=onnx.TensorProto.FLOAT)
        product = self.node("Mul", floats, self.node("Mul", step, steps))
        return self.node("Add", self.node("Mul", product, peaks), bias)

    def norm(self, x: str, layer: str) -> str:
        return self.node("LayerNormalization", x, *self.parameters(layer), epsilon=1e-6)

    def attention(self, queries: Any, keys: str, values: str, layer: str) -> str:
        width = EMBEDDING_SIZE // _HEADS

        def by_head(x: str, order: list[int]) -> str:
            return self.node("Transpose", self.node("Reshape", x, [-1, _HEADS, width]), perm=order)

        scaled = self.node("Mul", queries, width**-0.5)
        scores = self.node("MatMul", by_head(scaled, [1, 0, 2]), by_head(keys, [1, 2, 0]))
        mixed = self.node("MatMul", self.node("Softmax", scores, axis=-1), by_head(values, [1, 0, 2]))
        joined = self.node("Reshape", self.node("Transpose", mixed, perm=[1, 0, 2]), [-1, EMBEDDING_SIZE])
        return self.linear(joined, *self.parameters(f"{layer}.out_proj"))

    def plus_mlp(self, x: str, norm: str, layer: str) -> str:
        h = self.linear(self.norm(x, norm), *self.parameters(f"{layer}.fc1"))
        # GELU by tanh, spelled as torch exports it, which both runtimes fuse.
        cubic = self.node("Add", h, self.node("Mul", self.node("Pow", h, 3.0), 0.044715))
        gate = self.node("Add", self.node("Tanh", self.node("Mul", cubic, 0.7978845608)), 1.0)
        h = self.node("Mul", self.node("Mul", h, 0.5), gate)
        return self.node("Add", x, self.linear(h, *self.parameters(f"{layer}.fc2")))

    def transformer(self, x: str) -> str:
        x = self.node("Add", x, self.tensor("embeddings.position_embedding.weight"))
        for layer in map("encoder.layers.{}".format, range(_LAYERS)):
            projections = (self.parameters(f"{layer}.self_attn.{part}_proj") for part in "qkv")
            weight, bias = map(np.concatenate, zip(*projections, strict=True))
            joined = self.linear(self.norm(x, f"{layer}.layer_norm1"), weight, bias)
            queries, keys, values = self.node("Split", joined, outputs=3, axis=1)
            x = self.node("Add", x, self.attention(queries, keys, values, f"{layer}.self_attn"))
            x = self.plus_mlp(x, f"{layer}.layer_norm2", f"{layer}.mlp")
        return x

    def save(self, path: Path, input_shape: tuple[int, ...], output: str) -> None:
        ends = [
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)]
            for name, shape in (("input", input_shape), (output, (1, EMBEDDING_SIZE)))
        ]
        graph = helper.make_graph(self._nodes, self._tower, ends[0], ends[1], self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        with storage.replacing(path) as scratch:
            scratch.write_bytes(model.SerializeToString())


def _picture_tower(graph: _Graph, path: Path) -> None:
    x = graph.node("Conv", "input", *graph.parameters("embeddings.patch_embedding"), strides=[_PATCH_PX] * 2)
    x = graph.node("Transpose", graph.node("Reshape", x, [EMBEDDING_SIZE, -1]), perm=[1, 0])
    x = graph.norm(graph.transformer(x), "post_layernorm")
    # One learned query pools the patches.
    weight, bias = (graph.tensor(f"head.attention.in_proj_{part}") for part in ("weight", "bias"))
    query = graph.tensor("head.probe")[0] @ weight[:EMBEDDING_SIZE].T + bias[:EMBEDDING_SIZE]
    joined = graph.linear(x, weight[EMBEDDING_SIZE:], bias[EMBEDDING_SIZE:])
    keys, values = graph.node("Split", joined, outputs=2, axis=1)
    graph.integers = False  # One token costs next to nothing.
    x = graph.plus_mlp(graph.attention(query, keys, values, "head.attention"), "head.layernorm", "head.mlp")
    graph.save(path, (1, 3, ENCODER_SIZE_PX, ENCODER_SIZE_PX), x)


def _text_tower(graph: _Graph, path: Path) -> None:
    last = graph.node("Gather", graph.transformer("input"), [TEXT_TOKENS - 1])
    x = graph.linear(graph.norm(last, "final_layer_norm"), *graph.parameters("head"))
    graph.save(path, (TEXT_TOKENS, EMBEDDING_SIZE), x)
