"""What is stored of a voice: a summary of each clip, and the speaker's models trained from them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from voxgate_models.arrays import Floats
from voxgate_models.background import Background
from voxgate_models.frontend import BANDS, Band
from voxgate_models.measurement import Measurement
from voxgate_models.packing import Packed
from voxgate_models.pitch import mean_pitch_hz
from voxgate_models.speaker_model import SpeakerModel
from voxgate_models.utterance import Utterance
from voxgate_models.whitening import unit

WHISPER_HZ = 160.0  # where a voice with no pitch is filed: the middle of the tree
LEAST_WIDE_SECONDS = 5.0  # with less wide-band speech than this, a speaker's telephone clips serve better


@dataclass(frozen=True)
class BandSummary:
    measurement: Measurement
    embedding: Floats

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            Measurement.joined([part.measurement for part in parts]),
            unit(np.sum([part.embedding * part.measurement.speech_seconds for part in parts], axis=0)),
        )


@dataclass(frozen=True)
class ClipSummary(Packed):
    """All that training needs of a clip."""

    bands: dict[Band, BandSummary]
    """Every clip has the narrow band; a telephone clip has no other."""
    pitches_hz: Floats

    @classmethod
    def of(cls, utterance: Utterance) -> Self:
        bands = {
            band: BandSummary(Measurement.joined([utterance.measurement(band)]), utterance.embedding(band))
            for band in BANDS[BANDS.index(utterance.band) :]
        }
        return cls(bands, utterance.pitches_hz)

    @classmethod
    def joined(cls, clips: Sequence[Self]) -> Self:
        bands = {}
        for band in BANDS:
            parts = [clip.bands[band] for clip in clips if band in clip.bands]
            if len(parts) == len(clips) or sum(part.measurement.speech_seconds for part in parts) >= LEAST_WIDE_SECONDS:
                bands[band] = BandSummary.joined(parts)
        return cls(bands, np.concatenate([clip.pitches_hz for clip in clips]))

    @property
    def band(self) -> Band:
        return "wide" if "wide" in self.bands else "narrow"

    @property
    def speech_seconds(self) -> float:
        return self.measurement("narrow").speech_seconds

    @property
    def pitch_hz(self) -> float | None:
        return mean_pitch_hz(self.pitches_hz)

    def measurement(self, band: Band) -> Measurement:
        return self.bands[band].measurement

    def embedding(self, band: Band) -> Floats:
        return self.bands[band].embedding


@dataclass(frozen=True)
class Voiceprint(Packed):
    bands: dict[Band, SpeakerModel]
    pitch_hz: float

    @classmethod
    def of(cls, clips: Sequence[ClipSummary], background: Background, searchable: bool = True) -> Self:
        """A voiceprint that will only be claimed, never searched for, is spared its codebook."""
        speech = ClipSummary.joined(clips)
        models = {
            band: background.bands[band].speaker_model(part.measurement, part.embedding, searchable)
            for band, part in speech.bands.items()
        }
        return cls(models, speech.pitch_hz or WHISPER_HZ)

    @property
    def speech_seconds(self) -> float:
        return self.bands["narrow"].speech_seconds
