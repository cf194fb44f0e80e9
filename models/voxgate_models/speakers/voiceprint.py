"""One speaker's models: an LBG codebook to shortlist them by, and a GMM to rescore them with."""

from dataclasses import dataclass
from typing import Self

from voxgate_models.arrays import Floats, unit
from voxgate_models.packing import Packed
from voxgate_models.speakers.back_end import BackEnd
from voxgate_models.speakers.codebook import lbg
from voxgate_models.speakers.gmm import adapted_means
from voxgate_models.speakers.quality import Quality
from voxgate_models.speakers.summary import ClipSummary

CODEBOOK_SIZE = 4  # every speaker's code vectors are read in a search, so more cost time and memory
WHISPER_HZ = 160.0  # where a voice with no pitch is filed: the middle of the tree


@dataclass(frozen=True)
class Voiceprint(Packed):
    codebook: Floats
    """Code vectors of unit length: (CODEBOOK_SIZE, D)."""
    gmm_means: Floats
    """(conditions, D)"""
    cohort_log_likelihood: float
    """How like this voice the cohort is. Strangers score higher against a common kind of voice."""
    quality: Quality
    pitch_hz: float

    @classmethod
    def trained(cls, speech: ClipSummary, back_end: BackEnd) -> Self:
        frames = back_end.frames(speech.embeddings)
        codebook = unit(lbg(frames.reshape(-1, frames.shape[-1]), CODEBOOK_SIZE))
        gmm_means = adapted_means(frames)
        as_recorded = back_end.cohort_log_likelihood(gmm_means[:1])
        return cls(codebook, gmm_means, as_recorded, speech.quality, speech.pitch_hz or WHISPER_HZ)

    @property
    def speech_seconds(self) -> float:
        return self.quality.speech_seconds
