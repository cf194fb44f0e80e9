"""Turns audio into a speaker embedding with a pretrained network."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from voxgate_models.arrays import RATE, Floats, Frames, Samples
from voxgate_models.neural.fbank import fbank

CAMPPLUS = "campplus"
MIN_SECONDS = 0.1
# Longer audio is cut into equal windows, whose embeddings are averaged: memory grows with this and nothing else.
WINDOW_SECONDS = 30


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
        """The voice as a vector of unit length: (D,)."""
        if len(samples) < MIN_SECONDS * RATE:
            raise ValueError(f"The neural model needs at least {MIN_SECONDS} s of audio.")
        windows = np.array_split(samples, -(-len(samples) // (WINDOW_SECONDS * RATE)))
        return unit(np.mean([self.forward(self.front_end.frames(window)) for window in windows], axis=0))


def unit(vector: Floats) -> Floats:
    return vector / np.float32(np.linalg.norm(vector) or 1)
