"""Loh's thesis (2010): a VQ shortlist rescored by GMMs, over everyone or within one subgroup."""

from itertools import pairwise
from math import ceil, sqrt

import numpy as np

from voxgate_models.arrays import Floats, Indices
from voxgate_models.published import banks
from voxgate_models.published.mfcc import HIGH_VOICE_HZ, Clip, Mfcc
from voxgate_models.published.system import Prediction, System
from voxgate_models.search.pitch_tree import LEAF_CAPACITY

SHORTLIST = 6


class VqGmm(System[Clip]):
    front_end = Mfcc()
    shortlists = True

    def _fit(self, enrolments: list[list[Clip]]) -> None:
        speakers = [Clip.joined(clips) for clips in enrolments]
        self._codebooks = banks.codebook_bank(speakers)
        self._gmms = banks.gmm_bank(banks.speaker_gmms(speakers))

    def rank(self, clip: Clip) -> Prediction:
        routed = self._route(clip)
        codebooks = self._codebooks if routed is None else self._codebooks[routed]
        nearest = np.argsort(banks.distortions(clip.frames, codebooks))[:SHORTLIST]
        shortlist = nearest if routed is None else routed[nearest]
        return Prediction.of(banks.mean_log_likelihoods(clip.frames, self._gmms[shortlist]), shortlist, routed)

    def _route(self, clip: Clip) -> Indices | None:
        return None


class DistributedVqGmm(VqGmm):
    def _fit(self, enrolments: list[list[Clip]]) -> None:
        super()._fit(enrolments)
        pitches_hz = np.array([Clip.joined(clips).pitch_hz for clips in enrolments], np.float32)
        self._subgroups, self._edges_hz = thesis_tree(pitches_hz)

    def _route(self, clip: Clip) -> Indices:
        return self._subgroups[int(np.searchsorted(self._edges_hz, clip.pitch_hz, side="right"))]


def thesis_tree(pitches_hz: Floats) -> tuple[list[Indices], list[float]]:
    """The three-level tree's leaves from low to high, and the pitches that part them.

    Low or high voice, then each half in two, then each quarter in as few subgroups as can hold it.
    """
    order = np.argsort(pitches_hz)
    halves = np.split(order, [np.count_nonzero(pitches_hz < HIGH_VOICE_HZ)])
    quarters = [quarter for half in halves for quarter in np.array_split(half, 2) if len(quarter)]
    leaves = [leaf for quarter in quarters for leaf in np.array_split(quarter, ceil(len(quarter) / LEAF_CAPACITY))]
    gaps_hz = [(pitches_hz[below[-1]], pitches_hz[above[0]]) for below, above in pairwise(leaves)]
    return leaves, [HIGH_VOICE_HZ if low < HIGH_VOICE_HZ <= high else sqrt(low * high) for low, high in gaps_hz]
