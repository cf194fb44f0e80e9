"""Within-class covariance normalisation: shrink the directions in which one speaker's vectors vary."""

from collections.abc import Sequence

import numpy as np

from voxgate_models.arrays import Floats


def wccn(speakers: Sequence[Floats], floor: float) -> Floats:
    """The matrix that whitens the within-speaker covariance. speakers: each one's vectors, (N, D); returns (D, D).

    Every eigenvalue is first raised by `floor` times their mean, so that a direction in which the training speakers
    happened to vary little is not trusted too much.
    """
    deviations = np.concatenate([vectors - vectors.mean(axis=0) for vectors in speakers])
    variances, directions = np.linalg.eigh((deviations.T @ deviations).astype(np.float64))
    whitening: Floats = (directions / np.sqrt(variances / variances.mean() + floor)).astype(np.float32)
    return whitening
