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

CEPSTRA: dict[Band, int] = {"wide": 24, "narrow": 18}  # more follow the harmonics, which move from day to day
DELTAS = 16
CODEBOOK_FRAMES = 400  # a codebook is trained on at most this many frames, spread over all the speech
MEAN_REMOVED = 0.25  # a clip's mean cepstrum is part microphone and part voice, so only part of it is subtracted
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
    damage: Floats
    """How much the network's corrections varied: about 0.2 for clean speech and 1 in an echoing room. A scalar."""
    frames: Frames
    """The MFCCs themselves, or a sample of them: (T, D)."""

    @classmethod
    def of(cls, log_mels: Frames, band: Band, ubm: Gmm, tdnn: Tdnn) -> Self:
        moments, restored = tdnn.listen(log_mels, band)
        frames = mfccs(restored, band)
        statistics = ubm.statistics(frames)
        corrections = (restored - log_mels[..., 1 : 1 + restored.shape[-2], :])[..., MELS[band]]
        damage = np.sqrt(corrections.var(axis=-2).mean(axis=-1))
        return cls(statistics.counts, statistics.sums / statistics.counts[..., None], moments, damage, frames)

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
        """How far MAP adaptation moves the background's means, scaled so that distance bounds divergence: (K * D,)."""
        means = ubm.adapted_means(Statistics(self.counts, self.centres * self.counts[..., None]), RELEVANCE)
        shifts = (means - ubm.means) * ubm.divergence_scale
        return unit(shifts.reshape(*shifts.shape[:-2], -1))

    def activations(self) -> Floats:
        """Each top unit's mean, then each one's root mean square: (2 * units,)."""
        return np.concatenate([self.moments[..., 0, :], np.sqrt(self.moments[..., 1, :] + np.float32(1e-4))], axis=-1)
