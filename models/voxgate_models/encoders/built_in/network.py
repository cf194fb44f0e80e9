"""An x-vector network: 2-D convolutions over the log mels, time-delay layers, and statistics pooling."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from voxgate_models.arrays import Floats, Frames, mean_over_time
from voxgate_models.features.mel import TELEPHONE_MELS, Band


class Geometry(NamedTuple):
    """Of one convolution. Each pair is over time, then frequency."""

    channels: int
    kernel: tuple[int, int]
    stride: tuple[int, int]
    padding: tuple[int, int]


CONVOLUTIONS = (
    Geometry(32, kernel=(4, 8), stride=(2, 4), padding=(0, 2)),
    Geometry(48, kernel=(3, 4), stride=(1, 2), padding=(1, 1)),
)
DILATIONS = (1, 2)  # each time-delay layer reads its own step and the steps this far to either side
VARIANCE_FLOOR = 1e-4


@dataclass(frozen=True)
class Linear:
    weights: Floats
    """(inputs, outputs)"""
    bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        outputs: Floats = inputs @ self.weights
        outputs += self.bias
        return outputs

    def relu(self, inputs: Floats) -> Floats:
        outputs = self(inputs)
        return np.maximum(outputs, 0, out=outputs)


@dataclass(frozen=True)
class GatedLayer:
    """A layer with squeeze and excitation: its mean over time scales and shifts its outputs, to suit the channel."""

    layer: Linear
    gate: Linear

    def __call__(self, inputs: Frames) -> Frames:
        outputs = self.layer.relu(inputs)
        setting, width = self.gate(mean_over_time(outputs)), outputs.shape[1]
        outputs *= 1 + np.tanh(setting[:width] / 2)
        outputs += setting[width:]
        return outputs


@dataclass(frozen=True)
class Network:
    convolutions: tuple[Linear, ...]
    entry: GatedLayer
    time_delays: tuple[GatedLayer, ...]
    top: Linear

    def pooled_statistics(self, inputs: Frames) -> Floats:
        """Each top unit's mean over time, then each one's root mean square. (T, MEL_COUNT) to (2 * units,)."""
        # The mean spectrum is part microphone and part voice, so the network sees the speech with it and without.
        maps = np.stack([inputs, inputs - mean_over_time(inputs)], axis=-1)
        for geometry, convolution in zip(CONVOLUTIONS, self.convolutions, strict=True):
            maps = _convolved(maps, geometry, convolution)
        hidden = self.entry(maps.reshape(len(maps), -1))
        for dilation, layer in zip(DILATIONS, self.time_delays, strict=True):
            hidden += layer(_with_neighbours(hidden, dilation))
        units = self.top.relu(hidden)
        mean = mean_over_time(units)
        return np.concatenate([mean, np.sqrt(mean_over_time(np.square(units, out=units)) + VARIANCE_FLOOR)])


def network_input(log_mels: Frames, band: Band) -> Frames:
    """Log mels brought near zero. For narrow-band speech they are exactly zero outside the telephone band."""
    inputs: Frames = log_mels * np.float32(1 / 3) + 1
    if band == "narrow":
        inputs[..., : TELEPHONE_MELS.start] = inputs[..., TELEPHONE_MELS.stop :] = 0
    return inputs


def _convolved(maps: Floats, geometry: Geometry, layer: Linear) -> Floats:
    """A convolution and ReLU, as one matrix product over all patches. (T, F, C) to (T', F', geometry.channels)."""
    (steps, bins, channels), (time_pad, bin_pad) = maps.shape, geometry.padding
    padded = np.zeros((steps + 2 * time_pad, bins + 2 * bin_pad, channels), np.float32)
    padded[time_pad : time_pad + steps, bin_pad : bin_pad + bins] = maps
    counts = [(padded.shape[axis] - geometry.kernel[axis]) // geometry.stride[axis] + 1 for axis in (0, 1)]
    hops = [padded.strides[axis] * geometry.stride[axis] for axis in (0, 1)]
    patches = as_strided(padded, (*counts, *geometry.kernel, channels), (*hops, *padded.strides), writeable=False)
    return layer.relu(patches.reshape(-1, len(layer.weights))).reshape(*counts, -1)


def _with_neighbours(hidden: Frames, distance: int) -> Frames:
    width = hidden.shape[1]
    joined = np.zeros((len(hidden), 3 * width), np.float32)
    joined[distance:, :width] = hidden[:-distance]
    joined[:, width:-width] = hidden
    joined[:-distance, -width:] = hidden[distance:]
    return joined
