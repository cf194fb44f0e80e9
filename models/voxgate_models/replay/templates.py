"""Predict the original's fingerprint from a probe, once for each speed at which it might have been played.

A template holds soft bits: the sign is the predicted bit, and the size is how far to trust it.
"""

import numpy as np

from voxgate_models.arrays import Floats
from voxgate_models.replay.ripple import BAND, BINS, BITS, LAG, ripple_projection

SPEED_STEP = 0.0135  # finer steps fit a copy better, and cost time in proportion
SPEEDS = np.exp(SPEED_STEP * np.arange(-8, 8))  # 0.90 to 1.10

ECHO_FRAMES = 4  # a room's echo is estimated from the spectrum this many frames earlier
ECHO_SHARE = 0.7  # how much of that spectrum is subtracted: more helps in a room, and removes held vowels too
SPECTRAL_FLOOR = 0.2  # the share of a bin that subtraction always leaves
WHITENING = 0.7  # 1 divides out the whole average spectrum (a room's colour, a hum), but lifts bins of mere noise
COMPRESSION = 0.75  # the exponent of the magnitudes: higher trusts the peaks, which noise spares, over the rest
EMPHASIS = 1  # the weight of fine ripple, which tells two takes apart best but suffers most from a speed error
ONSET_RISE = (0.5, 1.3)  # bounds on a frame's rise in level: wider ones let a few frames outweigh all the others
ONSET_POWER = 3  # a frame's weight is its rise to this power, since echo spares onsets and buries decays
LOUD_SHARE = 0.3  # the loudest frames count in full; a larger share gives more say to a background that recurs

_TINY = np.float32(1e-12)


def _in_pairs(spectra: Floats) -> Floats:
    """Sum neighbouring bins, which halves the work and keeps the ripple: (..., BINS) to (..., BINS // 2)."""
    return spectra[..., 0 : BINS - 1 : 2] + spectra[..., 1:BINS:2]


_PROJECTIONS = np.hstack([_in_pairs(ripple_projection(speed, EMPHASIS).T).T for speed in SPEEDS])


def templates_of(magnitudes: Floats) -> Floats:
    """magnitudes: (T, BINS), with T > LAG; returns (frames of the original, speeds, BITS), padded with zeros."""
    spectra = _without_echo(_whitened(_in_pairs(magnitudes)))
    compressed = spectra**COMPRESSION
    change = ((compressed[LAG:] - compressed[:-LAG]) @ _PROJECTIONS).reshape(-1, len(SPEEDS), BITS)
    lengths = np.sqrt(np.einsum("tsb,tsb->ts", change, change)) + _TINY
    weights = _onset_weights(spectra) * _loudness_weights(magnitudes)
    change *= (weights[:, None] / lengths)[:, :, None]
    return _at_original_speed(change)


def _whitened(spectra: Floats) -> Floats:
    return np.asarray(spectra / (spectra.mean(axis=0) + _TINY) ** WHITENING)


def _without_echo(spectra: Floats) -> Floats:
    """Spectral subtraction of late reverberation."""
    dry = spectra.copy()
    dry[ECHO_FRAMES:] -= ECHO_SHARE * spectra[:-ECHO_FRAMES]
    return np.asarray(np.maximum(dry, SPECTRAL_FLOOR * spectra))


def _onset_weights(spectra: Floats) -> Floats:
    levels = np.sqrt(spectra).sum(axis=1) + _TINY
    return np.asarray(np.clip(levels[LAG:] / levels[:-LAG], *ONSET_RISE) ** ONSET_POWER)


def _loudness_weights(magnitudes: Floats) -> Floats:
    """Pauses count for little: they hold noise, which hides a copy and which two fresh recordings might share."""
    levels = np.sqrt(np.einsum("tf,tf->t", magnitudes[:, BAND], magnitudes[:, BAND]))
    levels = np.maximum(levels[LAG:], levels[:-LAG])
    loud = np.sort(levels)[int((1 - LOUD_SHARE) * len(levels))]
    return np.asarray(np.minimum(levels / (loud + _TINY), 1))


def _at_original_speed(change: Floats) -> Floats:
    """Stretch each speed's frames in time, taking the nearest frame. change: (T, speeds, BITS)."""
    nearest = np.rint(np.arange(int(len(change) * SPEEDS[-1]))[:, None] / SPEEDS).astype(np.intp)
    stretched = change.reshape(-1, BITS).take(nearest * len(SPEEDS) + np.arange(len(SPEEDS)), axis=0, mode="clip")
    stretched[nearest >= len(change)] = 0
    return np.asarray(stretched)
