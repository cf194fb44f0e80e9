"""A window: a few seconds of speech, which is what an encoder reads."""

from dataclasses import dataclass
from typing import Self

from voxgate_models.arrays import Frames, Samples
from voxgate_models.features.mel import Band, mel_power
from voxgate_models.features.voice_activity import VoiceActivity

LEAST_FRAMES = 16  # a quarter of a second; a shorter sound is a click or a knock


@dataclass(frozen=True)
class Window:
    samples: Samples
    """Speech, with the short pauses within it."""
    speech_power: Frames
    """Mel power of the speech frames alone: (T, MEL_COUNT)."""
    band: Band

    @classmethod
    def of(cls, samples: Samples, band: Band) -> Self:
        """A window of all these samples. If no speech can be told from the noise, every frame is kept."""
        power = mel_power(samples)
        speech = VoiceActivity.of(power).speech
        return cls(samples, power[speech] if speech.sum() >= LEAST_FRAMES else power, band)
