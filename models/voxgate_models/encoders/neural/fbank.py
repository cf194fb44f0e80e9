"""Kaldi's log mel filter bank, with the options that sherpa-onnx gives speaker models."""

import numpy as np

from voxgate_models.arrays import Frames, Samples
from voxgate_models.features.spectrum import band_power, framed, mel_filter_bank

BANDS = 80
FRAME_SAMPLES = 400
HOP_SAMPLES = 160
PRE_EMPHASIS = 0.97

_FILTERS = mel_filter_bank(BANDS, 20, 7600)
_POVEY_WINDOW = (np.hanning(FRAME_SAMPLES) ** 0.85).astype(np.float32)


def fbank(samples: Samples) -> Frames:
    """Log mel energies of one frame every 10 ms, mirroring the audio at its ends: (T, BANDS)."""
    count = (len(samples) + HOP_SAMPLES // 2) // HOP_SAMPLES
    mirrored = np.pad(samples, ((FRAME_SAMPLES - HOP_SAMPLES) // 2, FRAME_SAMPLES), "symmetric")
    offsets = framed(mirrored, FRAME_SAMPLES, HOP_SAMPLES)[:count].mean(axis=1, keepdims=True)
    # Kaldi emphasises each frame after removing its mean. This is the same, as the window is zero at the first sample.
    mirrored[1:] -= PRE_EMPHASIS * mirrored[:-1]
    frames = framed(mirrored, FRAME_SAMPLES, HOP_SAMPLES)[:count] - (1 - PRE_EMPHASIS) * offsets
    log_energies: Frames = np.log(np.maximum(band_power(frames, _POVEY_WINDOW, _FILTERS), np.finfo(np.float32).eps))
    return log_energies
