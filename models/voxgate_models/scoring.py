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
MOST_MISMATCH = 1.7  # a harsh room against a clean enrolment; nothing worse was measured, so nothing worse earns more
AMPLE_RIVALS = 32


@dataclass(frozen=True)
class Handicaps:
    rivals: int
    """How many of the next best similarities are averaged."""
    floor: float
    """The least that rivals are taken to score, since there may be nobody like this speaker to compare with."""
    scarcity: float
    """Raises that floor by up to this much in a gallery of fewer than AMPLE_RIVALS."""
    shared_damage: float
    """And when both recordings are noisy or reverberant, which makes any two voices alike."""
    mismatch: float
    """When only one of them is, everyone scores lower."""
    length: float
    """A long probe shows likenesses between strangers that short speech blurs."""
    popularity: float

    def margins(
        self,
        similarities: Floats,
        others: Floats,
        kinship: Floats | float,
        probe: Probe,
        models: Sequence[SpeakerModel],
    ) -> Floats:
        """How far the probe's similarity to each model is above a stranger's: (S,).

        others: similarities to voices that cannot be named; kinship: a further rise of the floor, (S,) or one for all.
        """
        damage, popularity = np.array([(m.damage, m.popularity) for m in models]).T
        # The very best is left out, since it may be the speaker.
        rivals = np.sort(np.concatenate([similarities, others]))[-self.rivals - 1 : -1].sum() / self.rivals
        floor = self.floor + self.scarcity * max(1 - len(models) / AMPLE_RIVALS, 0) + kinship
        expected = (
            np.maximum(rivals, floor + self.shared_damage * np.sqrt(np.minimum(damage, probe.damage)))
            - self.mismatch * np.minimum(np.abs(damage - probe.damage), MOST_MISMATCH)
            + self.length * probe.speech_seconds / (probe.speech_seconds + HALF_RELIABLE_SECONDS)
            + self.popularity * popularity
        )
        margins: Floats = (similarities - expected).astype(np.float32)
        return margins


BUILT_IN = Handicaps(3, floor=0.1, scarcity=0.03, shared_damage=0.18, mismatch=0.032, length=0.13, popularity=0.1)
FUSED = Handicaps(8, floor=0.095, scarcity=0.02, shared_damage=0.1, mismatch=0.038, length=0.2, popularity=0.0)
BUILT_IN_SHARE = 0.3  # of the built-in similarity that is added to the neural model's
