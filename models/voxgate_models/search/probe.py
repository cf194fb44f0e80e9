"""Speech to be compared with the gallery."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from voxgate_models.arrays import Frames, mean_over_time
from voxgate_models.speakers.back_end import BackEnd
from voxgate_models.speakers.quality import Quality
from voxgate_models.speakers.voiceprint import Voiceprint


@dataclass(frozen=True)
class Probe:
    frames: Frames
    """One for each window of speech: (T, D)."""
    cohort_log_likelihood: float
    quality: Quality
    pitch_hz: float | None

    @classmethod
    def of(cls, embeddings: Frames, quality: Quality, pitch_hz: float | None, back_end: BackEnd) -> Self:
        frames = back_end.frames(embeddings)
        # It is their mean that gets unit length, so windows that agree add to the evidence, as one long window would.
        frames /= np.linalg.norm(mean_over_time(frames)) + np.float32(1e-6)
        return cls(frames, back_end.cohort_log_likelihood(frames), quality, pitch_hz)

    @classmethod
    def of_voiceprint(cls, voiceprint: Voiceprint) -> Self:
        """An enrolled speaker as they were recorded, to compare with other speakers."""
        return cls(voiceprint.gmm_means[:1], voiceprint.cohort_log_likelihood, voiceprint.quality, voiceprint.pitch_hz)
