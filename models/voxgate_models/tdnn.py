"""A small time-delay network over log mels. It has heard noise, rooms and microphones, which a GMM cannot learn."""

from dataclasses import dataclass

import numpy as np

from voxgate_models.arrays import Floats, Frames
from voxgate_models.frontend import MEL_COUNT, MELS, Band

ENTRY_FRAMES = 4  # the first layer reads this many frames
ENTRY_STRIDE = 2  # at every second frame, which halves the cost of the rest
DILATIONS = (1, 2)  # each middle layer reads its own step and the steps this far to either side
INPUT_SCALE = 3.0
RESTORATION = 0.85  # the share of its correction that is applied: all of it smooths away some of the voice


@dataclass(frozen=True)
class Layer:
    weights: Floats
    bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        outputs: Floats = (inputs.reshape(-1, inputs.shape[-1]) @ self.weights).reshape(*inputs.shape[:-1], -1)
        outputs += self.bias
        return outputs

    def rectified(self, inputs: Floats) -> Floats:
        outputs = self(inputs)
        return np.maximum(outputs, np.zeros_like(self.bias), out=outputs)


@dataclass(frozen=True)
class Tdnn:
    entry: Layer
    middle: dict[str, Layer]
    """By dilation."""
    top: Layer
    embed: Layer
    """From activations to the directions that told the background's voices apart."""
    restore_frame: Layer
    restore_clip: Layer
    """From top units, and from their mean, to what noise, room and microphone did to the input."""

    def listen(self, log_mels: Frames, band: Band) -> tuple[Floats, Frames]:
        """The mean and mean square of each top unit, and the log mels as they would be if recorded well.

        (..., T, MEL_COUNT) to (..., 2, units) and (..., T - 2 or 3, MEL_COUNT).
        """
        inputs = network_input(log_mels, band)
        steps = inputs.shape[-2] - ENTRY_FRAMES + 1
        windows = [inputs[..., at : at + steps : ENTRY_STRIDE, :] for at in range(ENTRY_FRAMES)]
        hidden = self.entry.rectified(np.concatenate(windows, axis=-1))
        for dilation, layer in self.middle.items():
            hidden += layer.rectified(_with_neighbours(hidden, int(dilation)))
        units = self.top.rectified(hidden)
        average = np.full(units.shape[-2], 1 / units.shape[-2], np.float32)
        mean = average @ units
        restored = self.restore_frame(units).reshape(*inputs.shape[:-2], -1, MEL_COUNT)
        restored += self.restore_clip(mean)[..., None, :]
        restored *= RESTORATION * INPUT_SCALE
        restored += log_mels[..., 1 : 1 + restored.shape[-2], :]
        return np.stack([mean, average @ np.square(units, out=units)], axis=-2), restored


def network_input(log_mels: Frames, band: Band) -> Frames:
    """Log mels brought near zero, and exactly zero outside the band: one network serves both bands."""
    inputs = np.zeros_like(log_mels)
    inputs[..., MELS[band]] = log_mels[..., MELS[band]] * (1 / INPUT_SCALE) + 1
    return inputs


def _with_neighbours(hidden: Floats, distance: int) -> Floats:
    width = hidden.shape[-1]
    joined = np.zeros((*hidden.shape[:-1], 3 * width), np.float32)
    joined[..., distance:, :width] = hidden[..., :-distance, :]
    joined[..., width:-width] = hidden
    joined[..., :-distance, -width:] = hidden[..., distance:, :]
    return joined
