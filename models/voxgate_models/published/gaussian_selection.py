"""Roch (2006): a VQ pre-classifier picks the Gaussians worth computing, and the N best are then scored in full."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from voxgate_models.arrays import Floats, Frames, Indices, Mask, log_sum_exp
from voxgate_models.published import banks
from voxgate_models.published.gmm import quadratic_terms
from voxgate_models.published.mfcc import Clip, Mfcc
from voxgate_models.published.system import Prediction, System
from voxgate_models.speakers.codebook import lbg, quantise

CODEWORDS = 256  # more fit the frames better, but each one that a clip uses costs a pass of its own
_LEAST_LOG_SHARE = -60.0  # keeps the exponentials clear of denormal numbers


@dataclass(frozen=True)
class _GaussianList:
    """What one codeword's frames are scored on, speaker after speaker: the near Gaussians, then one for the rest."""

    coefficients: Floats
    """(2D + 1, listed)"""
    starts: Indices
    """Each speaker's first column: (S,)."""

    @classmethod
    def of(cls, codeword: Floats, gmms: Floats, near: Mask) -> Self:
        """gmms: (S, K, 2D + 1); near: (S, K). The rest count for what they are worth at the codeword itself."""
        rest = np.zeros_like(gmms[:, :1])
        rest[:, 0, -1] = log_sum_exp(np.where(near, np.float32(-1e9), gmms @ quadratic_terms(codeword)), axis=1)
        listed = np.pad(near, ((0, 0), (0, 1)), constant_values=True)
        counts = listed.sum(axis=1)
        return cls(np.ascontiguousarray(np.hstack([gmms, rest])[listed].T), np.cumsum(counts) - counts)

    def log_likelihoods(self, terms: Frames) -> Floats:
        """Summed over the frames, less an amount that is the same for every speaker: (S,)."""
        logs = terms @ self.coefficients
        logs -= logs.max(axis=1, keepdims=True)
        shares = np.exp(np.maximum(logs, _LEAST_LOG_SHARE, out=logs), out=logs)
        total: Floats = np.log(np.add.reduceat(shares, self.starts, axis=1)).sum(axis=0)
        return total


class GaussianSelection(System[Clip]):
    front_end = Mfcc()
    shortlists = True

    def __init__(self, tail_probability: float = 0.05, best: int = 32) -> None:
        """A Gaussian is left off the list of any codeword that lies in its outermost `tail_probability`."""
        self.tail_probability, self.best = tail_probability, best

    def _fit(self, enrolments: list[list[Clip]]) -> None:
        gmms = banks.speaker_gmms(map(Clip.joined, enrolments))
        means, variances = np.stack([gmm.means for gmm in gmms]), np.stack([gmm.variances for gmm in gmms])
        dimensions = means.shape[-1]
        reach = special.chdtri(dimensions, self.tail_probability)
        self._gmms = banks.gmm_bank(gmms)
        self._scale = np.sqrt(variances.mean(axis=(0, 1)))
        self._codebook = lbg(means.reshape(-1, dimensions) / self._scale, CODEWORDS)
        self._lists = [
            _GaussianList.of(codeword, self._gmms, (np.square(means - codeword) / variances).sum(axis=-1) <= reach)
            for codeword in self._codebook * self._scale
        ]

    def rank(self, clip: Clip) -> Prediction:
        cells, terms = quantise(clip.frames / self._scale, self._codebook), quadratic_terms(clip.frames)
        rough = np.sum([self._lists[cell].log_likelihoods(terms[cells == cell]) for cell in np.unique(cells)], axis=0)
        shortlist = np.argsort(-rough)[: self.best]
        return Prediction.of(banks.mean_log_likelihoods(clip.frames, self._gmms[shortlist]), shortlist)
