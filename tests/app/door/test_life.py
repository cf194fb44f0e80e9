from tests.support.door import ADMITTED, REPLAY, UNKNOWN, open_lobby, told, wait_seconds
from tests.support.people import ADA, STRANGER
from tests.support.service import problem, speaker_path, speech


def test_whole_life_of_a_door_is_in_the_audit_trail(site):
    with site.serve(workers=2) as server:
        api = server.api
        door = open_lobby(api)
        door_id = door.read("/v1/me")["id"]
        api.patch("ada", name="Ada Ng", metadata={"badge": 17})

        admitted = door.identify(speech(ADA))
        assert (told(admitted), admitted["speaker_id"], admitted["metadata"]) == (ADMITTED, "ada", {"badge": 17})
        assert told(door.identify(speech(STRANGER))) == UNKNOWN
        for _ in range(4):
            assert told(door.identify(speech(ADA))) == REPLAY
        assert wait_seconds(door.try_identify(speech(ADA, seed=101)))
        assert api.request("DELETE", f"/v1/keys/{door_id}").status_code == 204
        assert problem(door.try_identify(speech(ADA, seed=101))) == (401, "unauthorized")
        assert api.read("/v1/lockouts") == {"items": []}
        assert api.request("DELETE", speaker_path("ada")).status_code == 204
        assert api.identify(speech(ADA, seed=101))["speaker_id"] is None

        token = api.events(kind="speaker.deleted")[0]["speaker_id"]
        at_door = [(each["kind"], each["speaker_id"], each["reason"]) for each in api.events(key_id=door_id)[::-1]]
        assert at_door == [
            ("identify", token, None),
            ("identify", None, "unknown_voice"),
            *[("identify", token, "replay")] * 4,
            ("lockout.started", None, None),
        ]
        assert api.events(key_id=door_id)[-1]["id"] == admitted["event_id"]
        assert [event["kind"] for event in api.events(speaker_id=token)[::-1] if event["key_id"] != door_id] == [
            "speaker.created",
            "enrollment.added",
            *["speaker.updated"] * 2,
            "speaker.deleted",
        ]
        assert api.events(kind="key.revoked")[0]["detail"]["id"] == door_id
        trail = api.request("GET", "/v1/events.csv").text
        assert token in trail and ",ada," not in trail and "Ada Ng" not in trail
