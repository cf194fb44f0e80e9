"""The feature that fingerprints are made of: the ripple that a voice's harmonics draw on its spectrum.

Ripple follows the exact course of the pitch, which a copy keeps and a person cannot repeat. Stored fingerprints
depend on every constant in this file, so changing one makes them unusable.
"""

import numpy as np
from scipy import fft, linalg

from voxgate_models.arrays import RATE, Floats, Samples
from voxgate_models.features.spectrum import framed

BITS = 32  # measurements of the ripple in each frame
DECIMATION = 4
HOP = 64  # 16 ms at the decimated rate; a trimmed copy's frames are at most half of this from the original's
WINDOW = 384  # longer tolerates that offset better, but blurs the harmonics of a moving pitch
FFT_SIZE = 512
BINS = FFT_SIZE // 2 + 1
BAND_HZ = (300, 1800)  # what every telephone and codec keeps
BAND = slice(*(hz * FFT_SIZE * DECIMATION // RATE for hz in BAND_HZ))
LONGEST_PERIOD_HZ = 300  # slower undulations of the spectrum are formants, which carry the words and are left out
LAG = 2  # frames over which change is taken: more survives distortion better, fewer tell two takes apart better

_LOWEST_ORDER = 2 * (BAND_HZ[1] - BAND_HZ[0]) // LONGEST_PERIOD_HZ
_LOW_PASS = (np.sinc((np.arange(16) - 7.5) / DECIMATION) * np.hanning(18)[1:-1]).astype(np.float32).reshape(-1, 4)
_TAPER = np.hanning(WINDOW).astype(np.float32)


def spectrogram(samples: Samples) -> Floats:
    """Magnitudes up to 2 kHz: (T, BINS). Audio too short to show a change gives no frames."""
    if len(samples) < DECIMATION * (WINDOW + HOP * (LAG + 1)):
        return np.zeros((0, BINS), np.float32)
    phases = _LOW_PASS @ samples[: len(samples) // DECIMATION * DECIMATION].reshape(-1, DECIMATION).T
    decimated = phases[0, :-3] + phases[1, 1:-2] + phases[2, 2:-1] + phases[3, 3:]
    frames = framed(decimated, WINDOW, HOP)
    padded = np.zeros((len(frames), FFT_SIZE), np.float32)
    np.multiply(frames, _TAPER, out=padded[:, :WINDOW])
    return np.asarray(np.abs(fft.rfft(padded)))


def ripple_projection(speed: float = 1, emphasis: float = 0) -> Floats:
    """The matrix that takes a spectrum to its ripple: (BINS, BITS).

    Its columns are fast cosines across the band, mixed so that each responds whatever the pitch. For audio played at
    `speed`, the band is moved to where the original's now lies. Each cosine is weighted by its order ** `emphasis`.
    """
    width = BAND.stop - BAND.start
    places = np.arange(BINS) / speed - BAND.start + 0.5
    in_band = np.clip(np.minimum(places, width - places) + 0.5, 0, 1)
    orders = np.arange(_LOWEST_ORDER, _LOWEST_ORDER + BITS)
    cosines = np.cos(np.pi * np.outer(places, orders) / width) * np.outer(in_band, orders**emphasis)
    return np.asarray(cosines @ linalg.hadamard(BITS), dtype=np.float32)
