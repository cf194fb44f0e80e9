"""Fit every constant of a calibration by putting labelled speech to many random galleries, through the engine."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

from voxgate_models.arrays import Floats, Mask
from voxgate_models.encoders.encoder import Encoder
from voxgate_models.engine import Engine
from voxgate_models.scoring.calibration import SCORING, Calibration
from voxgate_models.scoring.likelihood_ratio import StrangerModel
from voxgate_models.speakers.back_end import BackEnd
from voxgate_models.speakers.summary import ClipSummary
from voxgate_models.training.calibration.back_end import fit_back_end
from voxgate_models.training.calibration.listening import EncodedSpeaker
from voxgate_models.training.calibration.scenes import SCENES, Stage
from voxgate_models.training.calibration.stranger_model import fit_stranger_model
from voxgate_models.training.calibration.thresholds import operating_points, strictest_rate
from voxgate_models.training.calibration.trials import Trials
from voxgate_models.training.progress import Track

USUAL_RATE = 0.001  # the weights are fitted for this rate, if there are speakers enough
ATTEMPTS_A_SPEAKER = 40  # as a stranger, in each scene and layout; more make the thresholds steadier, and take longer
REFUSAL_COST = 8  # refusing one of a speaker's own clips counts as taking this many from someone like them


def fit_calibration(
    encoder: Encoder,
    speakers: Sequence[EncodedSpeaker],
    background: Sequence[ClipSummary],
    back_end: BackEnd | None,
    track: Track,
) -> Calibration:
    """background: other speakers, if any, who fill the largest gallery; back_end: one to keep, or None to fit one."""
    back_end = back_end or fit_back_end(speakers, background)
    unfitted = Calibration(SCORING, encoder.identity, StrangerModel(*[0] * 9), 1, 0, (), 1, 0, back_end)
    engine = Engine(encoder, unfitted)
    trials = Trials.run(engine, Stage(engine, speakers, background), ATTEMPTS_A_SPEAKER * len(speakers), track)
    rate = max(USUAL_RATE, 3 * strictest_rate(len(speakers)))
    model = fit_stranger_model(trials, rate, len(speakers) ** 2, back_end.variance)
    ratios = model.log_likelihood_ratios(trials.evidence)
    line = LogisticRegression(class_weight="balanced").fit(ratios[:, None], trials.is_member)
    slope, offset = round(float(line.coef_[0, 0]), 3), round(float(line.intercept_[0]), 3)
    scores, is_stranger = slope * ratios + offset, ~trials.is_member
    alone_as_recorded = (trials.gallery_size == 1) & (trials.scene == list(SCENES).index("as recorded"))
    return replace(
        unfitted,
        stranger_model=model,
        slope=slope,
        offset=offset,
        operating_points=operating_points(scores[is_stranger], trials.only(is_stranger), len(speakers)),
        largest_gallery=int(trials.gallery_size.max()),
        same_voice_score=_same_voice_score(scores[alone_as_recorded], trials.is_member[alone_as_recorded]),
    )


def _same_voice_score(scores: Floats, is_own: Mask) -> float:
    others_taken, own_taken, thresholds = roc_curve(is_own, scores)
    return round(float(thresholds[np.argmin(others_taken + REFUSAL_COST * (1 - own_taken))]), 3)
