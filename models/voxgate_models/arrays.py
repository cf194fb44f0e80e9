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


def mean_over_time(frames: Frames) -> Floats:
    """(..., T, D) to (..., D), as a matrix product, which is several times as quick as `mean` on a short clip."""
    count = frames.shape[-2]
    return np.full(count, 1 / count, np.float32) @ frames
