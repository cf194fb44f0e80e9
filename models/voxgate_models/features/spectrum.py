"""Short-time spectra, mel filter banks and cepstra."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy import fft

from voxgate_models.arrays import RATE, Floats, Frames, Samples

FFT_SIZE = 512
BIN_HZ = np.fft.rfftfreq(FFT_SIZE, 1 / RATE)
BLOCK_FRAMES = 512  # frames transformed at once, which keeps the work in cache however long the clip


def framed(samples: Samples, window: int, hop: int) -> Frames:
    """A view of overlapping frames: (T, window). Audio shorter than one frame gives none."""
    count, (step,) = max((len(samples) - window) // hop + 1, 0), samples.strides
    return as_strided(samples, (count, window), (hop * step, step), writeable=False)


def band_power(frames: Frames, taper: Floats, filters: Floats) -> Frames:
    """Power in each band of each tapered frame.

    frames: (T, W); taper: (W,), at most FFT_SIZE long; filters: (bins, B); returns (T, B).
    """
    power = np.empty((len(frames), filters.shape[1]), np.float32)
    for start in range(0, len(frames), BLOCK_FRAMES):
        block = slice(start, start + BLOCK_FRAMES)
        magnitude = np.abs(fft.rfft(frames[block] * taper, FFT_SIZE, overwrite_x=True))
        np.matmul(np.square(magnitude, out=magnitude), filters, out=power[block])
    return power


def mel_filter_bank(bands: int, low_hz: float, high_hz: float, corner_hz: float = 700.0) -> Floats:
    """Triangular filters, evenly spaced on a mel scale that is linear below `corner_hz`: (bins, bands)."""
    edges, spacing = np.linspace(np.log1p(low_hz / corner_hz), np.log1p(high_hz / corner_hz), bands + 2, retstep=True)
    distances = np.abs(np.log1p(BIN_HZ / corner_hz)[:, None] - edges[1:-1]) / spacing
    filters: Floats = np.maximum(1 - distances, 0).astype(np.float32)
    return filters


def cepstra(log_bands: Frames, count: int) -> Frames:
    """Cepstral coefficients 1 to `count`; coefficient 0, the loudness, is left out. (..., B) to (..., count)."""
    return log_bands @ _cosines(log_bands.shape[-1], count)


@cache
def _cosines(bands: int, count: int) -> Floats:
    return np.ascontiguousarray(fft.dct(np.eye(bands, dtype=np.float32), norm="ortho")[:, 1 : count + 1])


def deltas(frames: Frames) -> Frames:
    """Half the difference between each frame's neighbours; zero at the ends. (..., T, D) to the same."""
    slope = np.zeros_like(frames)
    slope[..., 1:-1, :] = 0.5 * (frames[..., 2:, :] - frames[..., :-2, :])
    return slope
