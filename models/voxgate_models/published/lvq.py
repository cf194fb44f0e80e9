"""Kohonen's learning vector quantization, LVQ1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.cluster import KMeans

from voxgate_models.arrays import Floats, Indices
from voxgate_models.speakers.codebook import quantise

LEARNING_RATE = 0.05  # at the first step; it falls in a straight line to zero
PROTOTYPES_A_STEP = 16  # vectors are taken in batches, small enough that two seldom share a nearest prototype


@dataclass(frozen=True)
class Prototypes:
    vectors: Floats
    """(P, D)"""
    classes: Indices
    """In rising order: (P,)."""

    @classmethod
    def trained(cls, examples: Sequence[Floats], count: int, steps_each: int) -> Self:
        """Start from k-means within each class, then take `steps_each` LVQ1 steps for each prototype.

        examples: each class's vectors, (N, D).
        """
        starts = [KMeans(min(count, len(own)), n_init=1, random_state=0).fit(own).cluster_centers_ for own in examples]
        prototypes = cls(np.concatenate(starts), _classes(starts))
        vectors, classes = np.concatenate(examples), _classes(examples)
        steps, batch = steps_each * len(prototypes.classes), max(len(prototypes.classes) // PROTOTYPES_A_STEP, 1)
        order = np.resize(np.random.default_rng(0).permutation(len(vectors)), steps)
        for step in range(0, steps, batch):
            chosen = order[step : step + batch]
            prototypes.learn(vectors[chosen], classes[chosen], LEARNING_RATE * (1 - step / steps))
        return prototypes

    def learn(self, vectors: Floats, classes: Indices, rate: float) -> None:
        """Move each vector's nearest prototype toward it if their classes agree, and away from it if not."""
        nearest = quantise(vectors, self.vectors)
        rates = np.where(self.classes[nearest] == classes, rate, -rate).tolist()
        for vector, winner, signed_rate in zip(vectors, nearest, rates, strict=True):
            self.vectors[winner] += signed_rate * (vector - self.vectors[winner])


def _classes(groups: Sequence[Floats]) -> Indices:
    return np.repeat(np.arange(len(groups)), [len(group) for group in groups])
