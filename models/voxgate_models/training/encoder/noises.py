"""Sounds that are not one person speaking, as mel power."""

from collections.abc import Sequence

import numpy as np
from scipy import signal

from voxgate_models.arrays import RATE, Floats, Frames, Samples
from voxgate_models.features.augmentation import hum
from voxgate_models.features.mel import HOP, MEL_COUNT, mean_level, mel_power


def colours(count: int, spread_db: float, rng: np.random.Generator, ripples: int = 16) -> Floats:
    """Smooth random frequency responses, as power gains: (count, 1, MEL_COUNT)."""
    orders = np.arange(1, ripples + 1)
    shapes = np.cos(np.pi * orders[:, None] * np.linspace(0, 1, MEL_COUNT)) / orders[:, None] ** 0.7
    gains: Floats = (10 ** (spread_db / 10 * rng.standard_normal((count, 1, ripples)) @ shapes)).astype(np.float32)
    return gains


def hiss(frames: int, rng: np.random.Generator) -> Frames:
    """Noise with about equal power in every band, steady for some stretches and gusty or clattering for others."""
    power = mel_power(rng.standard_normal((frames + 1) * HOP, dtype=np.float32))
    power /= power.mean(axis=0)
    knots = np.cumsum(rng.integers(2, 40, frames // 8))
    unrest = np.repeat(rng.choice([0, 0, 0.4, 1.0], len(knots)), 20)[: len(knots)]
    for weight in (1.0, np.linspace(-1, 1, MEL_COUNT)):
        swell = np.interp(np.arange(frames), knots, unrest * rng.standard_normal(len(knots)))
        power *= np.exp(swell[:, None] * weight).astype(np.float32)
    return power


def hums(count: int, rng: np.random.Generator) -> Frames:
    """So many different hums, of eight seconds each."""
    powers = [mel_power(hum(8 * RATE, rng)) for _ in range(count)]
    return np.concatenate([power / mean_level(power) for power in powers])


def recorded(noises: Sequence[Samples]) -> list[Frames]:
    """Each recording at half, normal and one and a half times its speed."""
    powers = [mel_power(signal.resample_poly(noise, 2, speed)) for noise in noises for speed in (1, 2, 3)]
    return [power / mean_level(power) + np.float32(1e-4) for power in powers]


def babble(speech: Frames, frames: int, talkers: int, rng: np.random.Generator) -> Frames:
    """Several stretches of `speech`, which is at one level throughout, heard at once."""
    starts = rng.integers(len(speech), size=talkers)
    mixed: Frames = speech.take(starts[:, None] + np.arange(frames), axis=0, mode="wrap").sum(axis=0)
    return mixed


def music(pieces: int, rng: np.random.Generator) -> Frames:
    """Four-second pieces for one to four instruments: beeps, sirens, melodies and chords."""
    tunes = [sum(_part(rng) for _ in range(rng.integers(1, 5))) for _ in range(pieces)]
    return mel_power(np.concatenate([tune / (np.std(tune) + 1e-9) for tune in tunes]))


def _part(rng: np.random.Generator) -> Samples:
    seconds = np.arange(4 * RATE) / RATE
    beat, into = np.divmod(seconds, rng.uniform(0.12, 0.9))
    notes = rng.integers(-7, 8, 40)[beat.astype(int)] * rng.choice([0, 1, 1, 1])
    wobble = rng.choice([0, 0, 0.3, 5]) * np.sin(2 * np.pi * rng.uniform(0.3, 6) * seconds)
    base_hz = 80 * 2 ** rng.uniform(0, 4)
    phase = np.cumsum(base_hz * 2 ** ((notes + wobble) / 12)) / RATE
    orders = np.arange(1, min(rng.choice([1, 4, 12, 40]), int(5000 / base_hz)) + 1)
    timbre = rng.random(len(orders)) / orders ** rng.uniform(0.3, 2)
    cycle = np.sin(2 * np.pi * np.arange(4096)[:, None] / 4096 * orders) @ timbre
    envelope = np.minimum(into / 0.01, 1) * np.exp(-into * rng.uniform(0, 12)) * (into < rng.uniform(0.1, 1.2))
    part: Samples = (cycle[(phase * 4096).astype(int) % 4096] * envelope).astype(np.float32)
    return part
