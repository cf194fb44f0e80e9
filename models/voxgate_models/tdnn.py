"""A small time-delay network over log mels. It has heard noise, rooms and microphones, which a GMM cannot learn."""

from dataclasses import dataclass

import numpy as np

from voxgate_models.arrays import Floats, Frames
from voxgate_models.frontend import MELS, Band

ENTRY_FRAMES = 4  # the first layer reads this many frames
ENTRY_STRIDE = 2  # at every second frame, which halves the cost of the rest
DILATIONS = (1, 2)  # each middle layer reads its own step and the steps this far to either side


@dataclass(frozen=True)
class Layer:
    weights: Floats
    bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        outputs: Floats = (inputs.reshape(-1, inputs.shape[-1]) @ self.weights).reshape(*inputs.shape[:-1], -1)
        outputs += self.bias
        return np.maximum(outputs, np.zeros_like(self.bias), out=outputs)


@dataclass(frozen=True)
class Tdnn:
    entry: Layer
    middle: dict[str, Layer]
    """By dilation."""
    top: Layer

    def moments(self, log_mels: Frames, band: Band) -> Floats:
        """The mean and mean square of each top unit over time. (..., T, MEL_COUNT) to (..., 2, units)."""
        inputs = network_input(log_mels, band)
        starts = range(ENTRY_FRAMES)
        steps = inputs.shape[-2] - ENTRY_FRAMES + 1
        hidden = self.entry(np.concatenate([inputs[..., at : at + steps : ENTRY_STRIDE, :] for at in starts], axis=-1))
        for dilation, layer in self.middle.items():
            hidden += layer(_with_neighbours(hidden, int(dilation)))
        units = self.top(hidden)
        average = np.full(units.shape[-2], 1 / units.shape[-2], np.float32)
        return np.stack([average @ units, average @ np.square(units, out=units)], axis=-2)


def network_input(log_mels: Frames, band: Band) -> Frames:
    """Log mels brought near zero, and exactly zero outside the band: one network serves both bands."""
    inputs = np.zeros_like(log_mels)
    inputs[..., MELS[band]] = log_mels[..., MELS[band]] * np.float32(1 / 3) + 1
    return inputs


def _with_neighbours(hidden: Floats, distance: int) -> Floats:
    width = hidden.shape[-1]
    joined = np.zeros((*hidden.shape[:-1], 3 * width), np.float32)
    joined[..., distance:, :width] = hidden[..., :-distance, :]
    joined[..., width:-width] = hidden
    joined[..., :-distance, -width:] = hidden[..., distance:, :]
    return joined
