"""Fit the stranger model so that one threshold suits every scene: strangers reach it equally seldom in each."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from voxgate_models.scoring.likelihood_ratio import StrangerModel
from voxgate_models.training.calibration.trials import Trials

# The loss is the share of members refused, plus FALSE_ACCEPT_COST times the false-accept rate as a multiple of the
# target. These steer the search for the weights; the threshold is measured afterwards, whatever they are.
FALSE_ACCEPT_COST = 0.15
HARDEST_NORM = 4  # rates are combined over scenes and layouts by this norm, so that the hardest count most
STRANGER_SOFTNESS, MEMBER_SOFTNESS = (
    0.33,
    0.85,
)  # a trial counts as a sigmoid of this width, which makes the loss smooth
STRANGERS_KEPT = 0.08  # the share of them, highest first, that can come near the threshold
MEMBERS_KEPT = 30_000
SHRINKAGE = 10.0  # towards the starting weights, divided by the pairs of speakers: few speakers move them little


def fit_stranger_model(trials: Trials, rate: float, pairs: int, variance: float) -> StrangerModel:
    """The weights for which a log-likelihood ratio of zero is the best threshold at about this rate."""

    def model_of(weights: Sequence[float]) -> StrangerModel:
        # As rivals near a perfect fit, so must whatever counts as a stranger. Tying the offset to the weight in this
        # way keeps the model safe where everyone shares far more than they do in any scene.
        return StrangerModel(weights[0], (1 - weights[0]) / variance, *weights[1:])

    strangers, members = trials.only(~trials.is_member), trials.only(trials.is_member)
    start = _starting_weights(strangers, rate)
    _, cells, cell_sizes = np.unique(strangers.scene * 100 + strangers.layout, return_inverse=True, return_counts=True)
    ratios = model_of(start).log_likelihood_ratios(strangers.evidence)
    near = np.concatenate([_highest(ratios, np.flatnonzero(cells == cell)) for cell in range(len(cell_sizes))])
    strangers, cells = strangers.only(near), cells[near]
    members = members.only(np.arange(0, len(members.speaker), len(members.speaker) // MEMBERS_KEPT + 1))

    def loss(weights: NDArray[np.float64]) -> float:
        model = model_of(weights.tolist())
        accepted = special.expit(model.log_likelihood_ratios(strangers.evidence) / STRANGER_SOFTNESS)
        rates = np.bincount(cells, accepted) / cell_sizes / rate
        refused = special.expit(-model.log_likelihood_ratios(members.evidence) / MEMBER_SOFTNESS).mean()
        cost = refused + FALSE_ACCEPT_COST * np.mean(rates**HARDEST_NORM) ** (1 / HARDEST_NORM)
        return float(np.log(cost) + SHRINKAGE / pairs * np.square(weights - start).sum())

    # A trust region, because a long step can land where everyone is refused and the loss is flat.
    options = {"initial_tr_radius": 0.1, "maxiter": 200, "gtol": 1e-4}
    fitted = optimize.minimize(loss, start, method="trust-constr", options=options)
    return StrangerModel(*(round(weight, 3) for weight in astuple(model_of(fitted.x.tolist()))))


def _starting_weights(strangers: Trials, rate: float) -> list[float]:
    """No quality terms, and the offset with which the cohort alone would hold the rate in a gallery of one."""
    rivals, cohort, alone = 0.6, 0.3, strangers.only(strangers.gallery_size == 1).evidence
    return [rivals, cohort, float(np.quantile(alone.log_likelihood - cohort * alone.cohort, 1 - rate)), 0, 0, 0, 0, 0]


def _highest(ratios: NDArray[np.float32], rows: NDArray[np.intp]) -> NDArray[np.intp]:
    return rows[np.argsort(-ratios[rows])[: int(STRANGERS_KEPT * len(rows)) + 1]]
