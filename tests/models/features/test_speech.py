"""What counts as speech, and how it is cut into windows."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxgate_models.arrays import RATE
from voxgate_models.features.repetition import fresh_share
from voxgate_models.features.speech import Speech
from voxgate_models.synthetic import Voice

SECONDS = np.arange(RATE) / RATE
NOISE = np.random.default_rng(0).standard_normal(RATE)
SPOKEN = Voice.numbered(0).say(3, seed=1)


def quiet(seconds):
    return 2e-4 * np.resize(NOISE, int(seconds * RATE))


def detected(*parts):
    return Speech.detected(np.concatenate(parts).astype(np.float32))


def tones(*hz, decay=0):
    return sum(0.3 * np.sin(2 * np.pi * each * SECONDS) for each in hz) * np.exp(-decay * SECONDS)


OTHER_SOUNDS = {
    "beep": tones(880),
    "low buzzer": tones(220, 440, 660),
    "chime": np.concatenate([tones(659, 1318, decay=3), tones(523, 1046, decay=3)]),
    "keypad": np.concatenate([part for hz in (697, 852, 770) for part in (tones(hz, 1336)[:1900], quiet(0.1))]),
    "bang": 0.5 * NOISE * np.exp(-10 * SECONDS),
}


@pytest.mark.parametrize("sound", OTHER_SOUNDS)
@pytest.mark.parametrize("gain", [1, 0.1])
def test_loud_sound_neither_counts_as_speech_nor_hides_it(sound, gain):
    before = np.concatenate([OTHER_SOUNDS[sound], gain * quiet(0.6)])
    speech, alone = detected(before, gain * SPOKEN), detected(gain * quiet(0.6), gain * SPOKEN)
    assert speech.spans[0][0] > len(before) / RATE - 0.2
    assert speech.seconds == pytest.approx(alone.seconds, rel=0.15)
    assert np.abs(speech.window().samples).max() <= np.abs(gain * SPOKEN).max() + 1e-3


def test_the_other_side_of_a_call_leaking_through_is_not_speech():
    speech = detected(SPOKEN, quiet(1), 0.05 * Voice.numbered(1).say(4, seed=2))
    assert speech.spans[-1][1] < 4.6


def test_silence_between_phrases_is_left_out_of_windows_and_spans():
    speech = detected(SPOKEN[: RATE + RATE // 2], quiet(10), SPOKEN[RATE + RATE // 2 :])
    [part] = speech.divided(3)
    assert len(part.window().samples) < 4 * RATE
    assert [(round(start / 1.5), round(end / 1.5)) for start, end in speech.spans] == [(0, 1), (8, 9)]


@settings(derandomize=True, deadline=None, database=None, max_examples=15)
@given(seconds=st.floats(0.5, 20), window=st.sampled_from([1.7, 3]))
def test_windows_share_out_all_the_speech_and_are_near_their_length(seconds, window):
    speech = detected(np.resize(SPOKEN, int(seconds * RATE)))
    parts = speech.divided(window)
    assert np.array_equal(np.concatenate([part.frames for part in parts]), speech.frames)
    assert all(min(seconds, window) / 2 < len(part.window().samples) / RATE < 1.7 * window for part in parts)


@pytest.mark.parametrize("period", [24_000, 24_123, 40_001])
def test_a_loop_counts_once_and_fresh_speech_in_full(period):
    looped, fresh = detected(np.tile(SPOKEN[:period], 12)), detected(Voice.numbered(0).say(15, seed=3))
    assert looped.seconds * fresh_share(looped) < 2 * period / RATE
    assert fresh_share(fresh) == 1
