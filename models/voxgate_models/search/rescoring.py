"""The second stage of a search: rank the shortlisted speakers by the probe's likelihood under their GMMs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from voxgate_models.arrays import Floats, Frames
from voxgate_models.speakers.gmm import mean_log_likelihoods
from voxgate_models.speakers.voiceprint import Voiceprint


@dataclass(frozen=True)
class Ranking:
    """Speakers, likeliest first."""

    speaker_ids: list[str]
    voiceprints: list[Voiceprint]
    log_likelihoods: Floats

    @classmethod
    def rescored(cls, frames: Frames, shortlist: Mapping[str, Voiceprint], variance: float) -> Self:
        names, voiceprints = list(shortlist), list(shortlist.values())
        log_likelihoods = mean_log_likelihoods(frames, np.array([each.gmm_means for each in voiceprints]), variance)
        order = np.argsort(-log_likelihoods, kind="stable").tolist()
        return cls([names[at] for at in order], [voiceprints[at] for at in order], log_likelihoods[order])

    def without(self, place: int) -> Self:
        kept = [at for at in range(len(self.speaker_ids)) if at != place]
        names, voiceprints = [self.speaker_ids[at] for at in kept], [self.voiceprints[at] for at in kept]
        return type(self)(names, voiceprints, self.log_likelihoods[kept])
