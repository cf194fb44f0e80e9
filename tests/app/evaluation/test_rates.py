import numpy as np
import pytest
from sklearn.metrics import roc_curve

from voxgate.evaluation.rates import Tradeoff, share
from voxgate.evaluation.trials import Trial


def trial(speaker, score=0.0, member=True, right=True):
    named = str(speaker) if member and right else "someone else"
    return Trial(str(speaker), member, None, named, score, None, None, None, False)


def top1(trials):
    return share(trials, lambda each: each.right)


def test_a_clean_sweep_is_not_reported_as_certain():
    rate = top1([trial(n) for n in range(10)])
    assert (rate.value, rate.low, rate.high) == (100, pytest.approx(72.25, abs=0.01), 100)  # Wilson: 10 / (10 + 1.96²)


def test_the_interval_widens_when_errors_come_from_a_few_speakers():
    spread = top1([trial(n % 10, right=n >= 100) for n in range(500)])
    bunched = top1([trial(n // 50, right=n >= 100) for n in range(500)])
    assert spread.value == bunched.value == 80
    assert bunched.high - bunched.low > 3 * (spread.high - spread.low)


def test_the_curve_agrees_with_scikit_learn_even_with_tied_scores():
    members = np.arange(300) % 2 == 0
    scores = (np.random.default_rng(0).normal(size=300) + 2 * members).round(1)
    strangers_in, missed = Tradeoff([trial(n, scores[n], members[n]) for n in range(300)]).curve()
    false_positive, true_positive, _ = roc_curve(members, scores, drop_intermediate=False)
    np.testing.assert_allclose([strangers_in, 1 - missed], [false_positive, true_positive], atol=1e-12)


def test_a_member_who_is_misnamed_or_unscored_is_missed_at_every_threshold():
    members = [trial(0, 9.0, right=False), trial(1, -np.inf, right=False), trial(2, 8.0), trial(3, 7.0), trial(4, 5.0)]
    tradeoff = Tradeoff(members + [trial(n, score, member=False) for n, score in enumerate((6.0, 1.0, 2.0, 3.0), 5)])
    assert tradeoff.admitted_at(0.01).value == 40
    assert tradeoff.threshold_at(0.01) == 7
    assert tradeoff.equal_error_rate().value == 40
