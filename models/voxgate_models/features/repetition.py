"""Notice speech that is a loop: a second of it played twenty times tells no more about a voice than one second."""

import numpy as np

from voxgate_models.arrays import Indices, unit
from voxgate_models.features.mel import log_mels
from voxgate_models.features.spectrum import cepstra
from voxgate_models.features.speech import Speech

STEP_FRAMES = 4  # the spectrum's change over this many frames is compared, since a steady background cancels in it
STEPS = np.arange(-3, 3) * STEP_FRAMES  # around a frame, which makes a patch of 0.4 s
COPY_COSINE = 0.93  # between patches; a person who says the same word again seldom reaches it
SAMPLED_FRAMES = 200
LEAST_REPEATED = 0.2  # a smaller share of repeats is put down to chance


def fresh_share(speech: Speech) -> float:
    """The share of the speech that is no copy of an earlier part of it."""
    envelope = cepstra(log_mels(speech.power), 16)
    change = envelope[STEP_FRAMES:] - envelope[:-STEP_FRAMES]
    frames = speech.frames
    if not len(frames) or not len(change):
        return 1.0
    patches = unit(change.take(frames[:, None] + STEPS, axis=0, mode="clip").reshape(len(frames), -1))
    sampled: Indices = np.arange(0, len(frames), len(frames) // SAMPLED_FRAMES + 1)
    is_earlier = frames < frames[sampled, None] - 3 * STEP_FRAMES
    repeated = float(((patches[sampled] @ patches.T > COPY_COSINE) & is_earlier).any(axis=1).mean())
    return 1 - repeated if repeated > LEAST_REPEATED else 1.0
