"""What enrolment keeps of a clip besides its audio: the embeddings of its windows, in several conditions.

People enrol in quiet, and are then heard in noise, across a room or by telephone. So each window is also encoded as
it would sound there.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from voxgate_models.arrays import Floats
from voxgate_models.encoders.encoder import Encoder
from voxgate_models.features.augmentation import coloured_noise, in_noise, in_room, on_telephone, room_response
from voxgate_models.features.pitch import mean_pitch_hz
from voxgate_models.features.repetition import fresh_share
from voxgate_models.features.windows import Window
from voxgate_models.packing import Packed
from voxgate_models.speakers.quality import Quality
from voxgate_models.speakers.utterance import Utterance

# Each simulation draws from these ranges. Harsher ones help in bad places and cost a little in good ones.
SNR_DB = (5.0, 15.0)
DECAY_SECONDS = (0.4, 1.1)
DIRECT_DB = (-12.0, -2.0)


@dataclass(frozen=True)
class ClipSummary(Packed):
    embeddings: Floats
    """Each window as recorded, in noise, in a room and by telephone: (W, 4, D)."""
    quality: Quality
    pitches_hz: Floats

    @classmethod
    def of(cls, utterance: Utterance, encoder: Encoder) -> Self:
        speech = utterance.speech
        rng = np.random.default_rng(len(speech.samples))  # so that a rebuild from the audio gives the same models
        embeddings = [
            [recorded, *(encoder.encode(each).embedding for each in _simulated_conditions(window, rng))]
            for window, recorded in zip(utterance.windows, utterance.embeddings, strict=True)
        ]
        fresh_seconds = speech.seconds * fresh_share(speech)
        return cls(np.array(embeddings), replace(utterance.quality, speech_seconds=fresh_seconds), speech.pitches_hz)

    @classmethod
    def joined(cls, clips: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([clip.embeddings for clip in clips]),
            Quality.joined([clip.quality for clip in clips]),
            np.concatenate([clip.pitches_hz for clip in clips]),
        )

    @property
    def speech_seconds(self) -> float:
        return self.quality.speech_seconds

    @property
    def pitch_hz(self) -> float | None:
        return mean_pitch_hz(self.pitches_hz)


def _simulated_conditions(window: Window, rng: np.random.Generator) -> list[Window]:
    samples = window.samples
    noisy = in_noise(samples, coloured_noise(len(samples), rng), rng.uniform(*SNR_DB))
    reverberant = in_room(samples, room_response(rng, rng.uniform(*DECAY_SECONDS), rng.uniform(*DIRECT_DB)))
    return [
        Window.of(noisy, window.band),
        Window.of(reverberant, window.band),
        Window.of(on_telephone(samples), "narrow"),
    ]
