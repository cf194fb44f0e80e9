"""The training corpus with augmentation: each speaker at several speeds, in rooms, in noise and through filters."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from voxgate_models.arrays import RATE, Floats, Frames, Indices, Samples
from voxgate_models.encoders.built_in.network import network_input
from voxgate_models.features.augmentation import in_room, room_response
from voxgate_models.features.mel import HOP, MEL_COUNT, mean_level, mel_power
from voxgate_models.features.voice_activity import VoiceActivity
from voxgate_models.training.encoder import noises

SPEEDS = (25, 23, 27, 21, 29, 19, 31)  # in 25ths; a speaker played faster or slower counts as another voice
ROOMS = 2  # reverberant copies of every clip, beside the dry one
ROOM_SAMPLES = 4 * RATE  # a reverberant copy moves to another room this often
MIN_FRAMES = 64
TEMPO = 0.22  # a crop is spoken up to this much faster or slower, as a log, so that pace does not mark a voice
SNR_DB = (2, 32)
DYNAMICS, EFFORT = 0.12, 0.15  # how much a frame's level, and its spectral tilt, are made to follow its loudness
NARROW_SHARE = 0.2
NOISE_FRAMES = 30_000
TALKERS, TALKER_SAMPLES = 400, 6 * RATE
_HEADROOM = 100.0  # brings amplitudes to the middle of float16's range


@dataclass(frozen=True)
class Augmentation:
    """The share of crops that get a room, the share that get noise, and the spread of their microphone filters."""

    room: float
    noise: float
    colour_db: float


@dataclass(frozen=True)
class TrainingSet:
    amplitude: NDArray[np.float16]
    """Mel amplitudes of all voices' speech frames, end to end; copy 0 is dry: (1 + ROOMS, frames, MEL_COUNT)."""
    starts: Indices
    lengths: Indices
    """Where each voice lies among the frames: (voices,). Voice v is speaker v // len(SPEEDS)."""
    noise: Frames
    """Hiss, hum, music, babble and recorded noises, end to end."""
    talkers: Floats
    """A few seconds of some speakers as samples, to mix into crowds: (n, TALKER_SAMPLES)."""

    @classmethod
    def of(cls, speakers: Iterable[Samples], recorded_noises: Sequence[Samples], rng: np.random.Generator) -> Self:
        """speakers: all of each one's audio, joined. Those with under a second of speech are left out."""
        voices: list[NDArray[np.float16]] = []
        talkers: list[Samples] = []
        for samples in speakers:
            if VoiceActivity.of(mel_power(samples)).speech.sum() >= MIN_FRAMES:
                voices += [_copies(signal.resample_poly(samples, SPEEDS[0], speed), rng) for speed in SPEEDS]
                talkers.append(np.resize(samples, TALKER_SAMPLES) / samples.std())
        if len(voices) < 2 * len(SPEEDS):
            raise ValueError("Training needs at least two speakers with a second of speech each.")
        lengths = np.array([voice.shape[1] for voice in voices])
        talk = _power(np.concatenate([voice[1] for voice in voices[:: len(SPEEDS)]]))
        noise = [noises.hiss(4 * NOISE_FRAMES, rng), noises.hums(NOISE_FRAMES // 500, rng)]
        noise += [noises.music(NOISE_FRAMES // 250, rng)]
        noise += [noises.babble(talk, NOISE_FRAMES, talkers, rng) for talkers in (3, 5, 8, 14)]
        noise += [power[: NOISE_FRAMES // 4] for power in noises.recorded(recorded_noises)]
        fluent = np.argsort(-lengths[:: len(SPEEDS)], kind="stable")[:TALKERS]
        starts = np.cumsum(lengths) - lengths
        return cls(np.concatenate(voices, axis=1), starts, lengths, np.concatenate(noise), np.array(talkers)[fluent])

    def crops(self, voices: Indices, frames: int, augmentation: Augmentation, rng: np.random.Generator) -> Floats:
        """A random stretch of each voice as mel power, each degraded in its own way: (n, frames, MEL_COUNT)."""
        return self.degraded(self.places(voices, frames, rng), augmentation, rng)

    def places(self, voices: Indices, frames: int, rng: np.random.Generator) -> Indices:
        """A random stretch of each voice at a random pace, which is repeated if it is too short: (n, frames)."""
        lengths = self.lengths[voices, None]
        steps = (np.arange(frames) * np.exp(rng.uniform(-TEMPO, TEMPO, lengths.shape))).astype(np.intp)
        first = rng.integers(np.maximum(lengths - steps[:, -1:], 1))
        places: Indices = self.starts[voices, None] + (first + steps) % lengths
        return places

    def clean(self, places: Indices) -> Floats:
        return _power(self.amplitude[0, places])

    def degraded(self, places: Indices, augmentation: Augmentation, rng: np.random.Generator) -> Floats:
        count, frames = places.shape
        power = self.clean(places)
        indoors = np.flatnonzero(rng.random(count) < augmentation.room)
        echo = _power(self.amplitude[rng.integers(1, 1 + ROOMS, (len(indoors), 1)), places[indoors]])
        # Half of the rooms are heard in full, and the rest faintly, as from close to the microphone.
        share = np.minimum(10 ** rng.uniform(-2, 2, (len(indoors), 1, 1)), 1).astype(np.float32)
        power[indoors] = (1 - share) * power[indoors] + share * echo
        noisy = np.flatnonzero(rng.random(count) < augmentation.noise)
        noise = self.noise_crops(len(noisy), frames, rng)
        gain = mean_level(power[noisy]) / mean_level(noise) * 10 ** (-rng.uniform(*SNR_DB, (len(noisy), 1, 1)) / 10)
        power[noisy] += noise * gain.astype(np.float32)
        power *= noises.colours(count, augmentation.colour_db, rng) ** (rng.random((count, 1, 1), np.float32) ** 2)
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
        heard = _reverberated(mixed, rng) if rng.random() < 0.25 else mixed
        coloured: Frames = mel_power(heard) * noises.colours(1, 2.0, rng)[0]
        return coloured


def in_mixed_bands(crops: Floats, rng: np.random.Generator) -> Floats:
    """Crops of log mels as the network reads them, some of them in the telephone band: (n, T, MEL_COUNT)."""
    inputs, narrow = network_input(crops, "wide"), rng.random(len(crops)) < NARROW_SHARE
    inputs[narrow] = network_input(crops[narrow], "narrow")
    return inputs


def _copies(samples: Samples, rng: np.random.Generator) -> NDArray[np.float16]:
    dry = mel_power(samples)
    speech = VoiceActivity.of(dry).speech
    power = np.stack([dry, *(mel_power(_reverberated(samples, rng)) for _ in range(ROOMS))])[:, speech]
    amplitude: NDArray[np.float16] = (_HEADROOM * np.sqrt(power / mean_level(power))).astype(np.float16)
    return amplitude


def _reverberated(samples: Samples, rng: np.random.Generator) -> Samples:
    """The clip heard in a succession of rooms."""
    pieces = np.array_split(samples, max(len(samples) // ROOM_SAMPLES, 1))
    return np.concatenate(
        [in_room(piece, room_response(rng, rng.uniform(0.15, 1.3), rng.uniform(-16, 6))) for piece in pieces]
    )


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
