import csv
import io

from tests.support.service import enrolment, speaker_path, speech


def test_every_change_and_decision_is_recorded_with_its_key(api):
    key = api.create_key("door", "lab")
    (clip,) = api.enroll("alice", enrolment(1))["enrollments"]
    api.patch("alice", zones=["lab"], name="Alice")
    answer = api.with_key(key["key"]).identify(speech(1))
    api.request("DELETE", f"{speaker_path('alice')}/enrollments/{clip['id']}")
    api.request("DELETE", f"/v1/keys/{key['id']}")
    revoked, removed, decided, updated, *earlier = api.events()
    assert [event["kind"] for event in (revoked, removed, decided, updated, *earlier)] == [
        *("key.revoked", "enrollment.removed", "identify", "speaker.updated"),
        *("enrollment.added", "speaker.created", "key.created", "key.created"),
    ]
    expected = {"id": answer["event_id"], "key_id": key["id"], "key_name": "a door", "zone": "lab", "name": "Alice"}
    assert decided.items() >= expected.items() and decided["score"] >= decided["threshold"]
    assert updated["detail"] == {"fields": ["name", "zones"], "zones": ["lab"]}


def test_events_are_filtered_and_paged_newest_first(api):
    api.enroll("alice", enrolment(1))
    asked = [api.identify(speech(voice))["event_id"] for voice in (1, 2, 1, 1)]

    def ids(**filters):
        return [event["id"] for event in api.events(**filters)]

    first = api.read("/v1/events", decision="match", speaker_id="alice", limit=2)
    rest = api.read("/v1/events", decision="match", speaker_id="alice", limit=2, cursor=first["next_cursor"])
    assert [event["id"] for event in first["items"] + rest["items"]] == [asked[3], asked[2], asked[0]]
    assert rest["next_cursor"] is None
    moment = first["items"][1]["created_at"]
    assert ids(since=moment) == [asked[3], asked[2]]
    assert ids(until=moment, kind="identify", speaker_id="", decision="") == [asked[1], asked[0]]


def test_export_has_every_page_and_keeps_names_as_text(api, monkeypatch):
    monkeypatch.setattr("voxgate.events.export.MAX_PAGE", 2)
    names = ["=1+1", '@x, "y"; z', "Иван", "-2", "+3"]
    for number, name in enumerate(names):
        api.request("PUT", speaker_path(f"p{number}"), json={"name": name})
    response = api.request("GET", "/v1/events.csv", params={"kind": "speaker.created"})
    assert response.headers["content-type"].startswith("text/csv")
    rows = list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))
    assert [row["name"] for row in reversed(rows)] == ["'=1+1", '\'@x, "y"; z', "Иван", "'-2", "'+3"]
