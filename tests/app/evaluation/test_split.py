import numpy as np
import pytest

from tests.support.audio import wav
from voxgate.corpus.reader import Recording
from voxgate.evaluation.galleries import closed_sets, gallery_sizes, open_sets
from voxgate.evaluation.split import Amounts, Probe, Speaker, split_speaker
from voxgate_models.arrays import RATE


@pytest.fixture
def record(tmp_path):
    def record(number, seconds=3, session=None, **columns):
        """A file whose every sample tells its number."""
        path = tmp_path / f"{number}-{len(list(tmp_path.iterdir()))}.wav"
        path.write_bytes(wav(np.full(seconds * RATE, number / 100)))
        return Recording("ann", path, session, columns=columns)

    return record


def sides(speaker):
    probes = [probe.samples for probe in speaker.probes]
    return tuple([round(100 * samples[0]) for samples in side] for side in (speaker.enrolment, probes))


@pytest.mark.parametrize(
    ("files", "seconds", "enrolled"), [(10, 3, 8), (10, 1, 8), (10, 12, 2), (3, 3, 2), (2, 3, 1), (1, 30, 1)]
)
def test_files_are_enrolled_until_there_is_enough_and_the_rest_are_tested(record, files, seconds, enrolled):
    numbers = list(range(1, files + 1))
    speaker = split_speaker([record(number, seconds) for number in numbers], Amounts())
    assert sides(speaker) == (numbers[:enrolled], numbers[enrolled:])
    assert sum(map(len, speaker.enrolment)) <= 24 * RATE
    assert all(len(probe.samples) <= 5 * RATE and probe.other_session is None for probe in speaker.probes)


def test_no_probe_shares_a_session_with_the_enrolment_when_there_are_others(record):
    speaker = split_speaker([record(n, 12, session) for n, session in enumerate("abbbc", 1)], Amounts())
    assert sides(speaker) == ([2, 3], [1, 5])
    assert all(probe.other_session for probe in speaker.probes)


def test_a_tables_roles_are_followed(record):
    recordings = [record(1, 3, "a", role="test"), record(2, 3, "a", role="Enroll"), record(3, 3, "b", role="test")]
    speaker = split_speaker(recordings, Amounts())
    assert sides(speaker) == ([2], [1, 3])
    assert [probe.other_session for probe in speaker.probes] == [False, True]


def test_a_copy_of_an_enrolment_file_is_never_tested(record):
    speaker = split_speaker([record(1, 24), record(1, 24), record(2)], Amounts())
    assert sides(speaker) == ([1], [2])
    assert "same audio" in speaker.skipped[0]


def test_unreadable_files_are_listed_and_the_others_used(record):
    recordings = [record(n, 3, session) for n, session in enumerate("aabb", 1)]
    recordings[0].path.write_text("not audio")
    recordings[1].path.unlink()
    speaker = split_speaker(recordings, Amounts())
    assert sides(speaker) == ([3], [4])
    assert all(bad.path.name in reason for bad, reason in zip(recordings[:2], speaker.skipped, strict=True))


CROWD = [Speaker(str(n), None, probes=[Probe(np.zeros(1), None)] * (n < 11)) for n in range(15)]


@pytest.mark.parametrize("size", [1, 4, 11, 13, 15])
def test_everyone_is_tested_once_in_a_full_gallery_that_holds_them(size):
    draws = closed_sets(CROWD, size)
    assert sorted(int(name) for draw in draws for name in draw.tested) == list(range(11))
    assert all(len(set(draw.enrolled)) == size and set(draw.tested) <= set(draw.enrolled) for draw in draws)


def test_each_folds_members_are_strangers_to_the_other():
    first, second = open_sets(CROWD, 15)
    assert len(first.enrolled) == len(second.enrolled) == 5
    assert set(first.enrolled) <= set(second.tested) - set(second.enrolled)


def test_no_gallery_is_larger_than_the_corpus():
    assert (gallery_sizes([], 70), gallery_sizes([630, 10, 100], 70)) == ([10, 50, 70], [10, 70])
