"""Writes SigLIP 2's picture and text towers as ONNX graphs, straight from the published weights.

Both towers are one plain transformer, so this takes neither torch nor transformers. In integers, the picture
tower also merges its tokens as it goes, after Bolya et al., "Token Merging" (ICLR 2023).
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
_PATCHES_ACROSS = ENCODER_SIZE_PX // _PATCH_PX
_PATCHES = _PATCHES_ACROSS**2
_FARTHEST, _TINY = 2.0, 1e-6
# Seven bits: without VNNI, x86 adds pairs of products in 16 bits, which eight would overflow.
_LARGEST_WEIGHT = 63
_MERGING_LAYERS = (3, 4, 6, 9)  # Earlier merges cost far more accuracy.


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
        self._sizes: str | None = None  # (1, tokens): how many patches each stands for, once some are merged.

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

    def attention(self, queries: Any, keys: str, values: str, layer: str) -> tuple[str, str]:
        """Return the result, and the attention (heads, queries, keys). A merged key counts by its size."""
        width = EMBEDDING_SIZE // _HEADS

        def by_head(x: str, order: list[int]) -> str:
            return self.node("Transpose", self.node("Reshape", x, [-1, _HEADS, width]), perm=order)

        scaled = self.node("Mul", queries, width**-0.5)
        scores = self.node("MatMul", by_head(scaled, [1, 0, 2]), by_head(keys, [1, 2, 0]))
        if self._sizes:
            scores = self.node("Add", scores, self.node("Log", self._sizes))
        shares = self.node("Softmax", scores, axis=-1)
        mixed = self.node("MatMul", shares, by_head(values, [1, 0, 2]))
        joined = self.node("Reshape", self.node("Transpose", mixed, perm=[1, 0, 2]), [-1, EMBEDDING_SIZE])
        return self.linear(joined, *self.parameters(f"{layer}.out_proj")), shares

    def merged(self, x: str, normed: str, attention: str, turn: int) -> str:
        """Keep as many tokens as the input `counts` says for this `turn`. The others join those most alike.

        A token is kept if it gets much attention, and is unlike every token that gets more. A cluster's size
        is set so that it goes on getting the attention of all its members.
        """
        node, sizes = self.node, self._sizes or np.ones((1, _PATCHES), np.float32)

        def turned(matrix: str) -> str:
            return node("Transpose", matrix, perm=[1, 0])

        received = node("Add", node("ReduceSum", node("MatMul", sizes, attention), [0], keepdims=0), _TINY)
        units = node("Div", normed, node("ReduceL2", normed, axes=[1]))
        distances = node("Sub", 1.0, node("MatMul", units, turned(units)))
        to_stronger = node("Where", node("Greater", turned(received), received), distances, _FARTHEST)
        merit = node("Mul", node("ReduceMin", to_stronger, axes=[0]), received)
        _, kept = node("TopK", node("Reshape", merit, [-1]), node("Gather", "counts", [turn]), outputs=2)
        clusters = node("Reshape", node("Range", 0, node("Gather", "counts", turn), 1), [-1, 1])
        nearest = node("ArgMin", node("Gather", distances, kept), axis=0)
        members = node("Where", node("Equal", nearest, clusters), received, 0.0)
        totals = node("Add", node("ReduceSum", members, [1]), _TINY)
        self._sizes = node("Mul", turned(totals), node("Gather", node("Div", sizes, received), kept, axis=1))
        return node("MatMul", node("Div", members, totals), x)

    def plus_mlp(self, x: str, norm: str, layer: str) -> str:
        h = self.linear(self.norm(x, norm), *self.parameters(f"{layer}.fc1"))
        # GELU by tanh, spelled as torch exports it, which both runtimes fuse.
        cubic = self.node("Add", h, self.node("Mul", self.node("Pow", h, 3.0), 0.044715))
        gate = self.node("Add", self.node("Tanh", self.node("Mul", cubic, 0.7978845608)), 1.0)
        h = self.node("Mul", self.node("Mul", h, 0.5), gate)
        return self.node("Add", x, self.linear(h, *self.parameters(f"{layer}.fc2")))

    def transformer(self, x: str) -> str:
        x = self.node("Add", x, self.tensor("embeddings.position_embedding.weight"))
        for index in range(_LAYERS):
            layer = f"encoder.layers.{index}"
            projections = (self.parameters(f"{layer}.self_attn.{part}_proj") for part in "qkv")
            weight, bias = map(np.concatenate, zip(*projections, strict=True))
            joined = self.linear(self.norm(x, f"{layer}.layer_norm1"), weight, bias)
            queries, keys, values = self.node("Split", joined, outputs=3, axis=1)
            mixed, attention = self.attention(queries, keys, values, f"{layer}.self_attn")
            x = self.node("Add", x, mixed)
            if self.integers and index in _MERGING_LAYERS:
                normed = self.norm(x, f"{layer}.layer_norm2")
                x = self.merged(x, normed, attention, _MERGING_LAYERS.index(index))
            x = self.plus_mlp(x, f"{layer}.layer_norm2", f"{layer}.mlp")
        return x

    def save(self, path: Path, input_shape: tuple[int, ...], output: str) -> None:
        ends = [
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)]
            for name, shape in (("input", input_shape), (output, (1, EMBEDDING_SIZE)))
        ]
        if self._sizes:
            ends[0].append(
                helper.make_tensor_value_info("counts", onnx.TensorProto.INT64, [len(_MERGING_LAYERS)])
            )
        graph = helper.make_graph(self._nodes, self._tower, ends[0], ends[1], self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        with storage.replacing(path) as scratch:
            scratch.write_bytes(model.SerializeToString())


def _picture_tower(graph: _Graph, path: Path) -> None:
    # The patches as rows, since OpenVINO is slow at a convolution with so large a kernel.
    grid = graph.node("Reshape", "input", [3, *(_PATCHES_ACROSS, _PATCH_PX) * 2])
    patches = graph.node("Reshape", graph.node("Transpose", grid, perm=[1, 3, 0, 2, 4]), [_PATCHES, -1])
    weight, bias = graph.parameters("embeddings.patch_embedding")
    x = graph.node("Add", graph.node("MatMul", patches, weight.reshape(EMBEDDING_SIZE, -1).T), bias)
    x = graph.norm(graph.transformer(x), "post_layernorm")
    # One learned query pools the patches.
    weight, bias = (graph.tensor(f"head.attention.in_proj_{part}") for part in ("weight", "bias"))
    query = graph.tensor("head.probe")[0] @ weight[:EMBEDDING_SIZE].T + bias[:EMBEDDING_SIZE]
    joined = graph.linear(x, weight[EMBEDDING_SIZE:], bias[EMBEDDING_SIZE:])
    keys, values = graph.node("Split", joined, outputs=2, axis=1)
    graph.integers = False  # One token costs next to nothing.
    x, _ = graph.attention(query, keys, values, "head.attention")
    x = graph.plus_mlp(x, "head.layernorm", "head.mlp")
    graph.save(path, (1, 3, ENCODER_SIZE_PX, ENCODER_SIZE_PX), x)


def _text_tower(graph: _Graph, path: Path) -> None:
    last = graph.node("Gather", graph.transformer("input"), [TEXT_TOKENS - 1])
    x = graph.linear(graph.norm(last, "final_layer_norm"), *graph.parameters("head"))
    graph.save(path, (TEXT_TOKENS, EMBEDDING_SIZE), x)
