"""The front end's result in one band: MFCCs of the restored spectrum, and what the network noticed on the way."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from voxgate_models.arrays import Floats, Frames, mean_over_time
from voxgate_models.frontend import CEPSTRAL, MELS, Band
from voxgate_models.spectrum import deltas
from voxgate_models.tdnn import Tdnn

DELTAS = 16
RESTORATION = 0.7  # the share of the network's correction that is applied: all of it smooths away some of the voice
MEAN_REMOVED = 0.35  # a clip's mean cepstrum is part microphone and part voice, so only part of it is subtracted


@dataclass(frozen=True)
class Features:
    """Training takes many crops at once, so every array may have leading axes."""

    frames: Frames
    moments: Floats
    """The mean and mean square of the network's top units: (2, units)."""
    damage: Floats
    """How much the network's corrections varied: about 0.2 for clean speech and 1.5 in an echoing room. A scalar."""

    @classmethod
    def of(cls, log_mels: Frames, band: Band, tdnn: Tdnn) -> Self:
        moments, corrections = tdnn.listen(log_mels, band)
        restored = log_mels[..., 1 : 1 + corrections.shape[-2], :] @ CEPSTRAL[band] + RESTORATION * corrections
        return cls(_mfccs(restored), moments, _damage(corrections, band))


def activations(moments: Floats) -> Floats:
    """Each top unit's mean, then each one's root mean square: (2 * units,)."""
    return np.concatenate([moments[..., 0, :], np.sqrt(moments[..., 1, :] + np.float32(1e-4))], axis=-1)


def _mfccs(static: Frames) -> Frames:
    """Relative loudness, cepstra, and the deltas of the first few. Overwrites `static`."""
    mean = mean_over_time(static)[..., None, :]
    mean[..., 1:] *= MEAN_REMOVED
    static -= mean
    return np.concatenate([static, deltas(static[..., :DELTAS])], axis=-1)


def _damage(corrections: Frames, band: Band) -> Floats:
    """The corrections' spread over time in an average mel band, had they been made there."""
    variances = mean_over_time(np.square(corrections - mean_over_time(corrections)[..., None, :]))
    bands = MELS[band].stop - MELS[band].start
    spread: Floats = np.sqrt(variances[..., 0] + variances[..., 1:].sum(axis=-1) / int(bands))
    return spread
