"""What is measured on speech in one band. Measurements of several clips add up to a speaker's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from voxgate_models.arrays import Floats, Frames
from voxgate_models.frontend import FRAME_SECONDS, MELS, Band
from voxgate_models.gmm import Gmm, Statistics
from voxgate_models.spectrum import cepstra, deltas
from voxgate_models.tdnn import Tdnn
from voxgate_models.whitening import unit

CEPSTRA: dict[Band, int] = {"wide": 30, "narrow": 22}
DELTAS = 16
MEAN_REMOVED = 0.4  # a clip's mean cepstrum is part microphone and part voice, so only part of it is subtracted
RELEVANCE = 8.0  # frames that move a component's mean halfway from the background's to their own


def mfccs(log_mels: Frames, band: Band) -> Frames:
    """Relative loudness, cepstra, and the deltas of the first few. (..., T, MEL_COUNT) to (..., T, D)."""
    in_band = log_mels[..., MELS[band]]
    loudness, shape = in_band.mean(axis=-1, keepdims=True), cepstra(in_band, CEPSTRA[band])
    loudness -= loudness.mean(axis=-2, keepdims=True)
    shape -= MEAN_REMOVED * shape.mean(axis=-2, keepdims=True)
    static = np.concatenate([loudness, shape], axis=-1)
    return np.concatenate([static, deltas(static[..., :DELTAS])], axis=-1)


@dataclass(frozen=True)
class Measurement:
    """Training measures many crops at once, so every array may have leading axes."""

    counts: Floats
    """The frames that fell to each component of the background GMM: (K,)."""
    centres: Floats
    """Their means: (K, D)."""
    moments: Floats
    """The network's: (2, units)."""

    @classmethod
    def of(cls, log_mels: Frames, band: Band, ubm: Gmm, tdnn: Tdnn) -> Self:
        statistics = ubm.statistics(mfccs(log_mels, band))
        return cls(statistics.counts, statistics.sums / statistics.counts[..., None], tdnn.moments(log_mels, band))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        counts = np.array([part.counts for part in parts])
        centres = np.einsum("ck,ckd->kd", counts / counts.sum(axis=0), np.array([part.centres for part in parts]))
        moments = np.average([part.moments for part in parts], axis=0, weights=counts.sum(axis=1))
        return cls(counts.sum(axis=0), centres, moments)

    @property
    def speech_seconds(self) -> float:
        return float(self.counts.sum()) * FRAME_SECONDS

    def supervector(self, ubm: Gmm) -> Floats:
        """How far MAP adaptation moves the background's means, scaled so that distance bounds divergence: (K * D,)."""
        means = ubm.adapted_means(Statistics(self.counts, self.centres * self.counts[..., None]), RELEVANCE)
        shifts = (means - ubm.means) * ubm.divergence_scale
        return unit(shifts.reshape(*shifts.shape[:-2], -1))

    def activations(self) -> Floats:
        """The roots of the network's moments, which are nearer Gaussian than the moments: (2 * units,)."""
        return np.sqrt(self.moments).reshape(*self.moments.shape[:-2], -1)
