"""Simulated places. Everyone who is recorded in one place shares its noise, its room or its handset."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy import signal

from voxgate_models.arrays import RATE, Samples
from voxgate_models.features.augmentation import coloured_noise, hum, in_noise, in_room, on_telephone, room_response

NOISE_SAMPLES = 30 * RATE
BABBLE_TALKERS = 12
MU_LAW = 255

Place = Callable[[Samples, np.random.Generator], Samples]
"""Gives a recording as it would have been made there."""


def quiet(rng: np.random.Generator, talk: Sequence[Samples]) -> Place:
    return lambda samples, _: samples


def noisy(rng: np.random.Generator, talk: Sequence[Samples]) -> Place:
    """Babble made of `talk` over a steady noise, about 10 dB below the speech."""
    talkers = (talk[index] for index in rng.integers(len(talk), size=BABBLE_TALKERS))
    babble = np.sum([np.resize(speech / speech.std(), NOISE_SAMPLES) for speech in talkers], axis=0)
    return _beside(in_noise(babble, coloured_noise(NOISE_SAMPLES, rng), rng.uniform(-6, 6)), rng.uniform(8, 14))


def humming(rng: np.random.Generator, talk: Sequence[Samples]) -> Place:
    return _beside(hum(NOISE_SAMPLES, rng), rng.uniform(10, 18))


def reverberant(rng: np.random.Generator, talk: Sequence[Samples]) -> Place:
    response = room_response(rng, rng.uniform(0.4, 1.0), rng.uniform(-10, 0))
    return lambda samples, _: in_room(samples, response)


def telephone(rng: np.random.Generator, talk: Sequence[Samples]) -> Place:
    """One model of handset, with its own resonances and overload, on a line with hiss and 8-bit mu-law samples."""
    knots_hz = np.array([0, 300, 600, 1000, 1500, 2000, 2600, 3300, 4000, RATE / 2])
    handset = signal.firwin2(129, knots_hz, 10 ** (rng.normal(0, 4, len(knots_hz)) / 20), fs=RATE).astype(np.float32)
    low_hz, overload, snr_db = rng.uniform(150, 350), rng.uniform(4, 10), rng.uniform(25, 40)

    def call(samples: Samples, rng: np.random.Generator) -> Samples:
        coloured = in_noise(in_room(samples, handset), rng.standard_normal(len(samples), np.float32), snr_db)
        line = on_telephone(coloured, low_hz)
        level = np.tanh(line / (overload * line.std() + 1e-9))
        steps = np.round(127 * np.log1p(MU_LAW * np.abs(level)) / np.log1p(MU_LAW))
        decoded = np.sign(level) * np.expm1(steps / 127 * np.log1p(MU_LAW)) / MU_LAW
        return on_telephone(decoded.astype(np.float32), low_hz=50)

    return call


def _beside(noise: Samples, snr_db: float) -> Place:
    def mixed(samples: Samples, rng: np.random.Generator) -> Samples:
        return in_noise(samples, noise.take(rng.integers(len(noise)) + np.arange(len(samples)), mode="wrap"), snr_db)

    return mixed


PLACES: Mapping[str, Callable[[np.random.Generator, Sequence[Samples]], Place]] = {
    "quiet": quiet,
    "noise": noisy,
    "hum": humming,
    "room": reverberant,
    "telephone": telephone,
}
