"""Thresholds that hold a false-accept rate with 95% confidence, in every scene and at every size of gallery."""

import math
from collections.abc import Sequence

import numpy as np

from voxgate_models.arrays import Floats, Indices
from voxgate_models.scoring.calibration import OperatingPoint, chances
from voxgate_models.training.calibration.trials import Trials

CONFIDENCE = 0.95
RESAMPLINGS = 400
LOOSEST_RATE = 0.5
LEAST_SPEAKERS = 10
LEVELS = 600  # thresholds that are tried


def strictest_rate(speakers: int) -> float:
    """The lowest rate that so many speakers can show, by the rule of three over pairs of a stranger and a member."""
    return float(f"{3 / (speakers * (speakers - 1)):.2g}")


def speakers_needed(rate: float) -> int:
    return max(math.ceil(0.5 + math.sqrt(0.25 + 3 / rate)), LEAST_SPEAKERS)


def operating_points(scores: Floats, strangers: Trials, speakers: int) -> tuple[OperatingPoint, ...]:
    """At LOOSEST_RATE, at each power of ten, and at the strictest rate that these speakers can show."""
    strictest = strictest_rate(speakers)
    rates = [LOOSEST_RATE, *(10.0**-power for power in range(1, 9) if 10.0**-power > 2 * strictest), strictest]
    cases = [labels == label for labels in (strangers.scene, strangers.layout) for label in np.unique(labels)]
    # A larger gallery is given a stricter rate when serving, so its strangers count for that much less here.
    counts = 1 / np.array(
        [chances(size, int(strangers.gallery_size.max())) for size in range(strangers.gallery_size.max() + 1)]
    )
    bounds = [
        _thresholds(scores[case], strangers.speaker[case], counts[strangers.gallery_size[case]], rates)
        for case in cases
    ]
    thresholds = np.max(bounds, axis=0).tolist()
    if len(rates) > 2:
        # The strictest rate rests on a few pairs of speakers, so it must cost no less than the trend before it says.
        (loose, strict), (low, high) = rates[-3:-1], thresholds[-3:-1]
        trend = high + (high - low) * math.log(strictest / strict) / math.log(strict / loose)
        thresholds[-1] = max(thresholds[-1], trend)
    return tuple(
        OperatingPoint(rate, math.ceil(1000 * threshold) / 1000)
        for rate, threshold in zip(rates, thresholds, strict=True)
    )


def resampled_rates(accepted: Floats, attempts: Floats) -> Floats:
    """False-accept rates over speakers drawn with replacement, since one look-alike makes many errors at once.

    accepted: (speakers, ...); attempts: (speakers,); returns (RESAMPLINGS, ...).
    """
    draws = np.random.default_rng(0).multinomial(len(attempts), np.full(len(attempts), 1 / len(attempts)), RESAMPLINGS)
    rates: Floats = ((draws @ accepted).T / (draws @ attempts)).T
    return rates


def _thresholds(scores: Floats, speaker: Indices, counts: Floats, rates: Sequence[float]) -> list[float]:
    """For each rate, the lowest threshold at which the upper confidence bound is within it."""
    levels = np.linspace(np.quantile(scores, 0.2), scores.max() + 0.01, LEVELS)
    _, speaker = np.unique(speaker, return_inverse=True)
    by_level = np.zeros((speaker.max() + 1, LEVELS + 1), np.float32)
    np.add.at(by_level, (speaker, levels.searchsorted(scores, side="right")), counts)
    accepted = by_level[:, :0:-1].cumsum(axis=1)[:, ::-1]
    upper = np.quantile(resampled_rates(accepted, np.bincount(speaker).astype(np.float32)), CONFIDENCE, axis=0)
    return [float(levels[np.argmax(upper <= rate)]) for rate in rates]
