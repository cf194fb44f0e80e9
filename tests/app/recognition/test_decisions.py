import numpy as np
import pytest

from tests.support.audio import wav
from tests.support.service import enrolment, problem, speaker_path, speech

SILENCE = wav(np.zeros(32000, np.float32))
HIDDEN_FROM_DOORS = {"score", "threshold", "candidates", "search"}


@pytest.fixture
def api(api):
    api.enroll("alice", enrolment(1))
    api.enroll("bo", enrolment(2))
    api.patch("alice", name="Alice Ng", zones=["lab"], metadata={"badge": 7})
    return api


def verdict(answer):
    return answer["decision"], answer["speaker_id"], answer["reason"]


def test_member_is_identified_and_stranger_is_not(api):
    answer = api.identify(speech(1))
    assert verdict(answer) == ("match", "alice", None)
    assert (answer["name"], answer["metadata"]) == ("Alice Ng", {"badge": 7})
    assert answer["candidates"][0] == {"speaker_id": "alice", "score": answer["score"]}
    assert answer["score"] >= answer["threshold"] and answer["audio"]["seconds"] == 3
    assert api.identify(speech(1))["score"] == answer["score"]
    stranger = api.identify(speech(3), top=1)
    assert verdict(stranger) == ("no_match", None, "unknown_voice") and len(stranger["candidates"]) == 1


def test_empty_gallery_and_silence_say_why_there_is_no_match(site):
    with site.app() as api:
        assert verdict(api.identify(speech(1))) == ("no_match", None, "no_speakers")
        api.enroll("alice", enrolment(1))
        assert verdict(api.identify(SILENCE)) == ("retry", None, "no_speech")


def test_bad_parameters_are_refused(api):
    for params in ({"top": 0}, {"top": "x"}, {"zone": "a\0"}):
        assert problem(api.try_identify(speech(1), **params)) == (422, "invalid_request")


def test_verify_checks_the_claimed_speaker_only(api):
    assert verdict(api.verify("alice", speech(1))) == ("match", "alice", None)
    assert verdict(api.verify("bo", speech(1))) == ("no_match", None, "unknown_voice")
    api.enroll("new", speech(3))
    assert problem(api.try_verify("new", speech(3))) == (409, "not_ready")
    assert problem(api.try_verify("nobody", speech(3))) == (404, "not_found")


def test_door_admits_its_zone_alone_and_shows_no_scores(api):
    door = api.as_role("door", "lab")
    admitted, refused = door.identify(speech(1)), door.identify(speech(2))
    assert verdict(admitted) == ("match", "alice", None) and admitted["metadata"] == {"badge": 7}
    assert verdict(refused) == ("no_match", None, "unknown_voice")
    assert not HIDDEN_FROM_DOORS & {*admitted, *refused}
    event = api.events()[0]
    assert (event["id"], event["speaker_id"], event["reason"]) == (refused["event_id"], "bo", "not_allowed")
    assert verdict(api.identify(speech(2), zone="lab")) == ("no_match", None, "not_allowed")
    assert verdict(api.as_role("door", "*").identify(speech(2, seed=101))) == ("match", "bo", None)


def test_door_cannot_widen_its_zone(api):
    door = api.as_role("door", "lobby")
    for zone in ("lab", "*"):
        assert problem(door.try_identify(speech(1), zone=zone)) == (403, "forbidden")
        assert problem(door.try_verify("alice", speech(1), zone=zone)) == (403, "forbidden")
    assert door.identify(speech(1), zone="lobby")["decision"] == "no_match"


def test_door_cannot_tell_which_ids_exist(api):
    api.enroll("new", speech(3))
    door = api.as_role("door", "lab")
    for clip, expected in ((speech(2), ("no_match", None, "unknown_voice")), (SILENCE, ("retry", None, "no_speech"))):
        answers = [door.verify(claim, clip) | {"event_id": ""} for claim in ("alice", "bo", "new", "nobody")]
        assert verdict(answers[0]) == expected and all(answer == answers[0] for answer in answers)
    reasons = [event["reason"] for event in api.events(kind="verify")[4:]]
    assert reasons == ["unknown_speaker", "not_ready", "not_allowed", "unknown_voice"]


def test_disabled_and_expired_speakers_match_under_no_key(api):
    for because, details in (("disabled", {"enabled": False}), ("expired", {"valid_until": "2001-01-01T00:00:00Z"})):
        api.patch("alice", **details)
        assert verdict(api.identify(speech(1))) == ("no_match", None, "not_allowed")
        assert verdict(api.verify("alice", speech(1))) == ("no_match", None, "not_allowed")
        assert api.events()[0]["detail"] == {"because": because}
        api.patch("alice", enabled=True, valid_until="2999-01-01T00:00:00+02:00")
        assert api.identify(speech(1))["decision"] == "match"


def test_threshold_follows_the_number_of_speakers_that_the_zone_could_admit(api):
    def threshold(**params):
        return api.identify(speech(1), **params)["threshold"]

    of_one = threshold(zone="lab")
    api.patch("bo", zones=["lab", "lobby"])
    assert threshold(zone="lab") == threshold() > of_one
    api.patch("bo", enabled=False)
    assert threshold(zone="lab") == of_one


@pytest.mark.parametrize("interruption", ["erase", "replace", "disable", "revoke"])
def test_change_answered_during_a_search_stops_that_search_admitting(api, site, monkeypatch, interruption):
    key = api.create_key("door", "*")
    engine_class = type(api.engine)
    recognise = engine_class.recognise

    def interrupted(*arguments, **options):
        monkeypatch.undo()
        found = recognise(*arguments, **options)
        assert found.speaker_id == "alice"
        if interruption == "disable":
            replica.patch("alice", enabled=False)
        else:
            replica.request("DELETE", f"/v1/keys/{key['id']}" if interruption == "revoke" else speaker_path("alice"))
        if interruption == "replace":
            replica.enroll("alice", enrolment(3))
        return found

    with site.app() as replica:
        monkeypatch.setattr(engine_class, "recognise", interrupted)
        response = api.with_key(key["key"]).try_identify(speech(1))
    if interruption == "revoke":
        assert problem(response) == (401, "unauthorized")
    else:
        assert verdict(response.json()) == ("no_match", None, "unknown_voice")
