"""The main job over HTTP, on real speech."""

import pytest

from tests.support.audio import wav
from tests.support.service import Site, problem
from tests.support.shared import shared
from voxgate.audio.decode import decode_file
from voxgate.corpus.reader import read_corpus
from voxgate_models.arrays import RATE

MEMBERS, STRANGERS = slice(0, 30, 3), slice(1, 30, 3)


def readers():
    return [folder for folder in sorted(shared("speech/eval").glob("ls-*")) if any(folder.glob("other-*"))]


def clips(folder, role, count):
    return [path.read_bytes() for path in sorted(folder.glob(f"{role}-*.opus"))[:count]]


@pytest.fixture(scope="module")
def enrolled(tmp_path_factory):
    """Ten readers, enrolled with the built-in engine."""
    site = Site(tmp_path_factory.mktemp("readers"))
    with site.app() as api:
        for folder in readers()[MEMBERS]:
            assert api.enroll(folder.name, *clips(folder, "enroll", 3))["status"] == "ready"
    return site


def answers(api, folders, role):
    return [(folder.name, api.identify(clip)) for folder in folders for clip in clips(folder, role, 3)]


def admitted(answered):
    return sum(answer["speaker_id"] == name for name, answer in answered) / len(answered)


def test_members_are_admitted_and_strangers_are_not(enrolled):
    with enrolled.app() as api:
        assert admitted(answers(api, readers()[MEMBERS], "same")) >= 0.5
        assert [answer["speaker_id"] for _, answer in answers(api, readers()[STRANGERS], "same")] == [None] * 30


def test_another_readers_clip_is_refused_as_a_different_voice(enrolled):
    sex = {recording.speaker: recording.sex for recording in read_corpus(shared("speech/eval"))}
    member = readers()[MEMBERS][0]
    stranger = next(folder for folder in readers()[STRANGERS] if sex[folder.name] != sex[member.name])
    with enrolled.app() as api:
        assert problem(api.try_enroll(member.name, *clips(stranger, "enroll", 1))) == (409, "different_voice")


def test_real_noise_and_a_crowd_talking_cannot_be_enrolled(enrolled):
    noises = [decode_file(path)[: 8 * RATE] for path in shared("speech/eval/conditions").glob("noise-*")]
    talkers = [decode_file(folder / "enroll-01.opus")[: 7 * RATE] for folder in readers()[:6]]
    with enrolled.app() as api:
        for sound in (*noises, sum(talker / talker.std() for talker in talkers) / 50):
            assert problem(api.try_enroll("nobody", wav(sound))) == (422, "no_speech")
            assert api.identify(wav(sound))["reason"] == "no_speech"


def test_network_is_turned_on_and_off_without_enrolling_again(enrolled):
    with enrolled.app(neural_model=str(shared("peers/campplus.onnx"))) as api:
        same, other = (answers(api, readers()[MEMBERS], role) for role in ("same", "other"))
        strangers = answers(api, readers()[STRANGERS], "other")
    assert admitted(same + other) >= 0.9
    assert {answer["search"]["neural"] for _, answer in same + other} == {True}
    assert {(answer["speaker_id"], answer["search"]["neural"]) for _, answer in strangers} == {(None, True)}
    with enrolled.app() as api:
        without = answers(api, readers()[MEMBERS], "other")
    assert not any(answer["search"]["neural"] for _, answer in without)
    assert 0 < admitted(without) < admitted(other)
