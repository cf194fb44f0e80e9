"""The built-in encoder, from audio and a seed."""

from collections.abc import Callable, Sequence

import numpy as np

from voxgate_models.arrays import Samples
from voxgate_models.encoders.built_in.encoder import BuiltInEncoder
from voxgate_models.training.encoder.heads import HeadTrainer
from voxgate_models.training.encoder.training_set import TrainingSet
from voxgate_models.training.progress import Track


def train_encoder(
    speakers: Sequence[Callable[[], Samples]], noises: Sequence[Samples], seed: int, steps: int, track: Track
) -> BuiltInEncoder:
    """speakers: for each, a function that reads all their audio; noises: recordings without speech, if any."""
    from voxgate_models.training.encoder.network import train_network  # needs PyTorch, which nothing else does

    audio = (read() for read in track(speakers, description="Simulating speeds and rooms"))
    training_set = TrainingSet.of(audio, noises, np.random.default_rng(seed))
    ticks = track(range(steps), description="Training the network")
    network, embedding_layer = train_network(training_set, steps, ticks, np.random.default_rng([seed, 1]))
    return HeadTrainer(training_set, network, np.random.default_rng([seed, 2])).encoder(embedding_layer)
