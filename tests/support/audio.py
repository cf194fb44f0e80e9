"""Audio files for tests, made from samples."""

import io
import wave

import numpy as np


def pcm16(samples) -> np.ndarray:
    return np.clip(np.rint(np.asarray(samples) * 32768), -32768, 32767).astype("<i2")


def wav(samples, rate=16000) -> bytes:
    """A 16-bit WAV of samples that are already at `rate`: (N,) or (N, channels)."""
    pcm = pcm16(samples)
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1 if pcm.ndim == 1 else pcm.shape[1], 2, rate, 0, "NONE", ""))
        writer.writeframes(pcm.tobytes())
    return file.getvalue()
