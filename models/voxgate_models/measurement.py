"""What is measured on speech in one band. Measurements of several clips add up to a speaker's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from voxgate_models.arrays import Floats, Frames
from voxgate_models.features import Features
from voxgate_models.frontend import FRAME_SECONDS
from voxgate_models.gmm import Gmm, Statistics
from voxgate_models.whitening import unit

CODEBOOK_FRAMES = 400  # a codebook is trained on at most this many frames, spread over all the speech
RELEVANCE = 3.0  # frames that move a component's mean halfway from the background's to their own


@dataclass(frozen=True)
class Measurement:
    """Training measures many crops at once, so every array may have leading axes."""

    counts: Floats
    """The frames that fell to each component of the background GMM: (K,)."""
    centres: Floats
    """Their means: (K, D)."""
    moments: Floats
    damage: Floats
    frames: Frames
    """These three as in `Features`; the frames may be a sample."""

    @classmethod
    def of(cls, features: Features, ubm: Gmm) -> Self:
        statistics = ubm.statistics(features.frames)
        centres = statistics.sums / statistics.counts[..., None]
        return cls(statistics.counts, centres, features.moments, features.damage, features.frames)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """All the speech of some clips, with at most CODEBOOK_FRAMES of its frames."""
        counts, frames = np.array([part.counts for part in parts]), np.concatenate([part.frames for part in parts])
        shares = counts.sum(axis=1) / counts.sum()
        return cls(
            counts.sum(axis=0),
            np.einsum("ck,ckd->kd", counts / counts.sum(axis=0), np.array([part.centres for part in parts])),
            np.tensordot(shares, [part.moments for part in parts], axes=1),
            shares @ np.array([part.damage for part in parts]),
            frames[:: -(-len(frames) // CODEBOOK_FRAMES)],
        )

    @property
    def speech_seconds(self) -> float:
        return float(self.counts.sum()) * FRAME_SECONDS

    def supervector(self, ubm: Gmm) -> Floats:
        """Which way MAP adaptation moves each of the background's means, weighted by how sure it is: (K * D,).

        How far it moves them is left out, since a few sounds said in an odd way would outweigh the rest.
        """
        means = ubm.adapted_means(Statistics(self.counts, self.centres * self.counts[..., None]), RELEVANCE)
        ways = unit((means - ubm.means) * ubm.divergence_scale)
        ways *= (self.counts / (self.counts + RELEVANCE) * np.sqrt(ubm.weights))[..., None]
        return unit(ways.reshape(*ways.shape[:-2], -1))
