"""Recordings that hold more than one clean voice, over HTTP, on real speech and the default encoder."""

from functools import cache

import numpy as np
import pytest
from scipy.signal import resample_poly

from tests.support.audio import wav
from tests.support.people import run_command
from tests.support.service import Site, problem, speaker_path
from tests.support.shared import shared
from voxgate.audio.decode import decode_file
from voxgate_models.arrays import RATE

ANN, BO, STRANGER, NEWCOMER = range(4)


@cache
def said(reader, role, start=0, count=1):
    """Clips of a LibriSpeech reader at one level: `enroll` ones last 8 s, and `same` ones 3 s."""
    folder = sorted(shared("speech/eval").glob("ls-*"))[5 * reader]
    clips = map(decode_file, sorted(folder.glob(f"{role}-*.opus"))[start : start + count])
    return np.concatenate([0.04 * clip / clip.std() for clip in clips])


def in_turn(*parts):
    return wav(np.concatenate(parts))


def call(agent, caller, leak=0.03):
    """Two sides of a telephone call, each leaking a little into the other's channel."""
    sides = np.zeros((len(agent) + len(caller), 2))
    sides[: len(agent), 0], sides[len(agent) :, 1] = 1.5 * agent, caller
    return wav(resample_poly(sides + leak * sides[:, ::-1], 1, 2), 8000)


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("office"))
    with site.app(neural_model=str(shared("peers/campplus.onnx"))) as api:
        for name, reader in {"ann": ANN, "bo": BO}.items():
            assert api.enroll(name, wav(said(reader, "enroll", count=2)))["warnings"] == []
        yield site, api


@pytest.fixture
def api(office):
    yield (api := office[1])
    api.request("DELETE", speaker_path("new"))
    api.patch("ann", enabled=True, valid_until=None)


def test_clip_in_which_two_people_take_turns_is_refused_with_the_times(api):
    turns = in_turn(said(NEWCOMER, "enroll"), said(STRANGER, "enroll"), said(NEWCOMER, "enroll", 1))
    refusal = api.try_enroll("new", turns)
    assert problem(refusal) == (409, "several_voices") and "2 voices (one at 0." in refusal.json()["detail"]
    assert api.enroll("new", turns, force=True)["status"] == "ready"


def test_stereo_call_is_enrolled_and_verified_by_channel(api):
    first = call(said(STRANGER, "enroll"), said(NEWCOMER, "enroll", count=2))
    refusal = api.try_enroll("new", first)
    assert problem(refusal) == (409, "several_voices") and "channels 1 and 2" in refusal.json()["detail"]
    api.enroll("new", first, channel=2)
    later = call(said(STRANGER, "same", count=2), said(NEWCOMER, "same", count=2))
    assert [api.verify("new", later, channel=channel)["speaker_id"] for channel in (1, 2)] == [None, "new"]
    assert [(each["channel"], each["speaker_id"]) for each in api.identify(later)["voices"]] == [(1, None), (2, "new")]
    assert problem(api.try_identify(later, channel=3)) == (422, "invalid_request")


def test_one_voice_that_moves_between_two_channels_is_one_person(api):
    assert api.enroll("new", call(said(NEWCOMER, "enroll"), said(NEWCOMER, "enroll", 1)))["status"] == "ready"


def test_second_id_is_refused_and_only_an_admin_is_told_the_first(api):
    again = wav(said(ANN, "enroll", 2))
    admin, enroller = (caller.try_enroll("new", again) for caller in (api, api.as_role("enroller")))
    assert problem(admin) == problem(enroller) == (409, "already_enrolled")
    assert "'ann'" in admin.text and "'ann'" not in enroller.text
    assert problem(api.try_enroll("bo", again))[0] == 409


@pytest.mark.parametrize("retirement", [{"enabled": False}, {"valid_until": "2020-01-01T00:00:00Z"}])
def test_two_ids_of_one_voice_are_pointed_out_and_a_retired_one_locks_nobody_out(
    api, office, retirement, monkeypatch, capsys
):
    api.enroll("new", wav(said(ANN, "enroll", 1, 2)), force=True)
    assert [api.read(f"{speaker_path(name)}/lookalikes")["items"] for name in ("ann", "bo")] == [["new"], []]
    checked = run_command(monkeypatch, capsys, "check", "--data-dir", office[0].settings().data_dir)
    assert checked.status == 0 and "'ann' and 'new' have the same voice" in checked.out
    probe = wav(said(ANN, "same"))
    assert api.identify(probe)["reason"] == "uncertain"
    api.patch("ann", **retirement)
    assert api.identify(probe)["speaker_id"] == "new"


def test_member_is_found_before_or_after_a_stranger_with_the_times(api):
    member, stranger = said(ANN, "same"), said(STRANGER, "same", count=2)
    for clip, start in ((in_turn(member, stranger), 0), (in_turn(stranger, member), 6)):
        answer = api.identify(clip)
        assert (answer["speaker_id"], answer["audio"]["voices"]) == ("ann", 2)
        [spans] = [voice["spans"] for voice in answer["voices"] if voice["speaker_id"] == "ann"]
        assert (spans[0][0], spans[-1][1]) == pytest.approx((start, start + 3), abs=0.9)
        assert answer["threshold"] > api.identify(wav(member))["threshold"]


def test_two_members_are_asked_to_speak_alone_and_a_door_is_not_told_why(api):
    both = in_turn(said(ANN, "same", count=2), said(BO, "same", count=2))
    answer, at_door = api.identify(both), api.as_role("door", "*").identify(both)
    assert (answer["decision"], answer["reason"], answer["speaker_id"]) == ("retry", "several_voices", None)
    assert [voice["speaker_id"] for voice in answer["voices"]] == ["ann", "bo"]
    assert (at_door["reason"], at_door["audio"]["voices"], "voices" in at_door) == ("uncertain", 2, False)


def test_verify_allows_a_television_but_not_someone_talking_round_the_speaker(api):
    member, other = said(ANN, "same", 1), said(STRANGER, "enroll", count=2)[: 12 * RATE]
    television = 0.3 * other + np.pad(member, (RATE, len(other) - len(member) - RATE))
    assert api.verify("ann", wav(television))["decision"] == "match"
    assert api.verify("ann", in_turn(member, other))["reason"] == "several_voices"


def test_replay_is_found_in_the_members_part_and_a_shared_chime_is_none(api):
    door, seconds = api.as_role("door", "*"), np.arange(RATE) / RATE
    chime = np.concatenate([0.3 * np.sin(2 * np.pi * hz * seconds) * np.exp(-3 * seconds) for hz in (659, 523)])
    fresh = [door.identify(in_turn(chime, np.zeros(RATE // 4), said(BO, "same", take))) for take in (2, 3)]
    assert [answer["speaker_id"] for answer in fresh] == ["bo", "bo"]
    assert door.identify(in_turn(said(STRANGER, "same", count=2), said(BO, "same", 2)))["reason"] == "replay"


def test_a_word_from_a_barred_member_gets_what_a_strangers_would(api):
    api.patch("ann", enabled=False)
    door = api.as_role("door", "*")
    told = [door.identify(wav(said(reader, "same", 4)[RATE // 2 :][: 5 * RATE // 4])) for reader in (ANN, STRANGER)]
    assert {(answer["decision"], answer["reason"]) for answer in told} == {("retry", "too_short")}
