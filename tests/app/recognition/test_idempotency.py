from datetime import timedelta
from functools import partial

import pytest

from tests.support.door import ADMITTED, LONG_AGO, REPLAY, at_once, fail, told, wait_seconds
from tests.support.people import ADA, BEN, STRANGER
from tests.support.service import problem, speaker_path, speech, wait_until
from tests.support.stored import shift_times


def send(caller, clip, idempotency_key="once", path="/v1/identify"):
    return caller.request("POST", path, {"Idempotency-Key": idempotency_key}, content=clip)


def test_repeats_get_the_first_answer_from_any_replica_and_make_one_event(site, api, door):
    clip = speech(ADA)
    with site.app() as replica:
        for caller in (door, api):
            responses = at_once([partial(send, each, clip) for each in (caller, replica.with_key(caller.key)) * 3])
            assert told(responses[0].json()) == ADMITTED
            assert all(response.json() == responses[0].json() for response in responses)
    assert len(api.events(kind="identify")) == 2


def test_another_key_question_or_audio_is_judged_anew(api, door):
    assert told(send(door, speech(ADA)).json()) == ADMITTED
    assert send(door, speech(STRANGER)).json()["speaker_id"] is None
    assert send(door, speech(BEN)).json()["speaker_id"] == "ben"
    assert told(send(door, speech(ADA), "twice").json()) == REPLAY
    assert told(send(door, speech(ADA), path=f"{speaker_path('ada')}/verify").json()) == REPLAY
    assert told(send(api.as_role("door", "lobby"), speech(ADA)).json()) == REPLAY


def test_late_repeat_is_a_replay_and_old_rows_are_deleted(site, door):
    send(door, speech(ADA))
    send(door, speech(BEN))
    site.sql(f"UPDATE answered SET created_at = {LONG_AGO}")
    assert told(send(door, speech(ADA)).json()) == REPLAY
    with site.app():
        wait_until(lambda: len(site.sql("SELECT digest FROM answered")) == 1)


def test_repeated_failure_counts_once_and_is_answered_through_the_lock_that_it_set(door):
    fail(door, 3)
    for idempotency_key in ("fourth", "fifth"):
        first, again = (send(door, speech(STRANGER), idempotency_key) for _ in range(2))
        assert first.status_code == 200 and first.json() == again.json()
    assert wait_seconds(send(door, speech(STRANGER), "sixth")) <= 30


@pytest.mark.parametrize("change", ["erase", "disable", "revoke"])
def test_match_is_not_given_again_after_a_change_that_would_stop_it(api, door, change):
    assert told(send(door, speech(ADA)).json()) == ADMITTED
    if change == "revoke":
        api.request("DELETE", f"/v1/keys/{door.read('/v1/me')['id']}")
        assert problem(send(door, speech(ADA))) == (401, "unauthorized")
        return
    api.patch("ada", enabled=False) if change == "disable" else api.request("DELETE", speaker_path("ada"))
    assert send(door, speech(ADA)).json()["speaker_id"] is None


def test_match_given_while_the_clock_was_ahead_is_not_repeated(site, api, door):
    def send():
        return door.request("POST", "/v1/identify", {"Idempotency-Key": "1"}, content=speech(ADA)).json()

    assert send()["decision"] == "match"
    shift_times(site, timedelta(days=1), "answered")
    assert send()["reason"] == "replay"
