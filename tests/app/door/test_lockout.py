from collections import Counter
from datetime import timedelta
from functools import partial

import pytest

from tests.support.door import ADMITTED, LONG_AGO, at_once, fail, open_lobby, told, wait_seconds
from tests.support.people import ADA, BEN, CLEO, SILENCE, STRANGER
from tests.support.service import enrolment, problem, speaker_path, speech, wait_until
from tests.support.stored import shift_times
from voxgate_models.scoring.verdict import Verdict


def wait_out(site):
    site.sql(f"UPDATE lockouts SET locked_until = {LONG_AGO}")


def about(seconds):
    """`Retry-After` has been counting down since the failure."""
    return pytest.approx(seconds - 5, abs=5)


def test_five_failures_lock_that_door_for_members_too_until_an_admin_clears_it(api, door):
    key_id = door.read("/v1/me")["id"]
    fail(door, 4)
    assert api.read("/v1/lockouts") == {"items": []}
    fail(door, 1)
    assert wait_seconds(door.try_identify(speech(ADA))) == about(30)
    assert told(door.verify("ben", speech(BEN))) == ADMITTED
    assert told(api.as_role("door", "lobby").identify(speech(ADA, seed=101))) == ADMITTED
    (lockout,) = api.read("/v1/lockouts")["items"]
    assert lockout.pop("locked_until") and lockout == {"key_id": key_id, "speaker_id": None, "failures": 5}
    (event,) = api.events(kind="lockout.started")
    assert (event["key_id"], event["detail"]) == (key_id, {"failures": 5, "seconds": 30})

    assert problem(api.request("DELETE", "/v1/keys/nothing/lockouts")) == (404, "not_found")
    assert api.request("DELETE", f"/v1/keys/{key_id}/lockouts").status_code == 204
    assert api.events()[0]["kind"] == "lockout.cleared" and api.read("/v1/lockouts") == {"items": []}
    fail(door, 4)
    assert told(door.identify(speech(ADA))) == ADMITTED


def test_wait_doubles_to_a_quarter_of_an_hour_though_members_pass_in_between(site, door):
    fail(door, 5)
    for seed, seconds in enumerate((60, 120, 240, 480, 900, 900), 100):
        wait_out(site)
        assert told(door.identify(speech(ADA, seed=seed))) == ADMITTED
        fail(door, 1)
        assert wait_seconds(door.try_identify(speech(STRANGER))) == about(seconds)


def test_match_ends_a_run_that_has_not_locked_and_five_make_up_for_one_that_has(site, door):
    fail(door, 4)
    door.identify(speech(BEN))
    fail(door, 5)
    wait_out(site)
    for seed in range(100, 105):
        door.identify(speech(ADA, seed=seed))
    fail(door, 5)
    assert wait_seconds(door.try_identify(speech(STRANGER))) == about(30)


def test_replays_barred_voices_and_doubt_count_but_silence_and_bad_audio_do_not(api, door, monkeypatch):
    for clip in (enrolment(ADA), speech(CLEO), speech(STRANGER), speech(STRANGER)):
        assert door.identify(clip)["decision"] != "match"
        assert told(door.identify(SILENCE)) == ("retry", "no_speech")
        assert door.try_identify(b"not audio").status_code == 415
    monkeypatch.setattr(type(api.engine), "recognise", lambda *_, **__: Verdict("retry", "uncertain", 5))
    assert told(door.identify(speech(ADA))) == ("retry", "uncertain")
    assert wait_seconds(door.try_identify(SILENCE))


@pytest.mark.parametrize("reason", ["too_short", "too_noisy"])
def test_try_that_was_scored_counts_though_its_audio_was_poor(sqlite_site, monkeypatch, reason):
    with sqlite_site.app() as api:
        door = open_lobby(api)
        monkeypatch.setattr(type(api.engine), "recognise", lambda *_, **__: Verdict("retry", reason, 5))
        assert [told(door.identify(speech(STRANGER))) for _ in range(5)] == [("retry", reason)] * 5
        assert wait_seconds(door.try_identify(speech(STRANGER)))


def test_lockout_from_a_clock_that_was_a_day_ahead_lasts_its_own_wait(site, api, door):
    fail(door, 5)
    shift_times(site, timedelta(days=1), "lockouts")
    assert wait_seconds(door.try_identify(speech(ADA))) == about(30)
    shift_times(site, timedelta(seconds=-31), "lockouts")
    assert told(door.identify(speech(ADA))) == ADMITTED


def test_failed_claims_lock_only_that_id_and_alike_whether_it_exists_or_not(api, door):
    for _ in range(5):  # in rotation, so that no id fails twice running
        for claim in ("ada", "nobody"):
            assert told(door.verify(claim, SILENCE)) == ("retry", "no_speech")
            fail(door, 1, claim)
    for claim in ("ada", "nobody"):
        assert wait_seconds(door.try_verify(claim, speech(ADA))) == about(30)
    assert {lockout["speaker_id"] for lockout in api.read("/v1/lockouts")["items"]} == {"ada", "nobody"}
    assert told(door.verify("ben", speech(BEN))) == told(door.identify(speech(ADA))) == ADMITTED
    assert told(api.as_role("door", "*").verify("ada", speech(ADA, seed=101))) == ADMITTED


def test_parallel_requests_through_two_replicas_get_five_tries_in_all(site, api, door):
    clip = speech(STRANGER)
    with site.app() as replica:
        doors = [door, replica.with_key(door.key)] * 10
        responses = at_once([partial(each.try_identify, clip) for each in doors])
    assert Counter(response.status_code for response in responses) == {200: 5, 429: 15}
    assert len(api.events(kind="identify")) == 5 and len(api.events(kind="lockout.started")) == 1


def test_match_found_while_the_door_was_locking_admits_nobody(api, door, monkeypatch):
    engine_class = type(api.engine)
    recognise = engine_class.recognise

    def overtaken(*arguments, **options):
        monkeypatch.undo()
        fail(door, 5)
        return recognise(*arguments, **options)

    monkeypatch.setattr(engine_class, "recognise", overtaken)
    assert wait_seconds(door.try_identify(speech(ADA)))


def test_admin_is_never_locked_out(api, door):
    fail(api, 7)


def test_limits_are_settings(sqlite_site):
    with sqlite_site.app(lockout_failures=2, lockout_seconds=100, lockout_max_seconds=150) as api:
        door = open_lobby(api)
        for failures, seconds in ((2, 100), (1, 150)):
            fail(door, failures)
            assert wait_seconds(door.try_identify(speech(ADA))) == about(seconds)
            wait_out(sqlite_site)


def test_old_failures_are_forgotten_and_their_rows_deleted(site, door):
    fail(door, 4)
    fail(door, 1, "nobody")
    site.sql(f"UPDATE lockouts SET expires_at = {LONG_AGO}")
    fail(door, 4)
    with site.app():
        wait_until(lambda: site.sql("SELECT speaker_id, failures FROM lockouts") == [("", 4)])


def test_erasure_takes_the_id_out_of_lockouts(site, api, door):
    fail(door, 5, "ada")
    api.request("DELETE", speaker_path("ada"))
    assert site.sql("SELECT * FROM lockouts") == []
    assert api.events(kind="lockout.started")[0]["speaker_id"].startswith("erased-")
