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
