"""Speech as a microphone hears it across a room, or through noise."""

import numpy as np
from scipy.signal import fftconvolve

from voxgate_models.arrays import RATE


def room_response(rng, rt60_seconds, direct_db) -> np.ndarray:
    """A direct sound `direct_db` above its echo, which is noise that decays by 60 dB in `rt60_seconds`."""
    seconds = np.arange(int(rt60_seconds * RATE)) / RATE
    response = rng.normal(size=len(seconds)) * 10 ** (-3 * seconds / rt60_seconds) * (seconds > 0.004)
    response /= np.linalg.norm(response)
    response[0] = 10 ** (direct_db / 20)
    return response


def in_room(samples, response) -> np.ndarray:
    """At the same length and level."""
    wet = fftconvolve(samples, response)[: len(samples)]
    return np.float32(wet * np.std(samples) / wet.std())


def in_noise(samples, noise, snr_db) -> np.ndarray:
    noise = np.resize(noise, len(samples))
    return np.float32(samples + noise * np.std(samples) / noise.std() * 10 ** (-snr_db / 20))
