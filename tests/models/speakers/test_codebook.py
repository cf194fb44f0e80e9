import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from voxgate_models.speakers.codebook import lbg, mean_distortion, quantise


def test_lbg_finds_the_centres_of_separate_clusters():
    centres = np.float32([[10, 10], [20, 22], [50, 48], [60, 63]])
    frames = np.repeat(centres, 100, axis=0) + np.random.default_rng(0).standard_normal((400, 2), np.float32)
    assert cdist(centres, lbg(frames, 4)).min(axis=1).max() < 0.3


def test_lbg_leaves_little_more_distortion_than_k_means():
    frames = np.random.default_rng(0).normal(1, [3, 2, 1, 1], (2000, 4)).astype(np.float32)
    k_means = KMeans(32, n_init=1, random_state=0).fit(frames).inertia_ / len(frames)
    assert mean_distortion(frames, lbg(frames, 32)[None])[0] < 1.15 * k_means


def test_fewer_frames_than_code_vectors_still_give_a_full_codebook():
    frames = np.float32([[1, 2], [3, 1], [-2, 5]])
    codebook = lbg(frames, 32)
    assert codebook.shape == (32, 2)
    assert abs(mean_distortion(frames, codebook[None])[0]) < 1e-4


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(st.integers(1, 30), st.integers(1, 4), st.integers(1, 8), st.integers(2, 6))
def test_distortion_and_cells_agree_with_scipy(count, speakers, size, dimensions):
    rng = np.random.default_rng(count)
    frames = rng.standard_normal((count, dimensions), np.float32)
    codebooks = rng.standard_normal((speakers, size, dimensions), np.float32)
    distances = np.stack([cdist(frames, codebook, "sqeuclidean") for codebook in codebooks])
    np.testing.assert_allclose(mean_distortion(frames, codebooks), distances.min(axis=2).mean(axis=1), atol=1e-4)
    np.testing.assert_array_equal(quantise(frames, codebooks[0]), distances[0].argmin(axis=1))
