"""The mel spectrogram that voice activity detection and the built-in encoder read: 80 bands every 16 ms."""

from typing import Literal

import numpy as np

from voxgate_models.arrays import RATE, Floats, Frames, Mask, Samples
from voxgate_models.features.spectrum import BIN_HZ, FFT_SIZE, band_power, framed, mel_filter_bank

Band = Literal["wide", "narrow"]
"""Narrow is what a telephone carries."""

HOP = 256  # a 10 ms hop would cost 60% more in every stage
FRAME_SECONDS = HOP / RATE
MEL_COUNT = 80
POWER_FLOOR = 3e-5  # relative to the speech level; anything quieter is mostly dither and codec noise

_TRIANGLES = mel_filter_bank(MEL_COUNT, 70, 7600, corner_hz=1000)
CENTRES_HZ = BIN_HZ @ _TRIANGLES / _TRIANGLES.sum(axis=0)
TELEPHONE_MELS = slice(*np.searchsorted(CENTRES_HZ, (300, 3450)))

_TAPER = np.hanning(FFT_SIZE + 2)[1:-1].astype(np.float32)
# Pre-emphasis, applied to the filters rather than to every sample.
_FILTERS: Floats = (_TRIANGLES * (1 + (BIN_HZ[:, None] / 600) ** 2) ** 0.5).astype(np.float32)

# Speech is narrow-band if its treble is this far below its telephone band: (above so many Hz, dB). The first limit
# allows for a telephone's faint leak, and the second finds audio that was sampled at 11 or 12 kHz.
TREBLE_LIMITS = ((4800, -44.0), (6600, -65.0))


def mel_power(samples: Samples) -> Frames:
    """Power in each mel band: (T, MEL_COUNT). The Hann window keeps a DC offset below the lowest band."""
    return band_power(framed(samples, FFT_SIZE, HOP), _TAPER, _FILTERS)


def mean_level(power: Frames) -> Floats:
    """Mean power in the telephone band, which every recording has. (..., T, MEL_COUNT) to (..., 1, 1)."""
    level: Floats = power[..., TELEPHONE_MELS].mean(axis=(-2, -1), keepdims=True) + np.float32(1e-20)
    return level


def log_mels(power: Frames) -> Frames:
    """Log power relative to the mean level, so that volume makes no difference: (..., T, MEL_COUNT)."""
    relative: Frames = power / mean_level(power)
    relative += np.float32(POWER_FLOOR)
    return np.log(relative, out=relative)


def band_of(speech_power: Frames) -> Band:
    """Judged from the signal and not its sample rate, since calls often arrive resampled to a higher one."""
    middle, *trebles = np.sort(speech_power @ _BAND_LEVELS, axis=0)[-max(1, len(speech_power) // 25)].tolist()
    return "narrow" if min(trebles) < middle else "wide"


def _averager(bands: slice | Mask) -> Floats:
    """The weights that take the mean of these mel bands: (MEL_COUNT,)."""
    weights = np.zeros(MEL_COUNT, np.float32)
    weights[bands] = 1
    weights /= weights.sum()
    return weights


_BAND_LEVELS = np.column_stack(
    [_averager(TELEPHONE_MELS), *(_averager(hz <= CENTRES_HZ) / 10 ** (db / 10) for hz, db in TREBLE_LIMITS)]
)
