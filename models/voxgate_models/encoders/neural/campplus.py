"""CAM++ (Wang et al., 2023) rewritten in 8-bit integers from the weights of its export.

Beside the integers, two things make it fast: channels stay on the last axis throughout, and the context masks are
worked out once a segment where the export works them out once a frame. A grid that starts at zero clips negative
values, so most of the network's ReLUs need no operator.
"""

from collections.abc import Sequence

import numpy as np
import onnx

from voxgate_models.arrays import Floats
from voxgate_models.encoders.neural.int8 import TINY, Bytes, Graph, Grid
from voxgate_models.encoders.neural.layers import Convolution, Ranges, batch_norms, convolutions

DENSE_BLOCKS = (12, 24, 16)
SEGMENT_FRAMES = 100
HEAD_FEATURES = 320


def quantised(model: onnx.ModelProto, packed_ranges: Sequence[Floats]) -> onnx.ModelProto:
    """The int8 graph of an exported CAM++. Raises LookupError or ValueError if its layers are laid out otherwise."""
    return _Writer(model, packed_ranges).network()


class _Writer(Graph):
    """Walks through the architecture, using up the export's layers in order."""

    def __init__(self, model: onnx.ModelProto, packed_ranges: Sequence[Floats]) -> None:
        super().__init__()
        pairs = zip(convolutions(model), packed_ranges, strict=True)
        self._layers = [(layer, Ranges.unpacked(values, layer)) for layer, values in pairs]
        self._norms = batch_norms(model)

    def network(self) -> onnx.ModelProto:
        x = self._time_delay(self._head())
        length = self.op("Gather", self.op("Shape", x), 1)
        segments, pooling = self._segments(length)
        for depth in DENSE_BLOCKS:
            for _ in range(depth):
                x = self.op("Concat", x, self._dense_layer(x, segments, pooling), axis=2)
            x = self.project(self._activate(x), *self._take())
        statistics = self._mean_and_deviation(self.op("Relu", x), length)
        return self.model(self._normalise(self.linear(statistics, self._take()[0])))

    def _head(self) -> Bytes:
        """The residual front end over frequency and time: (1, T, HEAD_FEATURES)."""
        first, _ = self._take()  # in floats: rounding the input and these few weights would double the error
        image = self.op("Unsqueeze", self.op("Transpose", self.INPUT, perm=[0, 2, 1]), [1])
        maps = self.op("Conv", image, first.weights, first.bias, **first.geometry)
        x = self.quantise(self.op("Transpose", maps, perm=[0, 2, 3, 1]), self._next_grid())
        for has_shortcut in (True, False, True, False):
            residual = self._convolve(self._convolve_relu(x))
            x = self.add(self._convolve(x) if has_shortcut else x, residual, self._next_grid())
        x = self._convolve_relu(x)
        by_time = self.op("Transpose", x.name, perm=[0, 2, 3, 1])
        return x._replace(name=self.op("Reshape", by_time, [1, -1, HEAD_FEATURES]))

    def _time_delay(self, x: Bytes) -> str:
        layer, ranges = self._take()
        peaks = np.maximum(ranges.output_high, TINY)  # channels differ tenfold, so each gets the whole grid
        shares = self.convolve(x, layer, ranges, Grid.between(0, 1), gain=np.reciprocal(peaks))
        return self.op("Mul", self.op("DequantizeLinear", *shares), peaks)

    def _segments(self, length: str) -> tuple[str, str]:
        """Each frame's segment (T,), and the weights (S, T) that give a segment's mean plus the clip's."""
        segments = self.op("Div", self.op("Range", 0, length, 1), SEGMENT_FRAMES)
        count = self.op("Add", self.op("Gather", segments, -1), 1)
        numbers = self.op("Unsqueeze", self.op("Range", 0, count, 1), [1])
        members = self._float(self.op("Equal", numbers, segments))
        in_segment = self.op("Div", members, self.op("ReduceSum", members, [1]))
        return segments, self.op("Add", in_segment, self.op("Reciprocal", self._float(length)))

    def _dense_layer(self, x: str, segments: str, pooling: str) -> str:
        hidden = self._convolve_relu(self._activate(x))
        layer, ranges = self._take()
        peaks = np.maximum(np.maximum(ranges.output_high, -ranges.output_low), TINY)
        shares = self.convolve(hidden, layer, ranges, Grid.between(-1, 1), gain=np.reciprocal(peaks))
        context = self.op("MatMul", pooling, self.op("Squeeze", self.op("DequantizeLinear", *hidden), [0]))
        squeezed = self.op("Relu", self.linear(context, self._take()[0]))
        masks = self.op("Mul", self.op("Sigmoid", self.linear(squeezed, self._take()[0])), peaks)
        return self.op("Mul", self.op("DequantizeLinear", *shares), self.op("Gather", masks, segments))

    def _mean_and_deviation(self, x: str, length: str) -> str:
        mean = self.op("ReduceMean", x, axes=[1], keepdims=0)
        centred = self.op("Sub", x, mean)
        squares = self.op("ReduceSum", self.op("Mul", centred, centred), [1], keepdims=0)
        variance = self.op("Div", squares, self._float(self.op("Sub", length, 1)))
        return self.op("Concat", mean, self.op("Sqrt", variance), axis=1)

    def _convolve(self, x: Bytes) -> Bytes:
        layer, ranges = self._take()
        return self.convolve(x, layer, ranges, Grid.between(ranges.output_low.min(), ranges.output_high.max()))

    def _convolve_relu(self, x: Bytes) -> Bytes:
        layer, ranges = self._take()
        return self.convolve(x, layer, ranges, self._next_grid())

    def _activate(self, x: str) -> Bytes:
        return self.quantise(self._normalise(x), self._next_grid())

    def _normalise(self, x: str) -> str:
        gain, offset = self._norms.pop(0)
        return self.op("Add", self.op("Mul", x, gain), offset)

    def _float(self, x: str) -> str:
        return self.op("Cast", x, to=onnx.TensorProto.FLOAT)

    def _take(self) -> tuple[Convolution, Ranges]:
        return self._layers.pop(0)

    def _next_grid(self) -> Grid:
        """The grid on which the next convolution takes its input."""
        return Grid.between(0, self._layers[0][1].input_peak)
