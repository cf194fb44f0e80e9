"""Voice activity detection: find the frames that hold speech, by their energy against the clip's peak and floor."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from voxgate_models.arrays import Frames, Mask
from voxgate_models.features.mel import TELEPHONE_MELS

PEAK_FRAMES = 8  # the peak is a level held this long, so that a click does not set it
RANGE_DB = 35.0  # speech lies within this of the peak,
RISE = 0.25  # at least this share of the way from the noise floor to the peak,
MIN_RISE_DB = 3.0  # and at least this far above the floor, which steady noise never is
HANGOVER_FRAMES = 4  # kept on either side of loud frames: consonants are weak, and tell voices apart
PAUSE_FRAMES = 40  # a longer gap in speech is a silence between phrases


@dataclass(frozen=True)
class VoiceActivity:
    speech: Mask
    """One flag for each frame."""
    snr_db: float

    @classmethod
    def of(cls, power: Frames) -> Self:
        """power: (T, MEL_COUNT). It is judged in the telephone band, which has the least hum and hiss."""
        if len(power) <= 2 * max(PEAK_FRAMES, HANGOVER_FRAMES):
            return cls(np.zeros(len(power), bool), 0.0)
        energy = power[:, TELEPHONE_MELS].sum(axis=1) + np.float32(1e-12)
        level_db = 10 * np.log10(energy)
        ordered = np.sort(level_db)
        floor_db, peak_db = ordered[len(ordered) // 20], ordered[-max(PEAK_FRAMES, len(ordered) // 50)]
        loud = level_db > max(floor_db + max(RISE * (peak_db - floor_db), MIN_RISE_DB), peak_db - RANGE_DB)
        loud[1:] &= loud[:-1].copy()
        snr_db = 10 * np.log10(energy[loud].mean()) - floor_db if loud.any() else 0.0
        return cls(widened(loud, HANGOVER_FRAMES), min(float(snr_db), 90.0))


def widened(mask: Mask, frames: int) -> Mask:
    return np.convolve(mask, np.ones(2 * frames + 1))[frames:-frames] > 0
