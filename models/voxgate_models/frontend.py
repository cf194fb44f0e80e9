"""The engine's own view of audio: 80 mel bands every 16 ms, of which the telephone carries the middle ones."""

from typing import Literal

import numpy as np

from voxgate_models.arrays import RATE, Floats, Frames, Mask, Samples
from voxgate_models.spectrum import BIN_HZ, FFT_SIZE, band_power, cepstra, mel_edges_hz, triangular_filters

Band = Literal["wide", "narrow"]
BANDS: tuple[Band, ...] = ("wide", "narrow")

HOP = 256  # a 10 ms hop costs 60% more in every stage
FRAME_SECONDS = HOP / RATE
MEL_COUNT = 80
DEPTH = 3e-5  # power below this share of the speech level reads as the same quiet: codecs and dither live there
CEPSTRA: dict[Band, int] = {"wide": 24, "narrow": 18}  # more would follow the harmonics, which move from day to day

_EDGES_HZ = mel_edges_hz(MEL_COUNT, 70, 7600, corner_hz=1000)
CENTRES_HZ = _EDGES_HZ[1:-1]
MELS: dict[Band, slice] = {"wide": slice(0, MEL_COUNT), "narrow": slice(*np.searchsorted(CENTRES_HZ, (300, 3450)))}

_TAPER = np.hanning(FFT_SIZE + 2)[1:-1].astype(np.float32)
# Pre-emphasis, applied to the filters rather than to every sample.
_FILTERS: Floats = (triangular_filters(_EDGES_HZ) * (1 + (BIN_HZ[:, None] / 600) ** 2) ** 0.5).astype(np.float32)


def averager(bands: slice | Mask) -> Floats:
    """The weights that take the mean of these mel bands: (MEL_COUNT,)."""
    weights = np.zeros(MEL_COUNT, np.float32)
    weights[bands] = 1
    weights /= weights.sum()
    return weights


def _cepstral(band: Band) -> Floats:
    in_band = np.eye(MEL_COUNT, dtype=np.float32)[:, MELS[band]]
    return np.column_stack([averager(MELS[band]), cepstra(in_band, CEPSTRA[band])])


CEPSTRAL = {band: _cepstral(band) for band in BANDS}
"""From log mels to their mean in the band, then their cepstra: (MEL_COUNT, 1 + CEPSTRA[band])."""


def mel_power(samples: Samples) -> Frames:
    """Power in each mel band: (T, MEL_COUNT). The Hann window keeps a DC offset below the lowest band."""
    return band_power(samples, _TAPER, HOP, _FILTERS)


def log_mels(power: Frames) -> Frames:
    """Log power relative to the clip's level in the telephone band, so that volume is lost. (..., T, MEL_COUNT)."""
    level = power[..., MELS["narrow"]].mean(axis=(-2, -1), keepdims=True) + np.float32(1e-20)
    relative: Frames = power / level
    relative += np.float32(DEPTH)
    return np.log(relative, out=relative)
