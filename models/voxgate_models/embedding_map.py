"""Where voices in general lie among a neural model's embeddings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxgate_models.arrays import Floats
from voxgate_models.whitening import unit


@dataclass(frozen=True)
class EmbeddingMap:
    centre: tuple[float, ...]
    kinds: tuple[tuple[float, ...], ...]
    """The means of a few clusters of voices, around the centre. A tight cluster, such as children, has a long one."""

    def compare(self, embedding: Floats, others: Floats) -> tuple[Floats, Floats]:
        """The cosine of the embedding with each of the others, and how much their kinds of voice could explain."""
        centre, kinds = self._arrays
        own, theirs = unit(embedding - centre), unit(others - centre)
        return theirs @ own, 0.5 * ((kinds @ own).max() + (theirs @ kinds.T).max(axis=1))

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats]:
        return np.array(self.centre, np.float32), np.array(self.kinds, np.float32)
