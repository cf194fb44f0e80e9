"""Find the frames that hold speech, by their energy against the clip's own peak and noise floor."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from voxgate_models.arrays import Frames, Mask
from voxgate_models.frontend import MELS

PEAK_FRAMES = 8  # the peak is a level held this long, so that a click does not set it
RANGE_DB = 35.0  # speech lies within this of the peak
RISE = 0.25  # and this share of the way from the floor to the peak
MIN_RISE_DB = 3.0  # which steady noise never climbs
HANGOVER_FRAMES = 4  # kept on either side: consonants are weak, and tell voices apart
PAUSE_FRAMES = 40  # a longer gap in speech is a silence between phrases


@dataclass(frozen=True)
class Activity:
    speech: Mask
    loud: Mask
    """The speech frames without their hangover."""
    snr_db: float

    @classmethod
    def of(cls, power: Frames) -> Self:
        """power: (T, MEL_COUNT), judged in the telephone band, where neither hum nor hiss is."""
        if len(power) <= 2 * max(PEAK_FRAMES, HANGOVER_FRAMES):
            return cls(np.zeros(len(power), bool), np.zeros(len(power), bool), 0.0)
        energy = power[:, MELS["narrow"]].sum(axis=1) + np.float32(1e-12)
        level_db = 10 * np.log10(energy)
        ordered = np.sort(level_db)
        floor_db, peak_db = ordered[len(ordered) // 20], ordered[-max(PEAK_FRAMES, len(ordered) // 50)]
        loud = level_db > max(floor_db + max(RISE * (peak_db - floor_db), MIN_RISE_DB), peak_db - RANGE_DB)
        loud[1:] &= loud[:-1].copy()
        speech = _widened(loud, HANGOVER_FRAMES)
        snr_db = 10 * np.log10(energy[loud].mean()) - floor_db if loud.any() else 0.0
        return cls(speech, loud, min(float(snr_db), 90.0))

    def phrases(self) -> Mask:
        """The speech frames with the short pauses among them."""
        return _widened(self.speech, PAUSE_FRAMES // 2)


def _widened(mask: Mask, frames: int) -> Mask:
    return np.convolve(mask, np.ones(2 * frames + 1))[frames:-frames] > 0
