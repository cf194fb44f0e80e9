"""The background model, from audio and a seed."""

from collections.abc import Callable, Sequence

import numpy as np

from voxgate_models.arrays import Samples
from voxgate_models.background import Background
from voxgate_models.frontend import BANDS
from voxgate_models.tdnn import Tdnn
from voxgate_models.training.backend import VOICES, BandTrainer
from voxgate_models.training.material import Material
from voxgate_models.training.progress import Track


def train_background(speakers: Sequence[Callable[[], Samples]], seed: int, steps: int, track: Track) -> Background:
    """speakers: for each, a function that reads all their audio."""
    from voxgate_models.training.network import train_network  # needs PyTorch, which nothing else does

    audio = (read() for read in track(speakers, description="Simulating speeds and rooms"))
    material = Material.of(audio, np.random.default_rng(seed))
    ticks = track(range(steps), description="Training the network")
    tdnn = train_network(material, steps, ticks, np.random.default_rng([seed, 1]))
    return with_backend(material, tdnn, seed, track)


def with_backend(material: Material, tdnn: Tdnn, seed: int, track: Track) -> Background:
    voices = min(VOICES, 10 * len(material.lengths))
    bands = {
        band: BandTrainer(material, tdnn, band, voices, np.random.default_rng([seed, 2])).train()
        for band in track(BANDS, description="Training GMMs, whitening and cohorts")
    }
    return Background(seed, tdnn, bands)
