"""Writes ONNX graphs whose convolutions run in 8-bit integers, with channels on the last axis."""

from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

from voxgate_models.arrays import Floats
from voxgate_models.encoders.neural.fbank import BANDS
from voxgate_models.encoders.neural.layers import Convolution, Ranges

RUNTIME_DOMAIN = "com.microsoft"
TINY = 1e-6  # keeps the step of a dead channel above zero


class Grid(NamedTuple):
    """How bytes stand for values: value = step * (byte - zero). Whatever falls outside is clipped."""

    step: np.float32
    zero: np.uint8

    @classmethod
    def between(cls, low: float, high: float) -> "Grid":
        step = (max(high, TINY) - min(low, 0)) / 255
        return cls(np.float32(step), np.uint8(round(-min(low, 0) / step)))


class Bytes(NamedTuple):
    """A quantised tensor, in the order in which ONNX operators take one."""

    name: str
    step: np.float32
    zero: np.uint8


class Graph:
    """A graph being written. A float tensor is known by its name, and `INPUT` is (1, T, BANDS)."""

    INPUT = "frames"

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def op(self, operator: str, *inputs: ArrayLike, **attributes: Any) -> str:
        """Add an operator, whose inputs are tensors' names or constants, and return its output."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"tensor{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def quantise(self, x: str, grid: Grid) -> Bytes:
        return Bytes(self.op("QuantizeLinear", x, *grid), *grid)

    def add(self, x: Bytes, y: Bytes, grid: Grid) -> Bytes:
        return Bytes(self.op("QLinearAdd", *x, *y, *grid, domain=RUNTIME_DOMAIN), *grid)

    def convolve(self, x: Bytes, layer: Convolution, ranges: Ranges, grid: Grid, gain: Floats | int = 1) -> Bytes:
        """A convolution onto `grid`, with each output channel multiplied by its `gain`."""
        weights, steps, bias = _rounded(layer, ranges)
        operands = weights, (steps * gain).astype(np.float32), np.zeros(len(steps), np.int8)
        whole_bias = np.round(bias / (steps * x.step)).astype(np.int32)
        attributes = {"domain": RUNTIME_DOMAIN, "channels_last": 1, **layer.geometry}
        return Bytes(self.op("QLinearConv", *x, *operands, *grid, whole_bias, **attributes), *grid)

    def project(self, x: Bytes, layer: Convolution, ranges: Ranges) -> str:
        """A convolution of width one, from bytes to floats."""
        weights, steps, bias = _rounded(layer, ranges)
        operands = x.name, weights[:, :, 0].T, x.step, steps, x.zero, np.zeros(len(steps), np.int8), bias
        return self.op("MatMulIntegerToFloat", *operands, domain=RUNTIME_DOMAIN)

    def linear(self, x: str, layer: Convolution) -> str:
        """A convolution of width one on rows (N, in), all in floats."""
        return self.op("Gemm", x, layer.weights[:, :, 0].T, layer.bias)

    def model(self, output: str) -> onnx.ModelProto:
        frames = helper.make_tensor_value_info(self.INPUT, onnx.TensorProto.FLOAT, [1, "T", BANDS])
        outputs = [helper.make_empty_tensor_value_info(output)]
        graph = helper.make_graph(self._nodes, "int8", [frames], outputs, self._constants)
        opsets = [helper.make_opsetid("", 13), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _constant(self, value: ArrayLike) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _rounded(layer: Convolution, ranges: Ranges) -> tuple[NDArray[np.int8], Floats, Floats]:
    """Whole weights, the step of each output channel's, and a bias that cancels the mean error of rounding."""
    weights = layer.weights.reshape(*layer.weights.shape[:2], -1)
    steps = np.maximum(np.abs(weights).max(axis=(1, 2), keepdims=True), TINY) / 127
    whole = np.round(weights / steps)
    bias = layer.bias + (weights - whole * steps).sum(axis=2) @ ranges.input_mean
    return whole.astype(np.int8).reshape(layer.weights.shape), steps.ravel(), bias
