import json

from tests.support.service import enrolment, problem, speaker_path, speech

ODD_IDS = ["a b", "[x]", "50%", "50%25", "why?", "#1", "Иван", "王伟", "👩‍🚒", "Alice", "alice", "'; --", "a_b", "..."]


def put(api, speaker_id, **details):
    return api.request("PUT", speaker_path(speaker_id), json=details)


def ids(api, **params):
    return [speaker["speaker_id"] for speaker in api.read("/v1/speakers", **params)["items"]]


def test_put_replaces_details_and_patch_keeps_the_rest(api):
    details = {"name": "Alice", "zones": ["lab"], "enabled": False, "metadata": {"a": [1]}, "consent": {"form": "v2"}}
    assert put(api, "alice", **details, valid_until="2031-01-01T02:00:00+02:00").status_code == 201
    patched = api.patch("alice", name=None)
    assert patched.items() >= (details | {"name": None, "valid_until": "2031-01-01T00:00:00Z"}).items()
    api.enroll("alice", enrolment(1))
    replaced = put(api, "alice", name="Al")
    assert replaced.status_code == 200
    assert replaced.json().items() >= {"name": "Al", "zones": [], "metadata": {}, "status": "ready"}.items()
    assert problem(api.request("PATCH", speaker_path("bo"), json={})) == (404, "not_found")


def test_odd_ids_stay_apart_and_can_be_paged_fetched_and_deleted(live):
    api = live.api  # the in-process client decodes a path twice
    for speaker_id in ODD_IDS:
        assert put(api, speaker_id).status_code == 201
    listed, cursor = [], ""
    while cursor is not None:
        page = api.read("/v1/speakers", limit=7, cursor=cursor)
        listed, cursor = listed + [speaker["speaker_id"] for speaker in page["items"]], page["next_cursor"]
    assert listed == sorted(ODD_IDS)
    for speaker_id in ODD_IDS:
        assert api.read(speaker_path(speaker_id))["speaker_id"] == speaker_id
        assert api.request("DELETE", speaker_path(speaker_id)).status_code == 204
    assert ids(api) == []


def test_ids_are_compared_after_normalisation(api):
    assert [put(api, spelling).status_code for spelling in ("Zoe\u0301", "Zo\u00e9")] == [201, 200]


def test_bad_ids_and_fields_are_refused(api):
    for encoded in ("a%2Fb", "%2E%2E", "a%00", "a%0A", "%FF", "a%E2%80%AE", "x" * 129):
        assert problem(api.request("PUT", f"/v1/speakers/{encoded}", json={})) == (422, "invalid_request"), encoded
    for details in (
        {"zones": "lab"},
        {"zones": ["*"]},
        {"zones": None},
        {"enabled": "no"},
        {"enable": False},
        {"name": "a\0"},
        {"\ud800": 1},
        {"metadata": {"a": float("nan")}},
        {"metadata": {"a": "\ud800"}},
        {"metadata": {"a": "x" * 9000}},
        {"valid_until": "9999-12-31T23:59:59-10:00"},
    ):
        headers = {"Content-Type": "application/json"}
        response = api.request("PUT", speaker_path("alice"), content=json.dumps(details), headers=headers)
        assert problem(response) == (422, "invalid_request"), details
    assert problem(put(api, "alice", name="x" * 100_000)) == (413, "too_large")
    assert problem(api.request("GET", "/v1/speakers?cursor=nonsense")) == (422, "invalid_request")
    assert ids(api) == []


def test_search_finds_parts_of_ids_and_names_in_any_case(api):
    put(api, "p1", name="Иван Петров")
    put(api, "100%", name="Alice")
    assert (ids(api, q="ПЕТР"), ids(api, q="lic"), ids(api, q="%"), ids(api, q="_")) == (["p1"], ["100%"], ["100%"], [])


def test_enroller_sets_only_names_and_consent(api):
    put(api, "alice", zones=["lab"], enabled=False)
    enroller = api.as_role("enroller")
    for details in ({"zones": ["vault"]}, {"enabled": True}, {"valid_until": None}, {"metadata": {}}):
        for method in ("PUT", "PATCH"):
            assert problem(enroller.request(method, speaker_path("alice"), json=details)) == (403, "forbidden")
    alice = put(enroller, "alice", name="Alice", consent=True).json()
    assert (alice["name"], alice["consent"], alice["zones"], alice["enabled"]) == ("Alice", True, ["lab"], False)


def test_deletion_erases_the_voice_and_the_identity_but_keeps_the_trail(api, site):
    api.enroll("alice", enrolment(1))
    api.patch("alice", name="Alice Ng", zones=["lab"], metadata={"badge": "B-77"})
    event_id = api.identify(speech(1))["event_id"]
    assert api.request("DELETE", speaker_path("alice")).status_code == 204
    assert api.identify(speech(1))["reason"] == "no_speakers"
    for table in ("speakers", "clips", "summaries", "voiceprints", "zones"):
        assert site.sql(f"SELECT * FROM {table}") == []
    trail = {event["id"]: event for event in api.events()}
    assert trail[event_id]["decision"] == "match" and trail[event_id]["speaker_id"].startswith("erased-")
    assert not any(trace in json.dumps(trail) for trace in ("alice", "Alice", "B-77"))
