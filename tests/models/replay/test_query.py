import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from tests.support.audio import encoded, written
from tests.support.rooms import in_noise, in_room, room_response
from tests.support.shared import shared
from voxgate.audio.decode import decode_all, decode_file
from voxgate.audio.limits import AudioLimits
from voxgate.audio.upload import Upload
from voxgate_models.arrays import RATE
from voxgate_models.replay.fingerprint import Fingerprint
from voxgate_models.replay.query import MOST_SEGMENTS, ReplayQuery
from voxgate_models.synthetic import Voice

VOICE = Voice.numbered(1)
RECORDING = VOICE.say(8)
HISTORY = [Fingerprint.of(VOICE.say(3, seed)) for seed in range(1, 20)]
HISTORY.insert(7, Fingerprint.of(RECORDING))
TIME = np.arange(10 * RATE) / RATE


def repeats(samples, *earlier):
    prints = [Fingerprint.of(np.float32(clip)) for clip in earlier]
    return ReplayQuery.of(np.float32(samples)).repeats(prints or HISTORY)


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
    assert repeats(decode_all([Upload(save(RECORDING[12_345:50_000]))], AudioLimits())[0][1])


def test_an_excerpt_hidden_in_fresh_speech_or_silence_is_a_repeat():
    excerpt = RECORDING[20_001:44_000]
    assert repeats(np.concatenate([VOICE.say(5, 100), excerpt, VOICE.say(5, 101)]))
    assert repeats(np.pad(excerpt, 10 * RATE))


def test_a_recording_is_a_repeat_of_its_own_excerpt():
    assert repeats(RECORDING, RECORDING[33_333:60_000])


@pytest.mark.parametrize("number", [0, 1, 2])
def test_fresh_speech_by_the_same_voice_is_not_a_repeat_of_a_long_history(number):
    voice = Voice.numbered(number)
    history = [Fingerprint.of(voice.say(3, seed)) for seed in range(40)]
    assert not any(ReplayQuery.of(voice.say(3, seed)).repeats(history) for seed in range(100, 130))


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
    assert not ReplayQuery.of(RECORDING).repeats([])


def test_a_stored_fingerprint_is_small_and_still_matches():
    stored = Fingerprint.of(RECORDING).to_bytes()
    assert len(stored) <= 250 * 8
    assert ReplayQuery.of(RECORDING[5000:50_000]).repeats([Fingerprint.from_bytes(stored)])


def test_a_short_copy_cut_between_frames_is_caught_wherever_one_cut_on_a_frame_is():
    length, frame = RATE // 2, 256
    starts = range(frame, len(RECORDING) - length, 4 * frame)
    caught = [start for start in starts if repeats(RECORDING[start : start + length])]
    assert caught and all(repeats(RECORDING[start - frame // 2 : start + length]) for start in caught)


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.integers(0, 5 * RATE), st.integers(180, 220), st.floats(0.2, 0.7), st.floats(-3, 6), st.floats(10, 30))
def test_a_copy_at_any_speed_in_a_noisy_room_is_a_repeat(start, rate, rt60_seconds, direct_db, snr_db):
    rng = np.random.default_rng(start)
    played = signal.resample_poly(RECORDING[start : start + 3 * RATE], 200, rate)
    heard = in_room(played, room_response(rng, rt60_seconds, direct_db))
    assert repeats(in_noise(heard, rng.normal(size=len(heard)), snr_db))


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 3000), st.integers(0, 300), st.sampled_from([1, -1]))
def test_an_altered_copy_is_found_wherever_its_original_lies_in_the_history(before, after, direction):
    original, others = RECORDING[: 2 * RATE], np.concatenate([each.words for each in HISTORY[8:] + HISTORY[:7]])
    history = [Fingerprint(others[:before]), Fingerprint.of(original), Fingerprint(others[before : before + after])]
    assert ReplayQuery.of(signal.resample_poly(original, 100, 107)[::direction]).repeats(history)


@pytest.mark.parametrize("padding", [VOICE.say(10, 200), np.zeros(40 * RATE)], ids=["fresh speech", "silence"])
def test_an_altered_copy_is_found_inside_a_long_probe(padding):
    assert repeats(np.concatenate([padding, signal.resample_poly(RECORDING[: 3 * RATE], 100, 94), padding]))


def test_a_very_long_probe_is_searched_in_part_for_altered_copies_and_whole_for_close_ones():
    probe = ReplayQuery.of(
        np.concatenate([np.tile(VOICE.say(10, 200), 6), RECORDING[:RATE], np.zeros(5 * RATE, np.float32)])
    )
    assert len(probe.segments) == MOST_SEGMENTS
    assert probe.repeats(HISTORY)


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 4000) | st.integers(0, 9 * RATE), st.sampled_from([0, 1e-20, 1e-4, 1]), st.integers(0, 600))
def test_noise_of_any_length_and_level_repeats_nothing(length, level, heard_frames):
    noise = np.float32(np.random.default_rng(length).uniform(-level, level, length))
    assert not ReplayQuery.of(noise).repeats([Fingerprint(HISTORY[7].words[:heard_frames])])


def real_speech(corpus, speakers):
    """The first 24 s of each speaker, as 8 recordings."""
    folder = shared("speech/background")
    with (folder / "clips.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["corpus"] == corpus]
    paths = [folder / row["path"] for row in rows if float(row["seconds"]) > 25][:speakers]
    assert len(paths) == speakers
    return [decode_file(path)[: 24 * RATE].reshape(8, -1) for path in paths]


@pytest.mark.parametrize("corpus", ["an4", "crema_d", "arabic_speech_commands"])
def test_real_people_who_repeat_their_words_are_fresh_but_copies_of_them_are_not(corpus):
    rng = np.random.default_rng(0)
    for recordings in real_speech(corpus, 4):
        prints = [Fingerprint.of(each) for each in recordings]
        for index, recording in enumerate(recordings):
            assert not ReplayQuery.of(recording).repeats(prints[:index] + prints[index + 1 :])
        copy = recordings[3]
        faster, slower = (signal.resample_poly(copy, 100, percent) for percent in (102, 96))
        for altered in (faster, slower, copy[::-1], in_room(copy, room_response(rng, 0.5, 0))):
            assert ReplayQuery.of(altered).repeats(prints)
