"""Grouping speech into voices, with an encoder that is told who speaks when."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.vectors import built_in_engine, directions, embeddings_of
from voxgate_models.arrays import unit
from voxgate_models.encoders.encoder import Encoding
from voxgate_models.features.mel import FRAME_SECONDS, HOP, MEL_COUNT
from voxgate_models.features.speech import Speech
from voxgate_models.speakers.diarization import MOST_SEGMENTS, group_into_voices


class Oracle:
    """Reads each frame's speaker from its power, and answers with their noisy mean direction."""

    calls = 0

    def encode(self, window):
        self.calls += 1
        people, counts = np.unique(window.speech_power[:, 0].astype(int), return_counts=True)
        mixed = unit(sum(count * directions(person) for person, count in zip(people, counts, strict=True)))
        return Encoding(embeddings_of(unit(mixed + 0.7 * directions(5, self.calls))).astype(np.float32), 0, 9)


def grouped(turns, oracle=None):
    """Each voice's frames, labelled with who really spoke them. turns: (person, seconds)."""
    truth = np.concatenate([np.full(round(seconds / FRAME_SECONDS), person) for person, seconds in turns])
    speech = replace(
        Speech.detected(np.zeros(0, np.float32)),
        frames=np.arange(len(truth)),
        samples=np.zeros((len(truth) + 1) * HOP, np.float32),
        power=np.broadcast_to(truth[:, None].astype(np.float32), (len(truth), MEL_COUNT)),
        is_pause=np.zeros(len(truth), bool),
    )
    voices = group_into_voices(speech, oracle or Oracle(), built_in_engine().calibration.back_end)
    return [truth[voice.frames] for voice in voices]


@pytest.mark.parametrize("seconds", [3, 5, 24, 200])
def test_one_person_is_one_voice_at_any_length(seconds):
    assert len(grouped([(1, seconds)])) == 1


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(st.lists(st.floats(4, 9), min_size=4, max_size=6), st.integers(2, 4))
def test_people_who_take_turns_are_told_apart_in_order(lengths, people):
    voices = grouped([(turn % people + 1, seconds) for turn, seconds in enumerate(lengths)])
    assert [np.bincount(voice).argmax() for voice in voices] == list(range(1, people + 1))
    assert all(np.bincount(voice).max() > 0.8 * len(voice) for voice in voices)


def test_a_short_probe_is_not_encoded_and_a_long_one_at_bounded_cost():
    short, long = Oracle(), Oracle()
    grouped([(1, 3.5)], short), grouped([(1, 600)], long)
    assert (short.calls, long.calls) == (0, MOST_SEGMENTS)
