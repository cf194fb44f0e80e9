"""What is known about an encoder's embeddings in general, learnt from background speakers who are never enrolled."""

import math
from dataclasses import dataclass

from voxgate_models.arrays import Floats, Frames, log_sum_exp, unit
from voxgate_models.packing import Packed
from voxgate_models.speakers.gmm import mean_log_likelihoods


@dataclass(frozen=True)
class BackEnd(Packed):
    mean: Floats
    wccn: Floats
    """Whitens the covariance within one speaker: (D, D)."""
    variance: float
    """Of every GMM component."""
    cohort: Floats
    """The GMM means of background speakers, who stand in for everyone who is not enrolled: (S, K, D)."""

    def frames(self, embeddings: Floats) -> Floats:
        """Embeddings centred, whitened and length-normalised: the vectors that codebooks and GMMs model. (..., D)."""
        return unit((embeddings - self.mean) @ self.wccn)

    def cohort_log_likelihood(self, frames: Frames) -> float:
        """The log of the frames' likelihood, averaged over the cohort's speakers."""
        log_likelihoods = mean_log_likelihoods(frames, self.cohort, self.variance)
        return float(log_sum_exp(log_likelihoods, axis=0)) - math.log(len(self.cohort))
