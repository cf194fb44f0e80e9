"""The built-in engine from audio to verdict, on synthetic voices."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from tests.support.vectors import built_in_engine as engine
from voxgate_models.arrays import RATE
from voxgate_models.encoders.built_in.encoder import BuiltInEncoder
from voxgate_models.engine import Engine
from voxgate_models.search.gallery import Gallery
from voxgate_models.speakers.utterance import MOST_WINDOWS
from voxgate_models.synthetic import Voice

MEMBERS = range(8)
SECONDS = np.arange(3 * RATE) / RATE


def say(voice, seconds=3, seed=9):
    return Voice.numbered(voice).say(seconds, seed)


def by_telephone(samples):
    line = signal.sosfilt(signal.butter(4, (300, 3400), "bandpass", fs=RATE, output="sos"), samples)
    return signal.resample_poly(signal.resample_poly(line, 1, 2), 2, 1).astype(np.float32)


def voiceprint(samples):
    return engine().train([engine().summarise(engine().hear(samples))])


@cache
def gallery(line=np.asarray):
    return Gallery.planted({f"v{voice}": voiceprint(line(say(voice, 12, 0))) for voice in MEMBERS})


def recognise(samples, among=None):
    return engine().recognise(engine().hear(np.asarray(samples, np.float32)), among or gallery(), 0.001, len(MEMBERS))


@pytest.mark.parametrize("probe", [np.asarray, by_telephone], ids=["wide probe", "telephone probe"])
@pytest.mark.parametrize("enrolment", [np.asarray, by_telephone], ids=["wide", "telephone"])
def test_members_come_first_in_either_band(enrolment, probe):
    first = [recognise(probe(say(voice)), gallery(enrolment)).candidates[0].speaker_id for voice in MEMBERS]
    assert sum(name == f"v{voice}" for voice, name in enumerate(first)) >= len(MEMBERS) - 1


def test_telephone_call_is_noticed_at_any_sample_rate():
    assert [engine().hear(each).speech.band for each in (by_telephone(say(1)), say(1))] == ["narrow", "wide"]


def test_noise_raises_the_measure_of_degradation():
    noise = np.random.default_rng(0).normal(0, say(1).std() / 2, 3 * RATE).astype(np.float32)
    assert engine().hear(say(1)).quality.degradation + 0.1 < engine().hear(say(1) + noise).quality.degradation


def test_the_same_audio_gives_the_same_voiceprint():
    assert voiceprint(say(1, 8)).to_bytes() == voiceprint(say(1, 8)).to_bytes()


def test_long_recording_is_encoded_in_a_bounded_number_of_windows():
    heard = engine().hear(np.tile(say(1, 10), 20))
    assert len(heard.embeddings) == MOST_WINDOWS and heard.quality.speech_seconds > 120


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


def test_file_that_is_no_background_model_is_refused_by_name_with_the_remedy(tmp_path):
    (path := tmp_path / "notes.txt").write_text("hello")
    with pytest.raises(ValueError, match=r"notes\.txt is not a background model.*train-background"):
        BuiltInEncoder.load(path)


def test_other_background_model_needs_its_own_calibration():
    shipped = BuiltInEncoder.load()
    with pytest.raises(ValueError, match="voxgate calibrate"):
        Engine.load(replace(shipped, degradation=replace(shipped.degradation, bias=shipped.degradation.bias + 1)))
