from collections import Counter
from functools import partial

import pytest
from scipy.signal import resample_poly

from tests.support.audio import encoded, wav
from tests.support.door import ADMITTED, LONG_AGO, REPLAY, UNKNOWN, at_once, told
from tests.support.people import ADA, BEN, CLEO
from tests.support.service import enrolment, speaker_path, speech, wait_until
from voxgate.door.replay import search_for_replay
from voxgate_models.synthetic import Voice


def test_recording_opens_one_door_once_and_fresh_speech_goes_on_working(api, door):
    assert told(api.identify(speech(ADA))) == ADMITTED  # an admin's question uses nothing up
    assert told(door.identify(speech(ADA))) == ADMITTED
    copy = encoded(0.3 * Voice.numbered(ADA).say(3, seed=100)[5555:], "mp3", "libmp3lame")
    other_door = api.as_role("door", "*")
    for answer in (door.identify(speech(ADA)), other_door.identify(copy), other_door.verify("ada", copy)):
        assert told(answer) == REPLAY and answer["speaker_id"] is answer["name"] is answer["metadata"] is None
    assert (api.events()[0]["speaker_id"], api.events()[0]["reason"]) == ("ada", "replay")
    assert told(door.identify(speech(ADA, seed=101))) == told(api.identify(speech(ADA))) == ADMITTED


def test_enrolled_clip_is_a_replay_even_after_it_is_removed(api, door):
    second = speech(ADA, 8, 1)
    added = api.enroll("ada", second)["enrollments"][1]
    assert api.request("DELETE", f"{speaker_path('ada')}/enrollments/{added['id']}").status_code == 204
    assert told(door.identify(enrolment(ADA))) == told(door.identify(second)) == REPLAY


def test_old_clip_is_still_a_replay_after_its_removal_and_a_sweep(site, api, door):
    second = speech(ADA, 8, 1)
    added = api.enroll("ada", second)["enrollments"][1]
    door.identify(speech(BEN))  # this fingerprint's expiry shows that the sweep has run
    site.sql(f"UPDATE fingerprints SET created_at = {LONG_AGO}")
    assert api.request("DELETE", f"{speaker_path('ada')}/enrollments/{added['id']}").status_code == 204
    with site.app():
        wait_until(lambda: len(site.sql("SELECT id FROM fingerprints WHERE speaker_id = 'ben'")) == 1)
    assert told(door.identify(second)) == REPLAY
    assert len(site.sql(f"SELECT id FROM fingerprints WHERE created_at > {LONG_AGO}")) == 1


@pytest.mark.parametrize(("percent_speed", "direction"), [(102, 1), (96, 1), (100, -1)])
def test_faster_slower_or_reversed_copy_is_a_replay(door, percent_speed, direction):
    samples = Voice.numbered(ADA).say(3, seed=100)
    assert told(door.identify(wav(samples))) == ADMITTED
    assert told(door.identify(wav(resample_poly(samples, 100, percent_speed)[::direction]))) == REPLAY


def test_copy_admitted_elsewhere_between_the_search_and_the_transaction_is_a_replay(api, door, monkeypatch):
    samples, other_door = Voice.numbered(ADA).say(3, seed=100), api.as_role("door", "lobby")

    def search_then_admit_the_original(database, vault, caller, entry, probe):
        search = search_for_replay(database, vault, caller, entry, probe)
        monkeypatch.undo()
        assert not search.found and told(other_door.identify(wav(samples))) == ADMITTED
        return search

    monkeypatch.setattr("voxgate.recognition.conclude.search_for_replay", search_then_admit_the_original)
    assert told(door.identify(wav(resample_poly(samples, 100, 102)))) == REPLAY


def test_replay_of_someone_not_allowed_looks_like_a_stranger_and_opens_no_other_door(api, door):
    for _ in range(2):
        assert told(door.identify(speech(CLEO))) == told(door.verify("cleo", speech(CLEO))) == UNKNOWN
    assert (api.events()[0]["reason"], api.events()[0]["detail"]) == (
        "not_allowed",
        {"because": "zone", "replay": True},
    )
    assert told(api.as_role("door", "*").identify(speech(CLEO))) == REPLAY


def test_recording_sent_to_several_doors_at_once_is_admitted_once(site, api, door):
    with site.app() as replica:
        for seed in (100, 101, 102):
            doors, clip = [each.as_role("door", "lobby") for each in (api, replica) * 3], speech(ADA, seed=seed)
            answers = at_once([partial(each.identify, clip) for each in doors])
            assert Counter(map(told, answers)) == {ADMITTED: 1, REPLAY: 5}


def test_probe_is_forgotten_after_its_time_and_an_enrolled_clip_is_not(site, door):
    door.identify(speech(ADA))
    site.sql(f"UPDATE fingerprints SET created_at = {LONG_AGO}")
    door.identify(speech(BEN))
    with site.app():
        wait_until(lambda: len(site.sql("SELECT id FROM fingerprints")) == 4)
    assert told(door.identify(speech(ADA))) == ADMITTED
    assert told(door.identify(enrolment(ADA))) == told(door.identify(speech(BEN))) == REPLAY


def test_erasure_removes_fingerprints(site, api, door):
    door.identify(speech(ADA))
    api.request("DELETE", speaker_path("ada"))
    assert sorted(site.sql("SELECT speaker_id FROM fingerprints")) == [("ben",), ("cleo",)]
