"""A recording as the engine hears it: its speech, pitch and quality."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

import numpy as np

from voxgate_models.arrays import RATE, Floats, Frames, Samples
from voxgate_models.background import Background
from voxgate_models.features import Features
from voxgate_models.frontend import CENTRES_HZ, FRAME_SECONDS, HOP, MELS, Band, averager, log_mels, mel_power
from voxgate_models.measurement import Measurement
from voxgate_models.neural.network import SpeakerNetwork
from voxgate_models.neural.telephone import received, telephone
from voxgate_models.pitch import mean_pitch_hz, voiced_pitches_hz
from voxgate_models.speech import Activity

Flaw = Literal["no_speech", "too_short", "too_noisy"]

LEAST_SOUND_SECONDS = 0.25  # less is a click or a knock
LEAST_SPEECH_SECONDS = 0.7  # less holds too few sounds to admit anyone on
LEAST_SNR_DB = 9.0
# The detector must be surer of a sound that hardly rises above its floor, as a crowd's does: its log odds must reach
# these at these ratios. Higher refuses speech in noise; lower lets a crowd pass for a person.
SPEECH_LOG_ODDS, AT_SNR_DB = (1.5, -2.4), (10.0, 17.0)
# A clip is narrow if it has less than so many dB above so many Hz, against the loud frames of the telephone band: a
# telephone's faint leak, or the emptiness of audio sampled at 11 or 12 kHz.
TREBLE_LIMITS = ((4800, -44.0), (6600, -65.0))
_LEVELS = np.column_stack(
    [averager(MELS["narrow"]), *(averager(hz <= CENTRES_HZ) / 10 ** (db / 10) for hz, db in TREBLE_LIMITS)]
)


@dataclass(frozen=True)
class Utterance:
    samples: Samples
    log_mels: Frames
    """Of the speech frames alone."""
    activity: Activity
    pitches_hz: Floats
    band: Band
    background: Background
    network: SpeakerNetwork | None
    _features: dict[Band, Features] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, samples: Samples, background: Background, network: SpeakerNetwork | None) -> Self:
        power = mel_power(samples)
        activity = Activity.of(power)
        speech = power[activity.speech]
        if not len(speech):
            return cls(samples, speech, activity, np.zeros(0, np.float32), "wide", background, network)
        return cls(
            samples, log_mels(speech), activity, voiced_pitches_hz(samples), _band_of(speech), background, network
        )

    @property
    def seconds(self) -> float:
        return len(self.samples) / RATE

    @property
    def speech_seconds(self) -> float:
        return len(self.log_mels) * FRAME_SECONDS

    @cached_property
    def pitch_hz(self) -> float | None:
        return mean_pitch_hz(self.pitches_hz)

    @property
    def snr_db(self) -> float:
        return self.activity.snr_db

    @property
    def clipped_share(self) -> float:
        """The share of samples pressed against the recording's own peak."""
        size = np.abs(self.samples)
        return float(np.mean(size > 0.99 * size.max())) if len(size) else 0.0

    @cached_property
    def flaw(self) -> Flaw | None:
        """Why no decision can rest on this recording, if none can."""
        if self.speech_seconds < LEAST_SOUND_SECONDS:
            return "no_speech"
        if self.speech_seconds < LEAST_SPEECH_SECONDS:
            return "too_short"
        log_odds = self.background.bands[self.band].speech_log_odds(self.features(self.band))
        if log_odds < np.interp(self.snr_db, AT_SNR_DB, SPEECH_LOG_ODDS):
            return "no_speech"
        return "too_noisy" if self.snr_db < LEAST_SNR_DB else None

    def features(self, band: Band) -> Features:
        if band not in self._features:
            self._features[band] = Features.of(self.log_mels, band, self.background.tdnn)
        return self._features[band]

    def measurement(self, band: Band) -> Measurement:
        return Measurement.of(self.features(band), self.background.bands[band].space.ubm)

    def embedding(self, band: Band) -> Floats:
        """The neural model's view of the phrases, without the silences between them; empty if there is no model."""
        if self.network is None:
            return np.zeros(0, np.float32)
        phrases = np.repeat(self.activity.phrases(), HOP)
        samples = self.samples[np.pad(phrases, (0, len(self.samples) - len(phrases)), "edge")]
        if band == "narrow":
            samples = received(samples) if self.band == "narrow" else telephone(samples)
        return self.network.embed(samples)


def _band_of(power: Frames) -> Band:
    """Judged from the signal, since calls often arrive resampled to a higher rate."""
    middle, *trebles = np.sort(power @ _LEVELS, axis=0)[-max(1, len(power) // 25)].tolist()
    return "narrow" if min(trebles) < middle else "wide"
