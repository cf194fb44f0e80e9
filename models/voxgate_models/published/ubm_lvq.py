"""Trabelsi and Bouhlel: LVQ on MAP-adapted supervectors, and their baseline of LVQ alone."""

from typing import get_args

import numpy as np

from voxgate_models.arrays import Floats, Frames
from voxgate_models.published.gmm import Gmm
from voxgate_models.published.lvq import Prototypes
from voxgate_models.published.mfcc import Clip, Mfcc
from voxgate_models.published.system import Prediction, Sex, System
from voxgate_models.speakers.codebook import quantise

UBM_COMPONENTS = 128
UBM_FRAMES = 30_000  # taken evenly from the enrolments; more cost time in proportion
UBM_EM_ROUNDS = 8
RELEVANCE = 16.0
SENTENCES = 8
LVQ_STEPS_ON_FRAMES = 200  # for each prototype
LVQ_STEPS_ON_SUPERVECTORS = 10  # with four prototypes, five passes over the sentences


class _LvqSystem(System[Clip]):
    def __init__(self, prototypes: int = 4, cepstra: int = 12, delta_orders: int = 2) -> None:
        """The defaults are the paper's best."""
        self.prototypes = prototypes
        self.front_end = Mfcc(cepstra, delta_orders, window_ms=16, hop_ms=8)


class Lvq(_LvqSystem):
    """Prototypes of frames. Each frame votes for its nearest, and a speaker's score is their share of the votes."""

    def _fit(self, enrolments: list[list[Clip]]) -> None:
        frames = [np.concatenate(_sentences(clips)) for clips in enrolments]
        self._lvq = Prototypes.trained(frames, self.prototypes, LVQ_STEPS_ON_FRAMES)

    def rank(self, clip: Clip) -> Prediction:
        votes = self._lvq.classes[quantise(_centred(clip.frames), self._lvq.vectors)]
        return Prediction.of((np.bincount(votes, minlength=len(self.classes_)) / len(votes)).astype(np.float32))


class GmmUbmLvq(_LvqSystem):
    """A speaker's score is minus the squared distance from the clip's supervector to their nearest prototype."""

    def _fit(self, enrolments: list[list[Clip]]) -> None:
        sentences = [_sentences(clips) for clips in enrolments]
        frames = np.concatenate([sentence for own in sentences for sentence in own])
        frames = frames[:: len(frames) // UBM_FRAMES + 1].copy()
        self._ubm = Gmm.by_lbg(frames, UBM_COMPONENTS).refined(frames, UBM_EM_ROUNDS)
        supervectors = [np.stack([self._supervector(sentence) for sentence in own]) for own in sentences]
        self._lvq = Prototypes.trained(supervectors, self.prototypes, LVQ_STEPS_ON_SUPERVECTORS)
        self._squared_norms = np.square(self._lvq.vectors).sum(axis=1)
        self._firsts = np.searchsorted(self._lvq.classes, np.arange(len(enrolments)))

    def rank(self, clip: Clip) -> Prediction:
        supervector = self._supervector(_centred(clip.frames))
        closeness = 2 * (self._lvq.vectors @ supervector) - self._squared_norms - supervector @ supervector
        return Prediction.of(np.maximum.reduceat(closeness, self._firsts))

    def _supervector(self, frames: Frames) -> Floats:
        """Taking the UBM's own means away changes no distance, and keeps them precise in 32 bits."""
        return (self._ubm.adapted_means(self._ubm.statistics(frames), RELEVANCE) - self._ubm.means).ravel()


class GmmUbmLvqByGender(GmmUbmLvq):
    """One such system for each sex. As in the paper, a probe meets its own sex alone."""

    def _fit(self, enrolments: list[list[Clip]]) -> None:
        sexes = np.array([Clip.joined(clips).likely_sex for clips in enrolments])
        self._members = {sex: np.flatnonzero(sexes == sex) for sex in get_args(Sex) if sex in sexes}
        self._systems = {sex: GmmUbmLvq(self.prototypes) for sex in self._members}
        for sex, members in self._members.items():
            self._systems[sex]._fit([enrolments[member] for member in members])

    def rank(self, clip: Clip) -> Prediction:
        sex = clip.likely_sex if clip.likely_sex in self._members else next(iter(self._members))
        ranking, members = self._systems[sex].rank(clip), self._members[sex]
        return Prediction(members[ranking.speakers], ranking.scores, routed=members)


def _sentences(clips: list[Clip]) -> list[Frames]:
    frames = Clip.joined(clips).frames
    return [_centred(piece) for piece in np.array_split(frames, min(SENTENCES, len(frames)))]


def _centred(frames: Frames) -> Frames:
    centred: Frames = frames - frames.mean(axis=0)
    return centred
