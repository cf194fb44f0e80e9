"""Margins: how far a speaker stands out from the other voices that the same speech resembles.

Noise, a room or a microphone moves every similarity together, and people who share one all look alike. So each score
is taken against its nearest rivals, enrolled or from the background.
"""

from collections.abc import Sequence

import numpy as np

from voxgate_models.arrays import Floats
from voxgate_models.speaker_model import Probe, SpeakerModel

RIVALS = 6
POPULARITY_WEIGHT = 0.3
HALF_RELIABLE_SECONDS = 3.0  # of speech, at which half of a vector's length is the voice and half the words


def evidence(
    probe: Probe, models: Sequence[SpeakerModel], cosines: Floats, cohort_cosines: Floats, embedding: Floats | None
) -> Floats:
    """The GMM stage's margin for each model, and the network's when there is an embedding: (S, 1) or (S, 2)."""
    popularity, seconds = np.array([(model.popularity, model.speech_seconds) for model in models], np.float32).T
    margins = cosines - POPULARITY_WEIGHT * popularity - rival_level(np.concatenate([cosines, cohort_cosines]))
    terms = [margins / (_reliability(probe.speech_seconds) * _reliability(seconds)) ** 0.25]
    if embedding is not None:
        neural = np.array([model.embedding for model in models]) @ embedding
        terms.append(neural - rival_level(np.concatenate([neural, np.full(RIVALS + 1, 0.35, np.float32)])))
    return np.stack(terms, axis=1)


def rival_level(cosines: Floats) -> float:
    """The mean of the best few after the very best, which may be the speaker."""
    return float(np.sort(cosines)[-RIVALS - 1 : -1].mean())


def _reliability(seconds: Floats | float) -> Floats | float:
    return seconds / (seconds + HALF_RELIABLE_SECONDS)
