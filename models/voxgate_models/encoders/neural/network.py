"""Turns audio into a speaker embedding with a pretrained network."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from voxgate_models.arrays import Floats, Frames, Samples, unit
from voxgate_models.encoders.neural.fbank import fbank

CAMPPLUS = "campplus"


@dataclass(frozen=True)
class FrontEnd:
    """The features that a network was trained on."""

    full_scale: float = 1.0
    subtracts_mean: bool = True

    def frames(self, samples: Samples) -> Frames:
        frames = fbank(samples * np.float32(self.full_scale))
        return frames - frames.mean(axis=0) if self.subtracts_mean else frames


@dataclass(frozen=True)
class SpeakerNetwork:
    """A loaded network, from `source.load_network`. Threads may share one; a call computes on its own thread."""

    identity: str
    """"campplus" for the pinned weights in any export, else a digest of the file."""
    front_end: FrontEnd
    forward: Callable[[Frames], Floats]

    def embed(self, samples: Samples) -> Floats:
        """The voice in a few seconds of speech, as a vector of unit length: (D,)."""
        return unit(self.forward(self.front_end.frames(samples)))
