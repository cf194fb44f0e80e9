"""Fit an encoder's back end: the mean, the WCCN, the GMMs' variance and the cohort."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from voxgate_models.arrays import Floats
from voxgate_models.search.probe import Probe
from voxgate_models.speakers.back_end import BackEnd
from voxgate_models.speakers.gmm import adapted_means, mean_log_likelihoods
from voxgate_models.speakers.summary import ClipSummary
from voxgate_models.training.calibration.listening import EncodedSpeaker
from voxgate_models.training.wccn import wccn

WCCN_FLOORS = (3.0, 10.0, 30.0)  # a lower one suits simulated rooms, and fails in real ones
VARIANCE_BOUNDS = (0.02, 0.2)
COHORT_SIZE = 512  # every request reads all of the cohort
CONDITIONS = ("quiet", "noise", "room", "telephone")
MOST_PROBES = 2000


def fit_back_end(speakers: Sequence[EncodedSpeaker], background: Sequence[ClipSummary]) -> BackEnd:
    """The WCCN's floor and the variance are those under which `speakers` are likeliest to be named rightly.

    Without background speakers, the mean and the WCCN come from `speakers`. There is then no cohort, since a speaker
    who met themselves in it would score otherwise in calibration than anyone does afterwards.
    """
    enrolments = [speaker.enrolments["quiet"] for speaker in speakers]
    vectors = [each.embeddings.reshape(-1, each.embeddings.shape[-1]) for each in background or enrolments]
    mean = np.mean([own.mean(axis=0) for own in vectors], axis=0)
    no_cohort = np.zeros_like(enrolments[0].embeddings[:1])
    tried = [BackEnd(mean, wccn(vectors, floor), 1.0, no_cohort) for floor in WCCN_FLOORS]
    fits = [_best_variance(back_end, speakers) for back_end in tried]
    best = int(np.argmin([fit.fun for fit in fits]))
    fullest = sorted(background, key=lambda summary: -summary.speech_seconds)[:COHORT_SIZE]
    cohort = _gmm_means(tried[best], fullest) if fullest else no_cohort
    fitted = BackEnd(mean, tried[best].wccn, round(float(fits[best].x), 4), cohort)
    return BackEnd.from_bytes(fitted.to_bytes())  # with the precision that the stored one has


def _best_variance(back_end: BackEnd, speakers: Sequence[EncodedSpeaker]) -> optimize.OptimizeResult:
    """Minimises the cross-entropy of naming each probe's speaker among all of them."""
    means = _gmm_means(back_end, [speaker.enrolments["quiet"] for speaker in speakers])
    heard = [
        (index, utterance)
        for index, speaker in enumerate(speakers)
        for condition in CONDITIONS
        for utterance in speaker.probes[condition]
        if not utterance.flaw
    ]
    labels, utterances = zip(*heard[:: len(heard) // MOST_PROBES + 1], strict=True)
    probes = [Probe.of(each.embeddings, each.quality, None, back_end) for each in utterances]

    def cross_entropy(variance: float) -> float:
        log_likelihoods = np.array([mean_log_likelihoods(probe.frames, means, variance) for probe in probes])
        return -float(special.log_softmax(log_likelihoods, axis=1)[np.arange(len(labels)), labels].mean())

    return optimize.minimize_scalar(cross_entropy, bounds=VARIANCE_BOUNDS, options={"xatol": 1e-3})


def _gmm_means(back_end: BackEnd, summaries: Sequence[ClipSummary]) -> Floats:
    return np.array([adapted_means(back_end.frames(summary.embeddings)) for summary in summaries])
