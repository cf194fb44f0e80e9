"""Scores and decisions, on made-up embeddings."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.vectors import built_in_engine, directions, gallery_of, recognise, summary, utterance, voiceprint
from voxgate_models.arrays import unit
from voxgate_models.search.gallery import Gallery
from voxgate_models.speakers.summary import ClipSummary
from voxgate_models.speakers.voiceprint import Voiceprint


def test_member_is_named_with_candidates_in_order():
    verdict = recognise(utterance(3), gallery_of(range(12)))
    assert (verdict.decision, verdict.speaker_id, len(verdict.candidates)) == ("match", "v3", 5)
    assert [each.score for each in verdict.candidates] == sorted((c.score for c in verdict.candidates), reverse=True)


def test_stranger_is_refused_by_a_gallery_of_one():
    verdict = recognise(utterance(1), gallery_of([0]))
    assert (verdict.decision, verdict.reason, verdict.speaker_id) == ("no_match", "unknown_voice", None)
    assert verdict.candidates[0].speaker_id == "v0"


def test_claim_passes_for_its_own_speaker_alone():
    gallery, claim = gallery_of(range(12)), ("v2", voiceprint(2, seed=2))
    assert [recognise(utterance(voice), gallery, claim=claim).speaker_id for voice in (2, 3, 99)] == ["v2", None, None]


def test_claim_fails_when_another_speaker_fits_clearly_better():
    relative = unit(directions(1) + 0.6 * directions(2))
    claim = "relative", voiceprint(relative)
    assert recognise(utterance(1, spread=0.2), Gallery.empty(), claim=claim).decision == "match"
    assert recognise(utterance(1, spread=0.2), gallery_of([1]), claim=claim).decision == "no_match"


def test_what_the_whole_gallery_shares_is_no_evidence():
    """A shared microphone makes a stranger pass for one member, but not among several who have it too."""
    microphone = 3 * directions(50)
    members = {f"v{each}": voiceprint(unit(microphone + directions(each)), seed=each) for each in range(6)}
    stranger = utterance(unit(microphone + directions(9)))
    assert recognise(stranger, Gallery.planted({"v0": members["v0"]})).decision == "match"
    assert recognise(stranger, Gallery.planted(members)).decision != "match"


def test_voice_under_two_ids_is_not_named_but_can_claim_either():
    own = {"a": voiceprint(1), "b": voiceprint(1, seed=1)}
    twins = Gallery.planted(own | {"c": voiceprint(2)})
    verdict = recognise(utterance(1), twins)
    assert (verdict.reason, set(verdict.twins)) == ("uncertain", {"a", "b"})
    assert [recognise(utterance(1), twins, claim=claim).speaker_id for claim in own.items()] == ["a", "b"]
    assert recognise(utterance(1), twins, passed_over={"a"}).speaker_id == "b"
    assert recognise(utterance(2), twins).twins == ()


@pytest.mark.parametrize(("options", "reason"), [({"seconds": 0.9}, "too_short"), ({"pitch_hz": None}, "whispered")])
def test_a_word_or_a_whisper_may_match_but_is_not_called_unknown(options, reason):
    member, stranger = (recognise(utterance(voice, **options), gallery_of([0])) for voice in (0, 1))
    assert (member.speaker_id, stranger.decision, stranger.reason) == ("v0", "retry", reason)


def test_flawed_speech_never_matches():
    verdict = recognise(replace(utterance(0), flaw="too_noisy"), gallery_of([0]))
    assert (verdict.decision, verdict.reason, verdict.speaker_id) == ("retry", "too_noisy", None)


def test_longer_probes_and_enrolments_score_higher():
    by_probe = [recognise(utterance(0, windows, spread=1.5), gallery_of([0])).score for windows in (1, 3, 10)]
    galleries = (Gallery.planted({"v0": voiceprint(0, windows=windows, spread=3)}) for windows in (2, 8, 40))
    by_enrolment = [recognise(utterance(0), gallery).score for gallery in galleries]
    assert by_probe == sorted(by_probe) and by_enrolment == sorted(by_enrolment)


def test_stored_forms_score_as_the_originals_do():
    stored = Voiceprint.from_bytes(built_in_engine().train([ClipSummary.from_bytes(summary(1).to_bytes())]).to_bytes())
    scores = [recognise(utterance(1), Gallery.planted({"v1": each})).score for each in (stored, voiceprint(1))]
    assert scores[0] == pytest.approx(scores[1], abs=0.02)


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(st.lists(st.integers(1, 40), max_size=15, unique=True), st.floats(0, 2))
def test_enrolling_other_people_never_raises_a_score(others, likeness):
    heard, claim = utterance(unit(likeness * directions(0) + directions(99))), ("v0", voiceprint(0))
    alone, among = (recognise(heard, gallery_of(people), claim=claim).score for people in ([], others))
    assert np.isfinite(among) and among <= alone + 1e-4
