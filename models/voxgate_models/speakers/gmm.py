"""A speaker's GMM: a component for each listening condition, with equal weights and one shared spherical variance.

The means have unit length. So a component's log density is the frame's dot product with its mean, divided by the
variance, plus a term that is the same for every speaker and cancels in a likelihood ratio.
"""

import numpy as np

from voxgate_models.arrays import Floats, Frames, log_sum_exp, unit

RELEVANCE = 8.0  # MAP adaptation: with this many windows, a component lies halfway from the speaker's mean to its own


def adapted_means(frames: Floats) -> Floats:
    """Each condition's mean, MAP-adapted from the speaker's overall mean. (W, conditions, D) to (conditions, D)."""
    return unit(frames.sum(axis=0) + RELEVANCE * frames.mean(axis=(0, 1)))


def mean_log_likelihoods(frames: Frames, means: Floats, variance: float) -> Floats:
    """The frames' mean log-likelihood under each speaker's GMM. frames: (T, D); means: (S, K, D); returns (S,)."""
    speakers, components, dimensions = means.shape
    log_densities = (frames / np.float32(variance)) @ means.reshape(-1, dimensions).T
    by_component = np.ascontiguousarray(log_densities.reshape(-1, components).T)
    per_frame = log_sum_exp(by_component, axis=0).reshape(len(frames), speakers)
    mean: Floats = per_frame.sum(axis=0) / len(frames) - np.log(np.float32(components))
    return mean
