"""Short-time spectra, mel bands and cepstra."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy import fft

from voxgate_models.arrays import RATE, Floats, Frames, Samples

FFT_SIZE = 512
BIN_HZ = np.fft.rfftfreq(FFT_SIZE, 1 / RATE)
BLOCK_FRAMES = 512  # frames transformed at once: keeps the work in cache however long the clip


def framed(samples: Samples, window: int, hop: int) -> Frames:
    """A view of overlapping windows: (T, window). Audio shorter than one window gives no frames."""
    count, (step,) = max((len(samples) - window) // hop + 1, 0), samples.strides
    return as_strided(samples, (count, window), (hop * step, step), writeable=False)


def band_power(samples: Samples, taper: Floats, hop: int, filters: Floats) -> Frames:
    """Power in each band of each tapered window.

    taper: (W,), at most FFT_SIZE long; filters: (bins, B); returns (T, B).
    """
    windows = framed(samples, len(taper), hop)
    power = np.empty((len(windows), filters.shape[1]), np.float32)
    for start in range(0, len(windows), BLOCK_FRAMES):
        block = slice(start, start + BLOCK_FRAMES)
        magnitude = np.abs(fft.rfft(windows[block] * taper, FFT_SIZE, overwrite_x=True))
        np.matmul(np.square(magnitude, out=magnitude), filters, out=power[block])
    return power


def mel_edges_hz(bands: int, low_hz: float, high_hz: float, corner_hz: float = 700.0) -> Floats:
    """The bands' centres with one edge at either end: (bands + 2,). The scale is linear below `corner_hz`."""
    return (np.geomspace(corner_hz + low_hz, corner_hz + high_hz, bands + 2) - corner_hz).astype(np.float32)


def triangular_filters(edges_hz: Floats) -> Floats:
    """A triangle from each edge over the next to the one after: (bins, bands)."""
    low, centre, high, hz = edges_hz[:-2], edges_hz[1:-1], edges_hz[2:], BIN_HZ[:, None]
    rising, falling = (hz - low) / (centre - low), (high - hz) / (high - centre)
    filters: Floats = np.maximum(np.minimum(rising, falling), 0).astype(np.float32)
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
