"""A small time-delay network over log mels. It has heard noise, rooms and microphones, which a GMM cannot learn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxgate_models.arrays import Floats, Frames, mean_over_time
from voxgate_models.frontend import CEPSTRAL, MELS, Band

ENTRY_FRAMES = 4  # the first layer reads this many frames
ENTRY_STRIDE = 2  # at every second frame, which halves the cost of the rest
DILATIONS = (1, 2)  # each middle layer reads its own step and the steps this far to either side
INPUT_SCALE = 3.0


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

    def then(self, matrix: Floats) -> "Layer":
        """This layer with each run of `len(matrix)` outputs multiplied by the matrix."""
        weights, bias = (part.reshape(-1, len(matrix)) @ matrix for part in (self.weights, self.bias))
        return Layer(weights.reshape(len(self.weights), -1), bias.ravel())


@dataclass(frozen=True)
class GatedLayer:
    """Its outputs are scaled and shifted by their mean over the clip, so that a frame is read knowing the channel."""

    frames: Layer
    gate: Layer

    def __call__(self, inputs: Floats) -> Floats:
        outputs = self.frames.rectified(inputs)
        setting, width = self.gate(mean_over_time(outputs))[..., None, :], outputs.shape[-1]
        outputs *= 1 + np.tanh(setting[..., :width] / 2)
        outputs += setting[..., width:]
        return outputs


@dataclass(frozen=True)
class Tdnn:
    entry: GatedLayer
    middle: dict[str, GatedLayer]
    """By dilation."""
    top: Layer
    embed: Layer
    """From activations to the directions that told the background's voices apart."""
    restore_frame: Layer
    restore_clip: Layer
    """From top units, and from their mean, to what noise, room and microphone did to the input."""

    def listen(self, log_mels: Frames, band: Band) -> tuple[Floats, Frames]:
        """The mean and mean square of each top unit, and what to add to the cepstra for them to sound well recorded.

        (..., T, MEL_COUNT) to (..., 2, units) and (..., T - 2 or 3, 1 + CEPSTRA[band]), from the second frame on.
        """
        inputs = network_input(log_mels, band)
        steps = inputs.shape[-2] - ENTRY_FRAMES + 1
        windows = [inputs[..., at : at + steps : ENTRY_STRIDE, :] for at in range(ENTRY_FRAMES)]
        hidden = self.entry(np.concatenate(windows, axis=-1))
        for dilation, layer in self.middle.items():
            hidden += layer(_with_neighbours(hidden, int(dilation)))
        units = self.top.rectified(hidden)
        mean, (by_frame, by_clip) = mean_over_time(units), self._restorers[band]
        corrections = by_frame(units).reshape(*inputs.shape[:-2], -1, len(by_clip.bias))
        corrections += by_clip(mean)[..., None, :]
        return np.concatenate([mean[..., None, :], mean_over_time(np.square(units))[..., None, :]], -2), corrections

    @cached_property
    def _restorers(self) -> dict[Band, tuple[Layer, Layer]]:
        """The restoring layers, made to answer in each band's cepstra, which is a third of the work."""
        bases = {band: INPUT_SCALE * basis for band, basis in CEPSTRAL.items()}
        return {band: (self.restore_frame.then(basis), self.restore_clip.then(basis)) for band, basis in bases.items()}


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
