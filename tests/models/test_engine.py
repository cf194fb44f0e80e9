"""The engine on synthetic voices."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from voxgate_models.arrays import RATE
from voxgate_models.background import Background
from voxgate_models.engine import Engine
from voxgate_models.gallery import FIRST_RING, Gallery
from voxgate_models.synthetic import Voice
from voxgate_models.voiceprint import ClipSummary, Voiceprint

MEMBERS = range(12)
SECONDS = np.arange(3 * RATE) / RATE


@cache
def engine():
    return Engine.load()


def say(voice, seconds=3, seed=9):
    return Voice.numbered(voice).say(seconds, seed)


def by_telephone(samples):
    line = signal.sosfilt(signal.butter(4, (300, 3400), "bandpass", fs=RATE, output="sos"), samples)
    return signal.resample_poly(signal.resample_poly(line, 1, 2), 2, 1).astype(np.float32)


def summary(samples):
    return engine().summarise(engine().hear(samples))


@cache
def voiceprint(voice):
    return engine().train([summary(say(voice, 8, seed)) for seed in range(2)])


@cache
def gallery():
    return Gallery.planted({f"v{voice}": voiceprint(voice) for voice in MEMBERS})


def recognise(samples, among=None, **options):
    among = among or gallery()
    options = {"max_false_accept": 0.001, "could_match": among.size} | options
    return engine().recognise(engine().hear(np.asarray(samples, np.float32)), among, **options)


@pytest.mark.parametrize("voice", MEMBERS)
def test_member_is_named(voice):
    verdict = recognise(say(voice))
    assert (verdict.decision, verdict.speaker_id) == ("match", f"v{voice}")
    assert [each.score for each in verdict.candidates] == sorted((c.score for c in verdict.candidates), reverse=True)


def test_stranger_is_refused_by_a_gallery_of_one():
    verdict = recognise(say(1), Gallery.planted({"v0": voiceprint(0)}))
    assert (verdict.decision, verdict.reason, verdict.speaker_id) == ("no_match", "unknown_voice", None)
    assert verdict.candidates[0].speaker_id == "v0"


def test_claim_is_scored_as_in_identification():
    verdict = recognise(say(2), claim=("v2", voiceprint(2)), could_match=1)
    assert verdict.speaker_id == "v2"
    assert verdict.score == pytest.approx(recognise(say(2)).score, abs=1e-3)
    assert recognise(say(3), claim=("v2", voiceprint(2)), could_match=1).decision == "no_match"


def test_voice_under_two_ids_is_not_named_but_can_claim_either():
    twins = Gallery.planted({"a": voiceprint(1), "b": voiceprint(1)})
    assert recognise(say(1), twins).reason == "uncertain"
    assert recognise(say(1), twins, claim=("b", voiceprint(1)), could_match=1).speaker_id == "b"


def test_threshold_rises_with_the_gallery_and_with_a_stricter_rate():
    by_size = [engine().threshold(0.001, size) for size in (1, 3, 100, 630, 100_000)]
    assert by_size == sorted(set(by_size))
    assert engine().threshold(0.01, 100) < engine().threshold(0.001, 100) < engine().threshold(0.0001, 100)


def test_search_stops_at_the_nearest_subgroups_when_sure_and_widens_when_not():
    crowd = {f"far{n}": replace(voiceprint(n % 3 + 3), pitch_hz=70.0 + n % 90) for n in range(2 * FIRST_RING)}
    large = Gallery.planted(crowd | {"v1": voiceprint(1)})
    found = recognise(say(1), large)
    assert found.speaker_id == "v1"
    assert found.search.rescored < found.search.speakers < large.size
    assert recognise(say(6), large).search.speakers == large.size


def test_speaker_filed_far_from_their_pitch_is_still_found():
    crowd = {f"near{n}": replace(voiceprint(n % 3 + 3), pitch_hz=200.0 + n % 30) for n in range(2 * FIRST_RING)}
    assert recognise(say(1), Gallery.planted(crowd | {"v1": replace(voiceprint(1), pitch_hz=70.0)})).speaker_id == "v1"


def test_speech_with_no_pitch_searches_everyone():
    large = Gallery.planted({f"v{n}": replace(voiceprint(1), pitch_hz=80.0 + n / 3) for n in range(2 * FIRST_RING)})
    assert [sum(group.size for group in ring) for ring in large.rings_around(None)] == [large.size]


def test_telephone_call_is_met_in_its_own_band():
    call = by_telephone(say(1))
    assert (engine().hear(call).band, engine().hear(say(1)).band) == ("narrow", "wide")
    assert recognise(call).speaker_id == "v1"


def test_speaker_enrolled_by_telephone_is_found_from_wide_speech():
    phoned = engine().train([summary(by_telephone(say(1, 16, seed=0)))])
    assert set(phoned.bands) == {"narrow"}
    mixed = Gallery.planted({"v0": voiceprint(0), "v1": phoned})
    assert [recognise(say(voice), mixed).speaker_id for voice in (0, 1)] == ["v0", "v1"]
    assert recognise(say(1), Gallery.planted({"v1": phoned})).speaker_id == "v1"
    assert recognise(say(1), mixed, claim=("v1", phoned), could_match=1).speaker_id == "v1"


def melody():
    hz = 220 * 2 ** (np.array([0, 4, 7, 12, 7, 4, 2, 5, 9, 5])[(SECONDS / 0.3).astype(int)] / 12)
    phase = 2 * np.pi * np.cumsum(hz) / RATE
    return 0.2 * np.exp(-8 * (SECONDS % 0.3)) * sum(np.sin(order * phase) / order for order in range(1, 9))


NOT_SPEECH = {
    "silence": lambda: np.zeros(3 * RATE),
    "nothing": lambda: np.zeros(0),
    "click": lambda: np.eye(1, 3 * RATE, RATE)[0],
    "tone": lambda: 0.3 * np.sin(2 * np.pi * 440 * SECONDS),
    "beeps": lambda: 0.3 * np.sin(2 * np.pi * 1000 * SECONDS) * (SECONDS % 0.5 < 0.3),
    "siren": lambda: 0.3 * signal.chirp(SECONDS % 1, 400, 1, 1400) * (SECONDS % 1 < 0.8),
    "buzzer": lambda: 0.3 * signal.sawtooth(2 * np.pi * 120 * SECONDS) * (SECONDS % 1 < 0.7),
    "noise": lambda: np.random.default_rng(0).normal(0, 0.1, 3 * RATE),
    "bursts of noise": lambda: np.random.default_rng(0).normal(0, 0.1, 3 * RATE) * (SECONDS % 0.6 < 0.35),
    "melody": melody,
    "babble": lambda: sum(say(voice, seed=voice) for voice in range(8)) / 4,
}


@pytest.mark.parametrize("sound", NOT_SPEECH)
def test_other_sounds_are_not_speech(sound):
    verdict = recognise(NOT_SPEECH[sound]())
    assert (verdict.decision, verdict.reason, verdict.candidates) == ("retry", "no_speech", ())


def test_half_a_second_of_speech_is_too_short():
    clip = np.pad(say(1)[RATE : RATE + RATE // 2], RATE)
    assert (recognise(clip).decision, recognise(clip).reason) == ("retry", "too_short")


def test_odd_clip_is_picked_out_wherever_it_stands():
    own, odd = [summary(say(11, 8, seed)) for seed in range(3)], summary(say(8, 8))
    assert engine().other_voice(own, []) is None
    assert [engine().other_voice([*own[:at], odd, *own[at:]], []) for at in range(4)] == [0, 1, 2, 3]
    assert engine().other_voice([odd, odd], own) == 0


def test_voice_that_is_enrolled_already_is_pointed_out():
    again = [summary(say(2, 8, seed=5))]
    assert engine().lookalike(again, gallery(), other_than="new") == "v2"
    assert engine().lookalike(again, gallery(), other_than="v2") is None


def test_stored_forms_score_as_the_originals_do():
    clips = [ClipSummary.from_bytes(summary(say(1, 8, seed)).to_bytes()) for seed in range(2)]
    stored = Voiceprint.from_bytes(engine().train(clips).to_bytes())
    scores = [recognise(say(1), Gallery.planted({"v1": each})).score for each in (stored, voiceprint(1))]
    assert scores[0] == pytest.approx(scores[1], abs=0.05)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.sampled_from(MEMBERS), st.floats(0.003, 2), st.floats(-0.2, 0.2))
def test_volume_and_offset_hardly_move_a_score(voice, gain, offset):
    assert recognise(gain * (say(voice) + offset)).score == pytest.approx(recognise(say(voice)).score, abs=0.5)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2 * RATE), st.integers(0, RATE), st.integers(0, RATE))
def test_any_excerpt_gets_a_finite_answer(length, start, silence):
    verdict = recognise(np.pad(say(0)[start : start + length], silence))
    assert verdict.speaker_id in (None, "v0")
    assert all(np.isfinite(candidate.score) for candidate in verdict.candidates)


def test_file_that_is_no_background_model_is_refused_by_name(tmp_path):
    (path := tmp_path / "notes.txt").write_text("hello")
    with pytest.raises(ValueError, match=r"notes\.txt"):
        Background.load(path)


def test_other_background_model_needs_its_own_calibration():
    shipped = Background.shipped()
    other = replace(shipped, tdnn=replace(shipped.tdnn, top=replace(shipped.tdnn.top, bias=shipped.tdnn.top.bias + 1)))
    with pytest.raises(ValueError, match="voxgate calibrate"):
        Engine.load(other)
