from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxgate_models.published.catalogue import PUBLISHED
from voxgate_models.published.gaussian_selection import GaussianSelection
from voxgate_models.published.gmm import Gmm
from voxgate_models.published.lvq import Prototypes
from voxgate_models.published.mfcc import Mfcc
from voxgate_models.published.vq_gmm import thesis_tree
from voxgate_models.synthetic import Voice

NAMES = [f"voice-{number}" for number in range(8)]


@cache
def clips(front_end, seconds, seed):
    return [front_end(Voice.numbered(number).say(seconds, seed), None) for number in range(len(NAMES))]


def fitted(system):
    return system.fit(clips(system.front_end, 12, 0), NAMES), clips(system.front_end, 3, 1)


@pytest.mark.parametrize("name", PUBLISHED)
def test_each_system_names_voices_far_more_often_than_chance(name):
    system, probes = fitted(PUBLISHED[name]())
    named = system.predict(probes)
    assert np.mean(np.array(named) == NAMES) >= (0.375 if "lvq" in name else 0.75)
    assert [system.classes_[best] for best in system.decision_function(probes).argmax(axis=1)] == named


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", PUBLISHED)
def test_a_gallery_of_one_instant_of_audio_still_answers(name):
    system = PUBLISHED[name]()
    clip = system.front_end(Voice.numbered(0).say(1)[8000:8100], None)
    assert np.isfinite(system.fit([clip], ["ann"]).decision_function([clip])).all()


def test_gmm_scores_are_mean_frame_log_likelihoods():
    system, probes = fitted(PUBLISHED["lbg-gmm"]())
    expected = [Gmm.by_lbg(clip.frames, 32).log_likelihood(probes[0].frames).mean() for clip in clips(Mfcc(), 12, 0)]
    np.testing.assert_allclose(system.decision_function(probes[:1])[0], expected, rtol=1e-4)


def test_the_shortlist_is_the_best_six_by_vq_with_their_gmm_scores():
    vq, gmm, both = (fitted(PUBLISHED[name]())[0] for name in ("vq", "gmm", "vq-gmm"))
    probe = clips(Mfcc(), 3, 1)[0]
    ranking = both.rank(probe)
    assert set(ranking.speakers) == set(vq.rank(probe).speakers[:6])
    np.testing.assert_allclose(ranking.scores, gmm.decision_function([probe])[0, ranking.speakers], rtol=1e-4)


def test_gaussian_selection_that_leaves_nothing_out_picks_and_scores_the_best_as_the_full_gmms_do():
    selection, probes = fitted(GaussianSelection(tail_probability=0, best=1))
    gmm, _ = fitted(PUBLISHED["gmm"]())
    for probe in probes:
        selected, full = selection.rank(probe), gmm.rank(probe)
        assert selected.speakers.tolist() == full.speakers[:1].tolist()
        assert selected.scores[0] == pytest.approx(full.scores[0], abs=1e-3)


def test_the_thesis_never_looks_beyond_the_subgroup_that_pitch_chose():
    system, probes = fitted(PUBLISHED["distributed-vq-gmm"]())
    lowest = min(range(len(NAMES)), key=lambda number: probes[number].pitch_hz)
    assert lowest in system.rank(probes[lowest]).speakers
    assert lowest not in system.rank(replace(probes[lowest], pitch_hz=400)).speakers


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.integers(1, 700))
def test_the_tree_routes_everyone_to_their_own_subgroup_of_at_most_32(count):
    pitches_hz = np.random.default_rng(count).permutation(np.geomspace(80, 320, count, dtype=np.float32))
    leaves, edges_hz = thesis_tree(pitches_hz)
    assert sorted(np.concatenate(leaves)) == list(range(count))
    for place, leaf in enumerate(leaves):
        assert 1 <= len(leaf) <= 32
        assert set(np.searchsorted(edges_hz, pitches_hz[leaf], side="right")) == {place}


def test_a_label_for_sex_outweighs_pitch():
    system = PUBLISHED["gmm-ubm-lvq-by-gender"]()
    low = min(clips(system.front_end, 3, 1), key=lambda clip: clip.pitch_hz)
    system.fit([replace(low, sex="F"), low], ["labelled", "unlabelled"])
    assert system.predict([replace(low, sex="F"), low]) == ["labelled", "unlabelled"]


@pytest.mark.parametrize(("label", "moved_to"), [(0, [0.2, 0.4]), (1, [-0.2, -0.4])])
def test_lvq1_draws_the_nearest_prototype_to_its_own_class_and_repels_it_from_others(label, moved_to):
    prototypes = Prototypes(np.float32([[0, 0], [10, 10]]), np.arange(2))
    prototypes.learn(np.float32([[2, 4]]), np.array([label]), rate=0.1)
    np.testing.assert_allclose(prototypes.vectors, [moved_to, [10, 10]])
