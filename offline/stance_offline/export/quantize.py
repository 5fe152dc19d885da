"""Rewriting an fp32 graph in int8, so that a pair's answer still depends on that pair alone.

Stock dynamic quantisation scales activations by the largest value in the batch, so a pair's neighbours can
change its label. Here a scale is either fixed at export or belongs to one token.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Floats = NDArray[np.float32]

INT8, SCALE, SMOOTHING = ".int8", ".scale", ".smoothing"
"""Suffixes to a weight's name. The weight is int8 * scale by output * smoothing by input."""

_RUNTIME = "com.microsoft"
_LEVELS = 127
# x86 without VNNI adds two uint8 * int8 products in 16 bits. They cannot saturate: 2 * 255 * 64 < 2^15.
_PRODUCT_LEVELS = 64
_HEADROOM = 1.25  # over the largest activation seen at export
_TABLE_ROWS = 600  # smaller tables are not worth rounding


class Dense(NamedTuple):
    """A node that multiplies `source` by a constant matrix of shape [inputs, outputs]."""

    node: onnx.NodeProto
    source: str
    name: str
    weight: Floats
    bias: str

    @property
    def reads_every_token(self) -> bool:
        return ".layer." in self.name or self.name.startswith("gate.")

    @property
    def after_gelu(self) -> bool:
        inputs, outputs = self.weight.shape
        return bool(self.reads_every_token and inputs > outputs)


class _Rounded(NamedTuple):
    """The names of an activation in uint8 and of what undoes the rounding."""

    values: str
    scale: str
    zero: str
    token_scale: str
    smoothing: Floats


def dense_layers(model: onnx.ModelProto) -> list[Dense]:
    """torch writes a linear layer as a Gemm, or as a MatMul after a Transpose of its weight."""
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    transposed = {node.output[0]: node.input[0] for node in model.graph.node if node.op_type == "Transpose"}
    layers = []
    for node in model.graph.node:
        if node.op_type in ("Gemm", "MatMul"):
            source, operand, bias = [*node.input, ""][:3]
            if (name := transposed.get(operand, operand)) in tensors:
                layers.append(Dense(node, source, name, numpy_helper.to_array(tensors[name]).T, bias))
    return layers


def quantize(
    model: onnx.ModelProto, ranges: Mapping[str, Floats], *, careful: bool = False
) -> onnx.ModelProto:
    """An int8 copy of `model`. `ranges` has, by weight name, the lowest and highest value of each input.

    Transformers have a few channels far larger than the rest. Each channel is divided by a factor that
    the weights then take up (SmoothQuant, Xiao and others, 2023). After that a fixed scale, which is the
    faster, is enough for all but the heavy-tailed output of GELU. The head is only stored in int8.

    `careful` is for fragile models such as XLM-R: no scale is fixed, and GELU's output stays in fp32.
    """
    graph = _Rewrite(model)
    layers = dense_layers(model)
    by_source = defaultdict(list)
    for layer in layers:
        by_source[layer.source].append(layer)
    by_output = {layer.node.output[0]: layer for layer in layers}
    for node in model.graph.node:
        dense = by_output.get(node.output[0])
        if dense is None or (careful and dense.after_gelu):
            graph.copy(node)
        elif dense.reads_every_token:
            graph.multiply(dense, by_source[dense.source], ranges[dense.name], careful or dense.after_gelu)
        else:
            graph.store(dense)
    return graph.finish()


def _round(weight: Floats, axis: int, levels: int = _LEVELS) -> tuple[NDArray[np.int8], Floats]:
    scale = np.maximum(np.abs(weight).max(axis=axis), 1e-12) / levels
    return np.rint(weight / np.expand_dims(scale, axis)).astype(np.int8), scale.astype(np.float32)


