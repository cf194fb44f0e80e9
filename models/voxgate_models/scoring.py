"""Margins: how far a speaker stands above what a stranger would score on the same speech.

A microphone, a room or an accent moves every similarity together, so each is taken against its nearest rivals. The
other terms level out what else was measured to lift or lower strangers, so that one threshold holds everywhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxgate_models.arrays import Floats
from voxgate_models.speaker_model import Probe, SpeakerModel

HALF_RELIABLE_SECONDS = 3.0  # of speech, at which a vector is half the voice and half the words
MOST_MISMATCH = 1.0  # a harsh room against a clean enrolment; nothing worse was measured, so nothing worse earns more


@dataclass(frozen=True)
class Handicaps:
    rivals: int
    """How many of the next best similarities are averaged."""
    floor: float
    """The least that rivals are taken to score: a small gallery has none, and the background may lack such people."""
    shared_damage: float
    """Raises that floor when both recordings are noisy or reverberant, which makes any two voices alike."""
    mismatch: float
    """When only one of them is, everyone scores lower."""
    length: float
    """Long speech shows likenesses between strangers that short speech blurs."""
    popularity: float

    def margins(self, similarities: Floats, others: Floats, probe: Probe, models: Sequence[SpeakerModel]) -> Floats:
        """similarities: the probe's to the models, (S,); others: to voices that cannot be named; returns (S,)."""
        damage, seconds, popularity = np.array([(m.damage, m.speech_seconds, m.popularity) for m in models]).T
        # The very best is left out, since it may be the speaker.
        rivals = np.sort(np.concatenate([similarities, others]))[-self.rivals - 1 : -1].sum() / self.rivals
        expected = (
            np.maximum(rivals, self.floor + self.shared_damage * np.minimum(damage, probe.damage))
            - self.mismatch * np.minimum(np.abs(damage - probe.damage), MOST_MISMATCH)
            + self.length * _reliability(seconds) * _reliability(probe.speech_seconds)
            + self.popularity * popularity
        )
        margins: Floats = (similarities - expected).astype(np.float32)
        return margins


BUILT_IN = Handicaps(rivals=4, floor=0.15, shared_damage=0.17, mismatch=0.04, length=0.14, popularity=0.3)
FUSED = Handicaps(rivals=8, floor=0.24, shared_damage=0.1, mismatch=0.06, length=0.28, popularity=0.0)
BUILT_IN_SHARE = 0.35  # of the built-in similarity that is added to the neural model's


def _reliability(seconds: Floats | float) -> Floats | float:
    return seconds / (seconds + HALF_RELIABLE_SECONDS)
