"""The likelihood ratio of a speaker against a stranger.

A stranger is modelled in two ways, and the likelier one prevails. The other shortlisted speakers show what someone
scores who shares this gallery's microphone, room and accent. The cohort shows it when nobody like them is enrolled.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from voxgate_models.arrays import Floats
from voxgate_models.search.probe import Probe
from voxgate_models.search.rescoring import Ranking

NOBODY = -100.0  # the log-likelihood of rivals when there are none


class Evidence(NamedTuple):
    """All that a likelihood ratio is worked out from. Each array has one value for each speaker."""

    log_likelihood: Floats
    rivals: Floats
    """The log of the summed likelihoods of the other ranked speakers."""
    cohort: Floats
    """The probe's log-likelihood under the cohort plus the speaker's, as in symmetric score normalisation."""
    both_narrow: Floats
    both_degraded: Floats
    """A telephone, noise or a room on both sides makes any two voices alike."""
    band_mismatch: Floats
    degradation_mismatch: Floats
    """On one side only, it lowers everyone's likelihood."""
    shortness: Floats
    """So does having little speech."""

    @classmethod
    def of(cls, probe: Probe, ranking: Ranking) -> Self:
        rows = [
            (each.cohort_log_likelihood, each.speech_seconds, each.quality.degradation, each.quality.narrow_share)
            for each in ranking.voiceprints
        ]
        (cohort, seconds, degradation, narrow), heard = np.array(rows, np.float32).T, probe.quality
        return cls(
            log_likelihood=ranking.log_likelihoods,
            rivals=_rivals(ranking.log_likelihoods),
            cohort=cohort + probe.cohort_log_likelihood,
            both_narrow=narrow * heard.narrow_share,
            both_degraded=np.minimum(degradation, heard.degradation),
            band_mismatch=np.abs(narrow - heard.narrow_share),
            degradation_mismatch=np.abs(degradation - heard.degradation),
            shortness=1 / (1 + seconds) + 1 / (1 + heard.speech_seconds),
        )


@dataclass(frozen=True)
class StrangerModel:
    """What a stranger's log-likelihood may reach. Each field is the fitted weight of the evidence of that name."""

    rivals: float
    rivals_offset: float
    cohort: float
    cohort_offset: float
    both_narrow: float
    both_degraded: float
    band_mismatch: float
    degradation_mismatch: float
    shortness: float

    def log_likelihood_ratios(self, evidence: Evidence) -> Floats:
        by_gallery = self.rivals * evidence.rivals + self.rivals_offset
        by_cohort = self.cohort * evidence.cohort + self.cohort_offset
        by_cohort += self.both_narrow * evidence.both_narrow + self.both_degraded * evidence.both_degraded
        stranger = np.logaddexp(by_gallery, by_cohort) + self.shortness * evidence.shortness
        stranger += self.band_mismatch * evidence.band_mismatch
        stranger += self.degradation_mismatch * evidence.degradation_mismatch
        ratios: Floats = evidence.log_likelihood - stranger
        return ratios


def _rivals(log_likelihoods: Floats) -> Floats:
    """For each speaker, the log of the sum over the others. log_likelihoods: (S,), highest first."""
    best, others = log_likelihoods[0], log_likelihoods[1:]
    shares = np.exp(log_likelihoods - best)
    rivals: Floats = best + np.log(np.maximum(shares.sum() - shares, 1))
    rivals[0] = np.logaddexp.reduce(others, initial=NOBODY)
    return rivals
