"""One voice in one band, in the two forms that the search compares: a cheap one to shortlist, a full one to rescore."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxgate_models.arrays import Floats


@dataclass(frozen=True, slots=True)
class Probe:
    """Speech to be compared with speaker models."""

    query: Floats
    """The frames' share of each background cell, then a sketch of the network's view; pairs with `SpeakerModel.key`."""
    vector: Floats
    """The whitened GMM supervector and network activations, at unit length."""
    damage: float
    speech_seconds: float


@dataclass(frozen=True, slots=True)
class SpeakerModel:
    key: Floats
    """Minus the distortion that the speaker's codebook leaves in each background cell, then the sketch."""
    levels: NDArray[np.int8]
    step: float
    """`levels * step` is the speaker's `Probe.vector`, in a quarter of the memory."""
    damage: float
    speech_seconds: float
    popularity: float
    """How like this voice the nearest background voices are. A common voice needs more evidence."""
    embedding: Floats
    """The neural model's; empty when there is none."""


def similarities(probe: Probe, models: Sequence[SpeakerModel]) -> Floats:
    """The probe's statistics against each model's adapted GMM and activations, as a cosine: (S,)."""
    levels = np.array([model.levels for model in models]).astype(np.float32)
    cosines: Floats = levels @ probe.vector * np.array([model.step for model in models], np.float32)
    return cosines