class _Rewrite:
    def __init__(self, model: onnx.ModelProto) -> None:
        self._model = model
        self._nodes: list[onnx.NodeProto] = []
        self._tensors = {tensor.name: tensor for tensor in model.graph.initializer}
        self._rounded: dict[str, _Rounded] = {}

    def copy(self, node: onnx.NodeProto) -> None:
        """Keep a node. A look-up in a large table reads int8 rows instead, each with its own scale."""
        table = self._tensors.get(node.input[0]) if node.op_type == "Gather" else None
        if (
            table is None
            or table.data_type != table.FLOAT
            or len(table.dims) != 2
            or table.dims[0] < _TABLE_ROWS
        ):
            self._nodes.append(node)
            return
        rows, scale = _round(numpy_helper.to_array(table), axis=1)
        found = self._add("Gather", self._constant(table.name + INT8, rows), node.input[1])
        scales = self._add("Gather", self._constant(table.name + SCALE, scale[:, None]), node.input[1])
        self._add("Mul", self._add("Cast", found, to=table.FLOAT), scales, output=node.output[0])

    def store(self, layer: Dense) -> None:
        weight, scale = _round(layer.weight, axis=0)
        floats = self._add("Cast", self._constant(layer.name + INT8, weight), to=onnx.TensorProto.FLOAT)
        restored = self._add("Mul", floats, self._constant(layer.name + SCALE, scale))
        self._add(
            layer.node.op_type, layer.source, restored, *layer.node.input[2:], output=layer.node.output[0]
        )

    def multiply(self, layer: Dense, siblings: list[Dense], seen: Floats, per_token: bool) -> None:
        if layer.source not in self._rounded:
            self._rounded[layer.source] = self._round_source(layer.source, siblings, seen, per_token)
        source = self._rounded[layer.source]
        weight, scale = _round(layer.weight / source.smoothing[:, None], axis=0, levels=_PRODUCT_LEVELS)
        self._constant(layer.name + SMOOTHING, source.smoothing)
        operands = [
            source.values,
            self._constant(layer.name + INT8, weight),
            source.scale,
            self._constant(layer.name + SCALE, scale),
            source.zero,
            self._constant("int8_zero", np.int8(0)),
        ]
        output = layer.node.output[0]
        if not source.token_scale:
            self._add("MatMulIntegerToFloat", *operands, layer.bias, output=output, domain=_RUNTIME)
            return
        product = self._add("MatMulIntegerToFloat", *operands, domain=_RUNTIME)
        scaled = self._add("Mul", product, source.token_scale, output=None if layer.bias else output)
        if layer.bias:
            self._add("Add", scaled, layer.bias, output=output)

    def finish(self) -> onnx.ModelProto:
        old = self._model
        needed = {output.name for output in old.graph.output}
        nodes = []
        for node in reversed(self._nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                nodes.append(node)
        tensors = [t for name, t in self._tensors.items() if name in needed or name.endswith(SMOOTHING)]
        graph = helper.make_graph(nodes[::-1], old.graph.name, old.graph.input, old.graph.output, tensors)
        opsets = [*old.opset_import, helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=old.ir_version)

    def _round_source(self, source: str, readers: list[Dense], seen: Floats, per_token: bool) -> _Rounded:
        largest_weight = np.max([np.abs(layer.weight).max(axis=1) for layer in readers], axis=0)
        largest = np.abs(seen).max(axis=0)
        largest = np.maximum(largest, np.median(largest) + 1e-6)  # a channel that was quiet may yet speak
        smoothing = np.sqrt(np.maximum(largest_weight, 1e-6) / largest).astype(np.float32)
        values = self._add("Mul", source, self._constant(readers[0].name + SMOOTHING, smoothing))
        if per_token:
            peak = self._add("ReduceMax", self._add("Abs", values), self._constant("last_axis", [-1]))
            token_scale = self._add("Add", peak, self._constant("tiny", np.float32(1e-12)))
            values = self._add("Div", values, token_scale)
            step, zero = 1 / _LEVELS, 128
        else:
            token_scale = ""
            smoothed = seen * smoothing * _HEADROOM
            low, high = min(smoothed.min(), 0), max(smoothed.max(), 1e-6)
            step = (high - low) / 255
            zero = round(-low / step)
        scale = self._constant(f"{source}.step", np.float32(step))
        zero_point = self._constant(f"{source}.zero", np.uint8(zero))
        rounded = self._add("QuantizeLinear", values, scale, zero_point)
        return _Rounded(rounded, scale, zero_point, token_scale, smoothing)

    def _constant(self, name: str, value: Any) -> str:
        self._tensors[name] = numpy_helper.from_array(np.asarray(value), name)
        return name

    def _add(self, operation: str, *inputs: str, output: str | None = None, **attributes: Any) -> str:
        output = output or f"int8_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operation, inputs, [output], **attributes))
        return output
