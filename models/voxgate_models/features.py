"""The front end's result in one band: MFCCs of the restored spectrum, and what the network noticed on the way."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from voxgate_models.arrays import Floats, Frames
from voxgate_models.frontend import MELS, Band
from voxgate_models.spectrum import cepstra, deltas
from voxgate_models.tdnn import Tdnn

# More would follow the harmonics, which move from day to day.
CEPSTRA: dict[Band, int] = {"wide": 24, "narrow": 18}
DELTAS = 16
MEAN_REMOVED = 0.25  # a clip's mean cepstrum is part microphone and part voice, so only part of it is subtracted


@dataclass(frozen=True)
class Features:
    """Training takes many crops at once, so every array may have leading axes."""

    frames: Frames
    moments: Floats
    """The mean and mean square of the network's top units: (2, units)."""
    damage: Floats
    """How much the network's corrections varied: about 0.2 for clean speech and 1 in an echoing room. A scalar."""

    @classmethod
    def of(cls, log_mels: Frames, band: Band, tdnn: Tdnn) -> Self:
        moments, restored = tdnn.listen(log_mels, band)
        corrections = (restored - log_mels[..., 1 : 1 + restored.shape[-2], :])[..., MELS[band]]
        return cls(_mfccs(restored, band), moments, np.sqrt(corrections.var(axis=-2).mean(axis=-1)))


def activations(moments: Floats) -> Floats:
    """Each top unit's mean, then each one's root mean square: (2 * units,)."""
    return np.concatenate([moments[..., 0, :], np.sqrt(moments[..., 1, :] + np.float32(1e-4))], axis=-1)


def _mfccs(log_mels: Frames, band: Band) -> Frames:
    """Relative loudness, cepstra, and the deltas of the first few. (..., T, MEL_COUNT) to (..., T, D)."""
    in_band = log_mels[..., MELS[band]]
    loudness, shape = in_band.mean(axis=-1, keepdims=True), cepstra(in_band, CEPSTRA[band])
    loudness -= loudness.mean(axis=-2, keepdims=True)
    shape -= MEAN_REMOVED * shape.mean(axis=-2, keepdims=True)
    static = np.concatenate([loudness, shape], axis=-1)
    return np.concatenate([static, deltas(static[..., :DELTAS])], axis=-1)
