"""Every speaker's codebook or GMM in one array, scored with a few matrix products."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from voxgate_models.arrays import Floats, Frames, log_sum_exp
from voxgate_models.published.gmm import Gmm, quadratic_terms
from voxgate_models.published.mfcc import Clip
from voxgate_models.speakers.codebook import lbg, mean_distortion

SIZE = 32  # code vectors or components for each speaker
EM_ROUNDS = 10
BLOCK_SPEAKERS = 16  # scored at once: their scores for a few seconds of frames stay in cache


def codebook_bank(speakers: Iterable[Clip]) -> Floats:
    """(S, SIZE, D)"""
    return np.stack([lbg(speaker.frames, SIZE) for speaker in speakers])


def speaker_gmms(speakers: Iterable[Clip], em_rounds: int = EM_ROUNDS) -> list[Gmm]:
    """EM starts from the LBG cells."""
    return [Gmm.by_lbg(speaker.frames, SIZE).refined(speaker.frames, em_rounds) for speaker in speakers]


def gmm_bank(gmms: Sequence[Gmm]) -> Floats:
    """(S, SIZE, 2D + 1)"""
    return np.ascontiguousarray(np.stack([gmm.coefficients.T for gmm in gmms]))


def distortions(frames: Frames, codebooks: Floats) -> Floats:
    """(S,)"""
    return _in_blocks(lambda block: mean_distortion(frames, block), codebooks)


def mean_log_likelihoods(frames: Frames, gmms: Floats) -> Floats:
    """(S,)"""
    terms = np.ascontiguousarray(quadratic_terms(frames).T)

    def score(block: Floats) -> Floats:
        logs = (block.reshape(-1, len(terms)) @ terms).reshape(len(block), -1, len(frames))
        scores: Floats = log_sum_exp(logs, axis=1).mean(axis=1)
        return scores

    return _in_blocks(score, gmms)


def _in_blocks(score: Callable[[Floats], Floats], bank: Floats) -> Floats:
    starts = range(0, len(bank), BLOCK_SPEAKERS)
    return np.concatenate([score(bank[start : start + BLOCK_SPEAKERS]) for start in starts])
