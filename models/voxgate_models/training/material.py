"""The training corpus, multiplied: each speaker at several speeds, in rooms, in noise and through other microphones."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from voxgate_models.arrays import RATE, Floats, Frames, Indices, Samples
from voxgate_models.frontend import HOP, MEL_COUNT, MELS, mel_power
from voxgate_models.speech import Activity
from voxgate_models.training import noises
from voxgate_models.training.rooms import reverberated

SPEEDS = (25, 23, 27, 21, 29, 19, 31)  # in 25ths; a speaker played faster or slower counts as another voice
ROOMS = 2  # reverberant copies of every clip, beside the dry one
MIN_FRAMES = 64
TEMPO = 0.22  # a crop is spoken up to this much faster or slower, as a log, so that pace does not mark a voice
SNR_DB = (3, 36)
DYNAMICS, EFFORT = 0.12, 0.15  # how much a frame's level, and its tilt, are made to follow its loudness
NOISE_FRAMES = 30_000
TALKERS, TALKER_SAMPLES = 400, 6 * RATE
_HEADROOM = 100.0  # brings amplitudes to the middle of float16's range


@dataclass(frozen=True)
class Harshness:
    """How often crops are degraded in each way."""

    room: float
    noise: float
    colour_db: float = 2.5


@dataclass(frozen=True)
class Material:
    amplitude: NDArray[np.float16]
    """Mel amplitudes of all voices' speech frames, end to end; copy 0 is dry: (1 + ROOMS, frames, MEL_COUNT)."""
    starts: Indices
    lengths: Indices
    """Where each voice lies among the frames: (voices,). Voice v is speaker v // len(SPEEDS)."""
    noise: Frames
    """Hiss, babble and music, end to end."""
    talkers: Floats
    """A few seconds of some speakers as samples, to mix into crowds: (n, TALKER_SAMPLES)."""

    @classmethod
    def of(cls, speakers: Iterable[Samples], rng: np.random.Generator) -> Self:
        """speakers: all of each one's audio, joined. Those with under a second of speech are left out."""
        voices: list[NDArray[np.float16]] = []
        talkers: list[Samples] = []
        for samples in speakers:
            if Activity.of(mel_power(samples)).speech.sum() >= MIN_FRAMES:
                voices += [_copies(signal.resample_poly(samples, SPEEDS[0], speed), rng) for speed in SPEEDS]
                talkers.append(np.resize(samples, TALKER_SAMPLES) / samples.std())
        if len(voices) < 2 * len(SPEEDS):
            raise ValueError("Training needs at least two speakers with a second of speech each.")
        lengths = np.array([voice.shape[1] for voice in voices])
        talk = _power(np.concatenate([voice[1] for voice in voices[:: len(SPEEDS)]]))
        noise = [noises.hiss(3 * NOISE_FRAMES, rng), noises.music(NOISE_FRAMES // 500, rng)]
        noise += [noises.babble(talk, NOISE_FRAMES // 2, talkers, rng) for talkers in (3, 5, 8, 14)]
        fluent = np.argsort(-lengths[:: len(SPEEDS)], kind="stable")[:TALKERS]
        starts = np.cumsum(lengths) - lengths
        return cls(np.concatenate(voices, axis=1), starts, lengths, np.concatenate(noise), np.array(talkers)[fluent])

    def crops(self, voices: Indices, frames: int, harshness: Harshness, rng: np.random.Generator) -> Floats:
        """A random stretch of each voice as mel power, each degraded in its own way: (n, frames, MEL_COUNT)."""
        return self.degraded(self.places(voices, frames, rng), harshness, rng)

    def places(self, voices: Indices, frames: int, rng: np.random.Generator) -> Indices:
        """A random stretch of each voice at a random pace, which is repeated if it is too short: (n, frames)."""
        lengths = self.lengths[voices, None]
        steps = (np.arange(frames) * np.exp(rng.uniform(-TEMPO, TEMPO, lengths.shape))).astype(np.intp)
        first = rng.integers(np.maximum(lengths - steps[:, -1:], 1))
        places: Indices = self.starts[voices, None] + (first + steps) % lengths
        return places

    def clean(self, places: Indices) -> Floats:
        return _power(self.amplitude[0, places])

    def degraded(self, places: Indices, harshness: Harshness, rng: np.random.Generator) -> Floats:
        count, frames = places.shape
        power = self.clean(places)
        indoors = np.flatnonzero(rng.random(count) < harshness.room)
        echo = _power(self.amplitude[rng.integers(1, 1 + ROOMS, (len(indoors), 1)), places[indoors]])
        # Half of the rooms are heard in full, and the rest faintly, as from close to the microphone.
        share = np.minimum(10 ** rng.uniform(-2, 2, (len(indoors), 1, 1)), 1).astype(np.float32)
        power[indoors] = (1 - share) * power[indoors] + share * echo
        noisy = np.flatnonzero(rng.random(count) < harshness.noise)
        noise = self.noise_crops(len(noisy), frames, rng)
        gain = _level(power[noisy]) / _level(noise) * 10 ** (-rng.uniform(*SNR_DB, (len(noisy), 1, 1)) / 10)
        power[noisy] += noise * gain.astype(np.float32)
        power *= noises.colours(count, harshness.colour_db, rng) ** (rng.random((count, 1, 1), np.float32) ** 2)
        return _with_other_dynamics(power, rng)

    def noise_crops(self, count: int, frames: int, rng: np.random.Generator) -> Floats:
        """Stretches of noise, each with its own colour: (count, frames, MEL_COUNT)."""
        noise = self.noise[rng.integers(len(self.noise) - frames, size=(count, 1)) + np.arange(frames)]
        coloured: Floats = noise * noises.colours(count, 5.0, rng)
        return coloured

    def crowd(self, frames: int, rng: np.random.Generator, lead_db: float = 0.0) -> Frames:
        """Several people at once, mixed as sound: voices interfere in ways that adding their power does not show.

        With `lead_db`, one of them is that much louder than all the others together.
        """
        rows = rng.integers(len(self.talkers), size=rng.choice([3, 4, 4, 5, 6, 8, 12]) + 4 * bool(lead_db))
        first, *others = (
            np.roll(self.talkers[row], rng.integers(TALKER_SAMPLES))[: (frames + 1) * HOP] for row in rows
        )
        mixed = np.sum(others, axis=0) + first * (len(others) ** 0.5 * 10 ** (lead_db / 20) if lead_db else 1)
        heard = reverberated(mixed, rng) if rng.random() < 0.25 else mixed
        coloured: Frames = mel_power(heard) * noises.colours(1, 2.0, rng)[0]
        return coloured


def _copies(samples: Samples, rng: np.random.Generator) -> NDArray[np.float16]:
    dry = mel_power(samples)
    speech = Activity.of(dry).speech
    power = np.stack([dry, *(mel_power(reverberated(samples, rng)) for _ in range(ROOMS))])[:, speech]
    amplitude: NDArray[np.float16] = (_HEADROOM * np.sqrt(power / _level(power))).astype(np.float16)
    return amplitude


def _with_other_dynamics(power: Floats, rng: np.random.Generator) -> Floats:
    """Loud frames made louder or softer, brighter or duller, as gain control, noise gates and vocal effort do."""
    loudness = power.mean(axis=2, keepdims=True)
    loudness = np.log(np.clip(loudness / loudness.mean(axis=1, keepdims=True), 1e-3, 10))
    level, tilt = rng.standard_normal((2, len(power), 1, 1), np.float32)
    power *= np.exp(loudness * (DYNAMICS * level + EFFORT * tilt * np.linspace(-1, 1, MEL_COUNT, dtype=np.float32)))
    return power


def _power(amplitude: NDArray[np.float16]) -> Floats:
    power = amplitude.astype(np.float32)
    return np.square(power, out=power)


def _level(power: Floats) -> Floats:
    level: Floats = power[..., MELS["narrow"]].mean(axis=(1, 2), keepdims=True) + np.float32(1e-12)
    return level
