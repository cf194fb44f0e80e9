"""Thresholds, from made-up strangers whose true rates are known."""

import numpy as np
import pytest
from scipy import stats

from voxgate_models.scoring.likelihood_ratio import Evidence
from voxgate_models.training.calibration.stranger_model import fit_stranger_model
from voxgate_models.training.calibration.thresholds import operating_points, speakers_needed, strictest_rate
from voxgate_models.training.calibration.trials import Trials

COUNT, SPEAKERS = 80_000, 200
SPEAKER, SCENE = np.arange(COUNT) % SPEAKERS, np.arange(COUNT) // (COUNT // 2)
NORMAL = np.random.default_rng(0).standard_normal(COUNT)


def trials(is_member=False, **evidence):
    columns = {name: evidence.get(name, np.zeros(COUNT)) for name in Evidence._fields}
    return Trials(Evidence(**columns), np.resize(is_member, COUNT), SPEAKER, SCENE, 0 * SCENE, 1 + 0 * SCENE)


def threshold(scores, rate=0.001):
    return dict(operating_points(scores, trials(), SPEAKERS))[rate]


@pytest.mark.parametrize("rate", [0.1, 0.01, 0.001])
def test_threshold_holds_the_rate_in_the_hardest_scene_with_a_little_to_spare(rate):
    assert 0.5 * rate < stats.norm.sf(threshold(NORMAL + 2 * SCENE, rate) - 2) <= rate


def test_errors_that_come_from_one_look_alike_count_for_more_than_scattered_ones():
    scattered, concentrated = NORMAL.clip(max=2), NORMAL.clip(max=2)
    scattered[:20] = concentrated[np.flatnonzero(SPEAKER == 0)[:20]] = 5
    assert threshold(scattered) < 5 < threshold(concentrated)


@pytest.mark.parametrize("rate", [0.03, 0.01, 0.001, 0.0001])
def test_speakers_asked_for_can_show_the_rate(rate):
    assert strictest_rate(speakers_needed(rate)) <= rate < 3 / (speakers_needed(rate) - 1) / (speakers_needed(rate) - 2)


def test_fit_learns_how_much_a_shared_telephone_lifts_strangers():
    is_member = np.arange(COUNT) % 5 == 0
    own = NORMAL + 5 * is_member + 3 * SCENE
    rivals = np.full(COUNT, -100.0)
    model = fit_stranger_model(
        trials(is_member, log_likelihood=own, both_narrow=SCENE, rivals=rivals), 0.001, 40_000, 0.03
    )
    assert model.both_narrow == pytest.approx(3, abs=0.5)
