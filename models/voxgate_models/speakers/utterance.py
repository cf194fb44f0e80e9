"""One voice's speech after the encoder: an embedding for each window, its pitch and its quality."""

from dataclasses import dataclass
from statistics import fmean
from typing import Literal, Self

import numpy as np

from voxgate_models.arrays import Frames
from voxgate_models.encoders.encoder import Encoder
from voxgate_models.features.pitch import mean_pitch_hz
from voxgate_models.features.speech import Speech
from voxgate_models.features.windows import LEAST_FRAMES, Window
from voxgate_models.speakers.quality import Quality

Flaw = Literal["no_speech", "too_short", "too_noisy"]

WINDOW_SECONDS = 3.0  # as long as a usual probe, so that enrolment vectors vary as a probe's do
MOST_WINDOWS = 20  # spread over a longer recording; more add cost and next to no accuracy
LEAST_SPEECH_SECONDS = 0.7  # less holds too few sounds to admit anyone on
BRIEF_SECONDS = 1.3  # a word or two
LEAST_SNR_DB = 9.0
# A sound counts as speech if the detector's log odds reach these values at these signal-to-noise ratios. A crowd
# hardly rises above its own floor, so more is asked there. Higher values refuse real speech in noise.
SPEECH_LOG_ODDS, AT_SNR_DB = (2.0, -2.4, -5.5), (10.5, 16.0, 28.0)


@dataclass(frozen=True)
class Utterance:
    speech: Speech
    windows: list[Window]
    embeddings: Frames
    """One for each window: (W, D)."""
    quality: Quality
    pitch_hz: float | None
    flaw: Flaw | None
    """Why no decision can rest on it, if none can."""

    @classmethod
    def of(cls, speech: Speech, encoder: Encoder) -> Self:
        if len(speech.frames) < LEAST_FRAMES:
            return cls(speech, [], np.zeros((0, 0), np.float32), Quality(speech.seconds, 0, 0), None, "no_speech")
        parts = speech.divided(WINDOW_SECONDS)
        chosen = (
            np.linspace(0, len(parts) - 1, MOST_WINDOWS).round() if len(parts) > MOST_WINDOWS else range(len(parts))
        )
        windows = [parts[int(index)].window() for index in chosen]
        encodings = [encoder.encode(window) for window in windows]
        return cls(
            speech,
            windows,
            np.array([each.embedding for each in encodings]),
            Quality(speech.seconds, fmean(each.degradation for each in encodings), float(speech.band == "narrow")),
            mean_pitch_hz(speech.pitches_hz),
            _flaw(speech, fmean(each.speech_log_odds for each in encodings)),
        )

    @property
    def shortcoming(self) -> str | None:
        """The reason to give if it does not match. A word or a whisper is too little to call a voice unknown."""
        if self.flaw or self.quality.speech_seconds < BRIEF_SECONDS:
            return self.flaw or "too_short"
        return "whispered" if self.pitch_hz is None else None


def _flaw(speech: Speech, speech_log_odds: float) -> Flaw | None:
    if speech.seconds < LEAST_SPEECH_SECONDS:
        return "too_short"
    if speech_log_odds < np.interp(speech.snr_db, AT_SNR_DB, SPEECH_LOG_ODDS):
        return "no_speech"
    return "too_noisy" if speech.snr_db < LEAST_SNR_DB else None
