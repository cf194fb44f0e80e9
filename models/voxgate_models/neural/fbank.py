"""Kaldi's log mel filter bank, with the options that sherpa-onnx gives speaker models."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from voxgate_models.arrays import RATE, Frames, Samples

BANDS = 80
FRAME_SAMPLES = 400
HOP_SAMPLES = 160
FFT_SAMPLES = 512
PRE_EMPHASIS = 0.97
LOW_HZ, HIGH_HZ = 20, 7600


def _mel(hz: ArrayLike) -> NDArray[np.float64]:
    return 1127 * np.log1p(np.asarray(hz, np.float64) / 700)


_CORNERS, _SPACING = np.linspace(_mel(LOW_HZ), _mel(HIGH_HZ), BANDS + 2, retstep=True)
_BINS = _mel(fft.rfftfreq(FFT_SAMPLES, 1 / RATE))
_TRIANGLES = np.maximum(0, 1 - np.abs(_BINS[:, None] - _CORNERS[1:-1]) / _SPACING).astype(np.float32)
_POVEY_WINDOW = (np.hanning(FRAME_SAMPLES) ** 0.85).astype(np.float32)


def fbank(samples: Samples) -> Frames:
    """Log mel energies of one frame every 10 ms, mirroring the audio at its ends: (T, BANDS)."""
    count = (len(samples) + HOP_SAMPLES // 2) // HOP_SAMPLES
    mirrored = np.pad(samples, ((FRAME_SAMPLES - HOP_SAMPLES) // 2, FRAME_SAMPLES), "symmetric")
    frames = sliding_window_view(mirrored, FRAME_SAMPLES)[::HOP_SAMPLES][:count]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames[:, 1:] -= PRE_EMPHASIS * frames[:, :-1]  # the window is zero at the first sample
    spectrum = fft.rfft(frames * _POVEY_WINDOW, FFT_SAMPLES)
    energies = (spectrum.real**2 + spectrum.imag**2) @ _TRIANGLES
    log_energies: Frames = np.log(np.maximum(energies, np.finfo(np.float32).eps))
    return log_energies
