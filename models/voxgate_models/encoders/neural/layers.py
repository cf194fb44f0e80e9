"""The weights of an exported network, layer by layer, and what flows through each layer on real speech."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from voxgate_models.arrays import Floats, Frames
from voxgate_models.encoders.neural.runtime import Session

# An int8 range is this quantile of the clips' extremes, times the headroom: wider clips less and rounds more.
RANGE_QUANTILE = 0.95
HEADROOM = 1.1


@dataclass(frozen=True)
class Convolution:
    weights: Floats  # (out, in, *kernel)
    bias: Floats  # (out,)
    geometry: dict[str, Any]  # strides, pads and dilations, as ONNX names them


@dataclass(frozen=True)
class Ranges:
    """The values that one convolution takes and gives."""

    input_peak: float
    input_mean: Floats  # (in,)
    output_low: Floats  # (out,)
    output_high: Floats  # (out,)

    def packed(self) -> Floats:
        return np.concatenate([[self.input_peak], self.input_mean, self.output_low, self.output_high], dtype=np.float32)

    @classmethod
    def unpacked(cls, values: Floats, layer: Convolution) -> "Ranges":
        outputs, inputs = layer.weights.shape[:2]
        if len(values) != 1 + inputs + 2 * outputs:
            raise ValueError("the recorded ranges are of another layer")
        peak, mean, low, high = np.split(values, np.cumsum([1, inputs, outputs]))
        return cls(float(peak[0]), mean, low, high)


def convolutions(model: onnx.ModelProto) -> list[Convolution]:
    """Every convolution, in the order in which they run."""
    layers = []
    for (weights, *bias), attributes in _parameters(model, "Conv"):
        layers.append(Convolution(weights, bias[0] if bias else np.zeros(len(weights), np.float32), attributes))
    return layers


def batch_norms(model: onnx.ModelProto) -> list[tuple[Floats, Floats]]:
    """The gain and offset of every batch normalisation, in the order in which they run."""
    layers = []
    for (scale, shift, mean, variance), attributes in _parameters(model, "BatchNormalization"):
        gain = scale / np.sqrt(variance + attributes.get("epsilon", 1e-5))
        layers.append((gain, shift - gain * mean))
    return layers


def measure_ranges(model: onnx.ModelProto, clips: Iterable[Frames]) -> list[Ranges]:
    """Run the network on clips and sum up what each convolution took and gave."""
    nodes = [node for node in model.graph.node if node.op_type == "Conv"]
    names = sorted({name for node in nodes for name in (node.input[0], node.output[0])})
    tapped = onnx.ModelProto()
    tapped.CopyFrom(model)
    del tapped.graph.output[:]
    tapped.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
    session = Session(tapped)
    seen: dict[str, list[Floats]] = {name: [] for name in names}
    for frames in clips:
        for name, values in zip(names, session.outputs(frames), strict=True):
            channels = values.reshape(len(values), -1)
            seen[name].append(np.stack([channels.min(axis=1), channels.mean(axis=1), channels.max(axis=1)]))
    return [_range(np.stack(seen[node.input[0]]), np.stack(seen[node.output[0]])) for node in nodes]


def _range(inputs: Floats, outputs: Floats) -> Ranges:
    """inputs, outputs: (clips, 3, channels), holding each channel's minimum, mean and maximum."""
    return Ranges(
        input_peak=HEADROOM * float(np.quantile(inputs[:, 2].max(axis=1), RANGE_QUANTILE)),
        input_mean=inputs[:, 1].mean(axis=0),
        output_low=HEADROOM * np.quantile(outputs[:, 0], 1 - RANGE_QUANTILE, axis=0),
        output_high=HEADROOM * np.quantile(outputs[:, 2], RANGE_QUANTILE, axis=0),
    )


def _parameters(model: onnx.ModelProto, operator: str) -> list[tuple[list[Floats], dict[str, Any]]]:
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "Constant":
            tensors[node.output[0]] = node.attribute[0].t
        elif node.op_type == "Identity" and node.input[0] in tensors:  # how PyTorch exports equal weights once
            tensors[node.output[0]] = tensors[node.input[0]]
    return [
        (
            [numpy_helper.to_array(tensors[name]) for name in node.input[1:]],
            {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute},
        )
        for node in model.graph.node
        if node.op_type == operator
    ]
