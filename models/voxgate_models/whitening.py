"""Within-speaker whitening: shrink the directions in which one voice varies with words, noise, room and microphone."""

from dataclasses import dataclass

import numpy as np

from voxgate_models.arrays import Floats


@dataclass(frozen=True)
class Whitening:
    mean: Floats
    nuisances: Floats
    """Orthogonal directions, each as long as the root of the share of it to remove: (R, D)."""

    def __call__(self, vectors: Floats) -> Floats:
        """(..., D) to vectors of unit length, whose products are cosines."""
        centred = vectors - self.mean
        return unit(centred - centred @ self.nuisances.T @ self.nuisances)


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / (np.sqrt(np.vecdot(vectors, vectors))[..., None] + np.float32(1e-20))
    return scaled
