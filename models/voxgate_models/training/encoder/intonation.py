"""Simulated changes of pitch. People speak higher or lower from day to day, and the corpus hears most of them once."""

import numpy as np
from scipy import fft

from voxgate_models.arrays import Floats
from voxgate_models.features.mel import CENTRES_HZ, MEL_COUNT

ENVELOPE_CEPSTRA = 14  # these describe the vocal tract and stay; the ripple that remains is the harmonics
SEMITONES = np.arange(-4, 4.5, 0.5)
SPREAD_SEMITONES = 1.5


def pitch_shifts(count: int, rng: np.random.Generator) -> Floats:
    """Matrices that move the harmonics of log mels, which they multiply from the right: (count, mels, mels)."""
    likelihood = np.exp(-0.5 * (SEMITONES / SPREAD_SEMITONES) ** 2)
    likelihood[SEMITONES == 0] += likelihood.sum()  # half of all crops keep their own pitch
    shifts: Floats = _SHIFTS[rng.choice(len(SEMITONES), count, p=likelihood / likelihood.sum())]
    return shifts


def _shift(semitones: float) -> Floats:
    bands = np.arange(MEL_COUNT)
    smooth = fft.dct(np.eye(MEL_COUNT), norm="ortho")[:, :ENVELOPE_CEPSTRA]
    envelope = smooth @ smooth.T
    sources = np.interp(CENTRES_HZ / 2 ** (semitones / 12), CENTRES_HZ, bands)
    distance = bands[:, None] - sources
    # Lanczos interpolation, since a straight line between bands would flatten the harmonics.
    moved = np.sinc(distance) * np.sinc(distance / 3) * (np.abs(distance) < 3)
    shift: Floats = (envelope + (np.eye(MEL_COUNT) - envelope) @ moved).astype(np.float32)
    return shift


_SHIFTS = np.array([_shift(semitones) for semitones in SEMITONES])
