import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from tests.support.audio import encoded, written
from voxgate.audio.decode import decode_all
from voxgate.audio.limits import AudioLimits
from voxgate.audio.upload import Upload
from voxgate_models.arrays import RATE
from voxgate_models.replay.fingerprint import Fingerprint
from voxgate_models.replay.probe import Probe
from voxgate_models.synthetic import Voice

VOICE = Voice.numbered(1)
RECORDING = VOICE.say(8)
HISTORY = [Fingerprint.of(VOICE.say(3, seed)) for seed in range(1, 20)]
HISTORY.insert(7, Fingerprint.of(RECORDING))
TIME = np.arange(10 * RATE) / RATE


def repeats(samples, *earlier):
    prints = [Fingerprint.of(np.float32(clip)) for clip in earlier]
    return Probe.of(np.float32(samples)).repeats(prints or HISTORY)


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 6 * RATE), st.integers(3 * RATE // 2, 8 * RATE), st.floats(-60, 12))
def test_any_excerpt_at_any_volume_is_a_repeat(start, length, gain_db):
    assert repeats(np.clip(RECORDING[start : start + length] * 10 ** (gain_db / 20), -1, 1))


@pytest.mark.parametrize(
    "save",
    [
        lambda samples: encoded(samples, "mp3", "libmp3lame", bit_rate=32000),
        lambda samples: encoded(samples, "ogg", "libopus", bit_rate=16000),
        lambda samples: encoded(samples, "adts", "aac", bit_rate=32000),
        lambda samples: written(samples, "WAV", "ULAW", 8000),
    ],
    ids=["mp3", "opus", "aac", "mu-law"],
)
def test_a_re_encoded_excerpt_is_a_repeat(save):
    assert repeats(decode_all([Upload(save(RECORDING[12_345:50_000]))], AudioLimits())[0])


def test_an_excerpt_hidden_in_fresh_speech_or_silence_is_a_repeat():
    excerpt = RECORDING[20_001:44_000]
    assert repeats(np.concatenate([VOICE.say(5, 100), excerpt, VOICE.say(5, 101)]))
    assert repeats(np.pad(excerpt, 10 * RATE))


def test_a_recording_is_a_repeat_of_its_own_excerpt():
    assert repeats(RECORDING, RECORDING[33_333:60_000])


def test_fresh_speech_by_the_same_voice_is_not_a_repeat():
    assert not any(repeats(VOICE.say(3, seed)) for seed in range(100, 150))


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 5 * RATE), st.integers(180, 220), st.sampled_from([1, -1]))
def test_an_excerpt_at_any_speed_within_a_tenth_and_in_either_direction_is_a_repeat(start, rate, direction):
    assert repeats(signal.resample_poly(RECORDING[start : start + 2 * RATE], 200, rate)[::direction])


@pytest.mark.parametrize(
    "background",
    [
        0 * TIME,
        0.2 + 0 * TIME,
        sum(0.01 * np.sin(2 * np.pi * 50 * harmonic * TIME) for harmonic in range(1, 30)),
        sum(0.01 * np.sin(2 * np.pi * 60 * harmonic * TIME) for harmonic in range(1, 30, 2)),
        np.random.default_rng(0).normal(0, 0.003, len(TIME)),
    ],
    ids=["silence", "offset", "50 Hz buzz", "60 Hz buzz", "room tone"],
)
def test_a_shared_background_neither_makes_nor_hides_a_repeat(background):
    first, second = (background + np.pad(VOICE.say(2, seed), 4 * RATE) for seed in (1, 2))
    assert not repeats(second, first)
    assert repeats(first[777:], first)


@pytest.mark.parametrize("length", [0, 1, 2000, 2400, 3 * RATE])
def test_silence_does_not_repeat_itself(length):
    assert not repeats(np.zeros(length), np.zeros(length))


def test_nothing_is_a_repeat_of_nothing():
    assert not Probe.of(RECORDING).repeats([])


def test_a_stored_fingerprint_is_small_and_still_matches():
    stored = Fingerprint.of(RECORDING).to_bytes()
    assert len(stored) <= 250 * 8
    assert Probe.of(RECORDING[5000:50_000]).repeats([Fingerprint.from_bytes(stored)])


def test_a_fingerprint_holds_neither_level_nor_polarity():
    assert Fingerprint.of(-RECORDING / 16).to_bytes() == Fingerprint.of(RECORDING).to_bytes()


def test_a_short_copy_cut_between_frames_is_caught_wherever_one_cut_on_a_frame_is():
    length, frame = RATE // 2, 256
    starts = range(frame, len(RECORDING) - length, 4 * frame)
    caught = [start for start in starts if repeats(RECORDING[start : start + length])]
    assert caught and all(repeats(RECORDING[start - frame // 2 : start + length]) for start in caught)
