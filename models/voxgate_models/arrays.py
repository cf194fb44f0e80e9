"""Names for the arrays that the engine passes around, and the one sample rate it works at."""

import numpy as np
from numpy.typing import NDArray

RATE = 16_000

Floats = NDArray[np.float32]
Samples = Floats
"""Mono audio at `RATE`, full scale at ±1: (N,)."""
Frames = Floats
"""One feature vector a row: (T, D)."""
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

_LEAST_LOG = -40.0  # smaller exponentials would be denormal numbers, which are slow


def mean_over_time(frames: Frames) -> Floats:
    """(..., T, D) to (..., D), as a matrix product, which is several times as quick as `mean` on a short clip."""
    count = frames.shape[-2]
    return np.full(count, 1 / count, np.float32) @ frames


def unit(vectors: Floats) -> Floats:
    """Length normalisation along the last axis, after which dot products are cosines."""
    scaled: Floats = vectors / (np.sqrt(np.vecdot(vectors, vectors))[..., None] + np.float32(1e-20))
    return scaled


def log_sum_exp(logs: Floats, axis: int) -> Floats:
    """The log of the sum of exponentials along an axis, several times as quick as SciPy's. Overwrites `logs`."""
    peak = exp_from_peak(logs, axis)
    total: Floats = np.log(logs.sum(axis=axis)) + peak.squeeze(axis)
    return total


def exp_from_peak(logs: Floats, axis: int) -> Floats:
    """Replace `logs` by their exponentials relative to their maximum along an axis, and return that maximum."""
    peak: Floats = logs.max(axis=axis, keepdims=True)
    logs -= peak
    np.exp(np.maximum(logs, _LEAST_LOG, out=logs), out=logs)
    return peak
