"""Gaussian mixtures with diagonal covariances: likelihoods, EM and MAP adaptation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from voxgate_models.arrays import Floats, Frames, exp_from_peak, log_sum_exp
from voxgate_models.speakers.codebook import lbg, quantise

VARIANCE_FLOOR = 0.01  # as a share of the data's variance; keeps a component from collapsing onto a few frames


@dataclass(frozen=True)
class Statistics:
    """What some frames tell about each component: how many fell there, and their sum."""

    counts: Floats
    """(..., K)"""
    sums: Floats
    """(..., K, D)"""


@dataclass(frozen=True)
class Gmm:
    weights: Floats
    """(K,)"""
    means: Floats
    """(K, D)"""
    variances: Floats
    """(K, D)"""

    @classmethod
    def of_posteriors(cls, frames: Frames, posteriors: Floats) -> Self:
        """The mixture that best explains frames (T, D) shared out by posteriors (T, K): EM's M step."""
        counts = posteriors.sum(axis=0)[:, None] + np.float32(1e-6)
        means = posteriors.T @ frames / counts
        variances = posteriors.T @ np.square(frames) / counts - np.square(means)
        floor = VARIANCE_FLOOR * frames.var(axis=0) + np.float32(1e-9)
        return cls(counts[:, 0] / counts.sum(), means, np.maximum(variances, floor))

    @classmethod
    def by_lbg(cls, frames: Frames, components: int) -> Self:
        """Each LBG cell's share, mean and variance as one component."""
        cells = quantise(frames, lbg(frames, components))
        return cls.of_posteriors(frames, np.eye(components, dtype=np.float32)[cells])

    def refined(self, frames: Frames, iterations: int) -> Self:
        """The mixture after some rounds of EM."""
        mixture = self
        for _ in range(iterations):
            mixture = self.of_posteriors(frames, mixture.posteriors(frames))
        return mixture

    @cached_property
    def coefficients(self) -> Floats:
        """Each component's weighted log density is `quadratic_terms(frames)` times its column: (2D + 1, K)."""
        precisions = 1 / self.variances
        constant = np.log(2 * np.pi * self.variances) + np.square(self.means) * precisions
        offsets = np.log(self.weights) - 0.5 * constant.sum(axis=1)
        return np.ascontiguousarray(np.vstack([(self.means * precisions).T, -0.5 * precisions.T, offsets]))

    def log_likelihood(self, frames: Frames) -> Floats:
        """Each frame's log density: (T,)."""
        return log_sum_exp(quadratic_terms(frames) @ self.coefficients, axis=-1)

    def posteriors(self, frames: Frames) -> Floats:
        """Each component's share of each frame. (..., T, D) to (..., T, K)."""
        shares = quadratic_terms(frames) @ self.coefficients
        exp_from_peak(shares, axis=-1)
        shares /= shares.sum(axis=-1, keepdims=True)
        return shares

    def statistics(self, frames: Frames) -> Statistics:
        """frames: (..., T, D)."""
        shares = self.posteriors(frames)
        return Statistics(shares.sum(axis=-2), shares.swapaxes(-1, -2) @ frames)

    def adapted_means(self, statistics: Statistics, relevance: float) -> Floats:
        """MAP adaptation: each mean moves toward its frames, halfway once it has `relevance` of them. (..., K, D)."""
        means: Floats = (statistics.sums + relevance * self.means) / (statistics.counts[..., None] + relevance)
        return means


def quadratic_terms(frames: Frames) -> Frames:
    """Each frame, its square and a one, which turn Gaussian log densities into a matrix product: (..., 2D + 1)."""
    return np.concatenate([frames, np.square(frames), np.ones_like(frames[..., :1])], axis=-1)
