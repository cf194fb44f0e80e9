import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special
from sklearn.mixture import GaussianMixture

from voxgate_models.arrays import log_sum_exp
from voxgate_models.published.gmm import Gmm


@pytest.fixture
def frames():
    rng = np.random.default_rng(0)
    return np.concatenate([rng.normal(rng.normal(0, 1.5, 5), rng.uniform(0.7, 1.5, 5), (200, 5)) for _ in range(4)])


def scikit_learn_after(rounds, start, frames):
    weights = start.weights.astype(float)
    return GaussianMixture(
        len(weights),
        covariance_type="diag",
        max_iter=rounds,
        tol=0,
        reg_covar=0,
        weights_init=weights / weights.sum(),
        means_init=start.means,
        precisions_init=1 / start.variances,
    ).fit(frames)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("rounds", [1, 10])
def test_em_and_likelihoods_agree_with_scikit_learn(frames, rounds):
    single = frames.astype(np.float32)
    start = Gmm.by_lbg(single, 4)
    ours, theirs = start.refined(single, rounds), scikit_learn_after(rounds, start, frames)
    np.testing.assert_allclose(ours.weights, theirs.weights_, atol=1e-4)
    np.testing.assert_allclose(ours.means, theirs.means_, atol=1e-3)
    np.testing.assert_allclose(ours.variances, theirs.covariances_, atol=1e-3)
    np.testing.assert_allclose(ours.log_likelihood(single), theirs.score_samples(frames), atol=1e-3)
    np.testing.assert_allclose(ours.posteriors(single), theirs.predict_proba(frames), atol=1e-3)


def test_an_lbg_cell_becomes_a_component():
    gmm = Gmm.by_lbg(np.float32([[1], [3], [1], [3], [10], [14]]), 2)
    order = np.argsort(gmm.means[:, 0])
    np.testing.assert_allclose(gmm.weights[order], [2 / 3, 1 / 3], atol=1e-4)
    np.testing.assert_allclose(gmm.means[order, 0], [2, 12], atol=1e-4)
    np.testing.assert_allclose(gmm.variances[order, 0], [1, 4], atol=1e-3)


def test_map_adaptation_matches_a_worked_example():
    ubm = Gmm(np.float32([0.5, 0.5]), np.float32([[-1], [1]]), np.float32([[1], [1]]))
    # The second component's posterior is 1 / (1 + exp(-2x)): 1/2 at 0, and 3/4 at x = ln(3) / 2.
    x = np.log(3) / 2
    counts, averages = np.array([0.75, 1.25]), np.array([0.25 * x / 0.75, 0.75 * x / 1.25])
    alphas = counts / (counts + 16)
    adapted = ubm.adapted_means(ubm.statistics(np.float32([[0], [x]])), relevance=16)
    np.testing.assert_allclose(adapted[:, 0], alphas * averages + (1 - alphas) * [-1, 1], atol=1e-6)


def test_identical_frames_still_give_finite_likelihoods():
    frames = np.ones((40, 3), np.float32)
    assert np.isfinite(Gmm.by_lbg(frames, 4).refined(frames, 3).log_likelihood(frames + 1)).all()


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(st.lists(st.floats(-1e4, 1e4, width=32), min_size=1, max_size=20))
def test_log_sum_exp_agrees_with_scipy(logs):
    np.testing.assert_allclose(log_sum_exp(np.float32([logs]), 1), special.logsumexp(logs), rtol=1e-5, atol=1e-5)
