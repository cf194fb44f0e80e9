"""Simulated rooms, noise and telephone lines, for enrolment, calibration and training."""

import numpy as np
from scipy import fft

from voxgate_models.arrays import RATE, Floats, Samples

RESPONSE_SAMPLES = 3 * RATE // 4
TELEPHONE_HIGH_HZ, TELEPHONE_NYQUIST_HZ = 3400, 4000
RINGING_SAMPLES = 400  # room left for a filter's tail, so that it does not wrap round to the start


def room_response(rng: np.random.Generator, decay_seconds: float, direct_db: float) -> Samples:
    """Direct sound, then reflections that grow denser and die away, sooner at high frequencies.

    decay_seconds is the reverberation time (RT60), and direct_db the direct-to-reverberant ratio.
    """
    seconds = np.arange(RESPONSE_SAMPLES, dtype=np.float32) / RATE
    tail = rng.standard_normal(len(seconds), dtype=np.float32)
    tail *= (rng.random(len(seconds)) < 0.02 + (seconds / 0.06) ** 2) * (seconds > rng.uniform(0.001, 0.015))
    tail *= np.maximum(1, 0.06 / (seconds + 0.02))
    low = fft.irfft(fft.rfft(tail) / (1 + (_bins_hz(len(tail)) / rng.uniform(800, 4000)) ** 2))
    decay = -6.9 * seconds / decay_seconds
    tail = low * np.exp(decay) + (tail - low) * np.exp(decay * rng.uniform(1, 2))
    response: Samples = (tail / np.linalg.norm(tail)).astype(np.float32)
    response[0] = 10 ** (direct_db / 20)
    return response / np.linalg.norm(response)


def in_room(samples: Samples, response: Samples) -> Samples:
    """The audio with reverberation, at the same length and about the same level."""
    size = fft.next_fast_len(len(samples) + len(response), real=True)
    wet: Samples = fft.irfft(fft.rfft(samples, size) * fft.rfft(response, size), size)[: len(samples)]
    return wet


def coloured_noise(length: int, rng: np.random.Generator) -> Samples:
    """Steady noise whose spectrum falls off above a random corner, as that of traffic, fans and crowds does."""
    size = fft.next_fast_len(length, real=True)
    gains = (1 + _bins_hz(size) / rng.uniform(100, 1000)) ** -rng.uniform(0.6, 1.6)
    noise: Samples = fft.irfft(fft.rfft(rng.standard_normal(size, np.float32)) * gains, size)[:length]
    return noise


def hum(length: int, rng: np.random.Generator) -> Samples:
    """The buzz of mains wiring, a transformer or a motor: steady harmonics of one low frequency."""
    base_hz = rng.choice([50, 60, 100, 120, rng.uniform(40, 250)])
    orders = np.arange(1, min(int(rng.integers(4, 60)), int(7000 / base_hz)))
    amplitudes = rng.uniform(0.3, 1, len(orders)) / orders ** rng.uniform(0.3, 1.5)
    cycle = np.sin(2 * np.pi * (np.arange(4096)[:, None] / 4096 * orders + rng.random(len(orders)))) @ amplitudes
    buzz: Samples = cycle[(np.arange(length) * (4096 * base_hz / RATE)).astype(np.intp) % 4096].astype(np.float32)
    return buzz


def in_noise(samples: Samples, noise: Samples, snr_db: float) -> Samples:
    """The audio with a noise of the same length added, so many dB below it."""
    mixed: Samples = samples + noise * np.float32(samples.std() / (noise.std() + 1e-12) * 10 ** (-snr_db / 20))
    return mixed


def on_telephone(samples: Samples, low_hz: float = 300.0, order: int = 4) -> Samples:
    """The audio through a line that cuts the bass with a Butterworth filter, and has nothing above 4 kHz."""
    size = fft.next_fast_len(len(samples) + RINGING_SAMPLES, real=True)
    hz = _bins_hz(size)[: size * TELEPHONE_NYQUIST_HZ // RATE]
    bass = (hz / np.float32(low_hz)) ** order
    treble = np.minimum((TELEPHONE_NYQUIST_HZ - hz) / (TELEPHONE_NYQUIST_HZ - TELEPHONE_HIGH_HZ), 1)
    gains = np.sin(np.pi / 2 * treble) ** 2 * bass / np.sqrt(1 + bass**2)
    limited: Samples = fft.irfft(fft.rfft(samples, size)[: len(hz)] * gains, size)[: len(samples)]
    return limited


def _bins_hz(size: int) -> Floats:
    return np.arange(size // 2 + 1, dtype=np.float32) * np.float32(RATE / size)
