"""Vector quantization: LBG codebooks, and the distortion they leave."""

import numpy as np

from voxgate_models.arrays import Floats, Frames, Indices

SPLIT = 0.01
MIN_IMPROVEMENT = 0.01


def squared_distances(frames: Frames, codebook: Floats) -> Floats:
    """frames: (T, D); codebook: (K, D); returns (T, K)."""
    distances: Floats = frames @ (-2 * codebook.T)
    distances += np.einsum("kd,kd->k", codebook, codebook)
    distances += np.einsum("td,td->t", frames, frames)[:, None]
    return distances


def quantise(frames: Frames, codebook: Floats) -> Indices:
    """Each frame's nearest code vector: (T,)."""
    cells: Indices = squared_distances(frames, codebook).argmin(axis=1)
    return cells


def lbg(frames: Frames, size: int = 32) -> Floats:
    """Linde, Buzo and Gray's codebook: split every vector and refine, until there are `size`, a power of two."""
    codebook: Floats = frames.mean(axis=0, keepdims=True)
    while len(codebook) < size:
        codebook = _refined(frames, np.concatenate([codebook * (1 + SPLIT), codebook * (1 - SPLIT)]))
    return codebook


def _refined(frames: Frames, codebook: Floats) -> Floats:
    previous = np.inf
    while True:
        distances = squared_distances(frames, codebook)
        cells = distances.argmin(axis=1)
        members = np.eye(len(codebook), dtype=np.float32)[cells]
        counts = np.bincount(cells, minlength=len(codebook)).astype(np.float32)[:, None]
        codebook = np.where(counts > 0, members.T @ frames / np.maximum(counts, 1), codebook)
        distortion = max(float(np.vdot(members, distances)), 0.0)
        if not distortion < (1 - MIN_IMPROVEMENT) * previous:
            return codebook
        previous = distortion


def mean_distortion(frames: Frames, codebooks: Floats) -> Floats:
    """Mean squared distance from each frame to each speaker's nearest code vector.

    frames: (T, D); codebooks: (S, K, D); returns (S,).
    """
    speakers, size, dimensions = codebooks.shape
    distances = squared_distances(codebooks.reshape(-1, dimensions), frames).reshape(speakers, size, -1)
    distortion: Floats = distances.min(axis=1).mean(axis=1)
    return distortion
