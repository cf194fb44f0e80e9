"""Pitch, as the autocorrelation peak of the signal low-passed near 1 kHz."""

import math
from bisect import bisect
from statistics import fmean

import numpy as np

from voxgate_models.arrays import RATE, Floats, Samples
from voxgate_models.features.spectrum import framed

LOWEST_HZ, HIGHEST_HZ = 65.0, 520.0
HOP = 512
WINDOW = 768  # three periods of the lowest voice
MIN_PERIODICITY = 0.6  # of a voiced frame; 1 is a perfect repeat
OCTAVE_COST = 0.06  # a signal that repeats every period also repeats every two: favour the shorter
MIN_VOICED_FRAMES = 4

_DECIMATION = 4
_TAPER = np.hanning(WINDOW // _DECIMATION + 2)[1:-1]
_CANDIDATES_HZ = np.geomspace(LOWEST_HZ, HIGHEST_HZ, 160, dtype=np.float32)
_HZ = np.arange(75, 1100, 12.5)  # the transform is taken at these alone, which is the low-pass filter
_PHASES = 2 * np.pi * np.arange(len(_TAPER))[:, None] * _HZ * _DECIMATION / RATE
_WAVES = _TAPER[:, None] * np.hstack([np.cos(_PHASES), np.sin(_PHASES)])
_TRANSFORM = (_WAVES - _WAVES.mean(axis=0)).astype(np.float32)  # deaf to a window's mean
_LAGS = RATE / _DECIMATION / _CANDIDATES_HZ
_TAPER_OVERLAP = np.interp(_LAGS, np.arange(len(_TAPER)), np.correlate(_TAPER, _TAPER, "full")[len(_TAPER) - 1 :])
_CORRELATE = (np.cos(2 * np.pi * _HZ[:, None] / _CANDIDATES_HZ) * (_TAPER @ _TAPER) / _TAPER_OVERLAP).astype(np.float32)
_COST = OCTAVE_COST * np.log2(HIGHEST_HZ / _CANDIDATES_HZ)


def pitch_track_hz(samples: Samples) -> Floats:
    """The pitch of each frame, or zero if it is not periodic enough to have one: (T,), a frame every HOP samples."""
    whole = len(samples) // _DECIMATION * _DECIMATION
    slow = samples[:whole].reshape(-1, _DECIMATION) @ np.ones(_DECIMATION, np.float32)
    parts = np.square(np.ascontiguousarray(framed(slow, len(_TAPER), HOP // _DECIMATION)) @ _TRANSFORM)
    power = parts[:, : len(_HZ)] + parts[:, len(_HZ) :]
    periodicity = (power / (power.sum(axis=1, keepdims=True) + np.float32(1e-20))) @ _CORRELATE
    best = (periodicity - _COST).argmax(axis=1)
    track_hz: Floats = _CANDIDATES_HZ[best] * (periodicity[np.arange(len(best)), best] > MIN_PERIODICITY)
    return track_hz


def mean_pitch_hz(pitches_hz: Floats) -> float | None:
    """The average of voiced frames' pitches without octave errors, or None for a whisper."""
    if len(pitches_hz) < MIN_VOICED_FRAMES:
        return None
    octaves = sorted(np.log2(pitches_hz).tolist())
    middle = octaves[len(octaves) // 2]
    return math.exp2(fmean(octaves[bisect(octaves, middle - 0.6) : bisect(octaves, middle + 0.6)]))
