"""Simulated rooms."""

import numpy as np
from scipy import fft, signal

from voxgate_models.arrays import RATE, Samples

PIECE = 4 * RATE  # a clip moves to another room this often


def room_response(rng: np.random.Generator) -> Samples:
    """Direct sound, then noise that grows denser and dies away, sooner at high frequencies."""
    decay_seconds = rng.uniform(0.15, 1.3)
    seconds = np.arange(int(0.75 * RATE), dtype=np.float32) / RATE
    tail = rng.standard_normal(len(seconds), dtype=np.float32)
    tail *= (rng.random(len(seconds)) < 0.02 + (seconds / 0.06) ** 2) * (seconds > rng.uniform(0.001, 0.015))
    tail *= np.maximum(1, 0.06 / (seconds + 0.02))
    low = signal.lfilter(*signal.butter(1, rng.uniform(800, 4000), fs=RATE), tail)
    decay = -6.9 * seconds / decay_seconds
    tail = low * np.exp(decay) + (tail - low) * np.exp(decay * rng.uniform(1, 2))
    response: Samples = (tail / np.linalg.norm(tail)).astype(np.float32)
    response[0] = 10 ** (rng.uniform(-14, 8) / 20)
    return response / np.linalg.norm(response)


def reverberated(samples: Samples, rng: np.random.Generator) -> Samples:
    """The clip heard in a succession of rooms, at the same length and about the same level."""
    wet = np.zeros(len(samples) + RATE, np.float32)
    for start in range(0, len(samples), PIECE):
        piece = samples[start : start + PIECE]
        size = fft.next_fast_len(len(piece) + RATE, real=True)
        heard = fft.irfft(fft.rfft(piece, size) * fft.rfft(room_response(rng), size), size)[: len(piece) + RATE]
        wet[start : start + len(heard)] += heard
    return wet[: len(samples)]
