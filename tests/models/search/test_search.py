"""The two stages of a search, each checked against its textbook definition."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from tests.support.vectors import directions, gallery_of, recognise, utterance, voiceprint
from voxgate_models.search.gallery import FIRST_RING, Gallery
from voxgate_models.search.rescoring import Ranking
from voxgate_models.search.shortlist import SHORTLIST, shortlist_by_distortion
from voxgate_models.speakers.codebook import mean_distortion

CROWD = range(100, 100 + 2 * FIRST_RING)


@pytest.fixture(scope="module")
def crowd():
    subgroups = gallery_of(CROWD).subgroups.values()
    return {name: own for each in subgroups for name, own in zip(each.speaker_ids, each.voiceprints, strict=True)}


@settings(derandomize=True, deadline=None, database=None, max_examples=20)
@given(size=st.integers(1, 120), windows=st.integers(1, 5))
def test_shortlist_is_the_speakers_with_the_least_vq_distortion(crowd, size, windows):
    members = dict(list(crowd.items())[:size])
    frames = directions(size, shape=(windows,))
    distortions = mean_distortion(frames, np.array([each.codebook for each in members.values()]))
    shortlist = shortlist_by_distortion(frames, list(Gallery.planted(members).subgroups.values()))
    assert set(shortlist) == {list(members)[at] for at in np.argsort(distortions)[:SHORTLIST]}


def test_rescoring_gives_the_log_likelihood_ratios_of_spherical_gaussian_mixtures():
    shortlist, variance = {"a": voiceprint(1), "b": voiceprint(2)}, 0.04
    frames = np.array([directions(2), directions(3)])

    def log_likelihood(means):
        densities = stats.norm.logpdf(frames[:, None].astype(float), means, variance**0.5).sum(axis=-1)
        return special.logsumexp(densities, axis=1, b=1 / len(means)).mean()

    ranking = Ranking.rescored(frames, shortlist, variance)
    assert ranking.speaker_ids == ["b", "a"]
    expected = log_likelihood(shortlist["b"].gmm_means) - log_likelihood(shortlist["a"].gmm_means)
    assert ranking.log_likelihoods[0] - ranking.log_likelihoods[1] == pytest.approx(expected, abs=1e-3)


def test_speaker_with_a_wrong_codebook_is_never_found(crowd):
    right = voiceprint(1)
    wrong = replace(right, codebook=-right.codebook)
    named = [recognise(utterance(1), Gallery.planted(crowd | {"v1": each})).speaker_id for each in (right, wrong)]
    assert named == ["v1", None]


def test_gmms_and_not_codebooks_choose_among_the_shortlist():
    one, two = voiceprint(1), voiceprint(2)
    swapped = {"v1": replace(one, gmm_means=two.gmm_means), "v2": replace(two, gmm_means=one.gmm_means)}
    assert recognise(utterance(1), Gallery.planted(swapped)).speaker_id == "v2"


def test_search_stops_at_the_nearest_subgroups_when_sure_and_widens_when_not(crowd):
    gallery = Gallery.planted(crowd | {"v1": voiceprint(1)})
    found = recognise(utterance(1), gallery)
    assert found.speaker_id == "v1"
    assert found.search.rescored == SHORTLIST < found.search.speakers < gallery.size
    assert recognise(utterance(2), gallery).search.speakers == gallery.size


@pytest.mark.parametrize("pitch_hz", [400.0, None])
def test_speaker_is_found_far_from_their_pitch_or_with_none(crowd, pitch_hz):
    gallery = Gallery.planted(crowd | {"v1": voiceprint(1, pitch_hz=70.0)})
    verdict = recognise(utterance(1, pitch_hz=pitch_hz), gallery)
    assert (verdict.speaker_id, verdict.search.speakers) == ("v1", gallery.size)
