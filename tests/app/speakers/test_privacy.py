import io
import json
import threading
from datetime import UTC, datetime, timedelta
from zipfile import ZipFile

import numpy as np
import soundfile
from sqlalchemy import update

from tests.support.people import ADA, BEN, CLEO, SILENCE
from tests.support.receiver import receiving
from tests.support.service import enrolment, problem, speaker_path, speech, wait_until
from tests.support.stored import all_rows, enroll_three, faults, use_every_table
from voxgate.jobs.expiry import expire
from voxgate.storage import tables


def expire_now(api):
    expire(api.service.repository, api.service.settings, threading.Event())


def let_pass(site, days):
    """Make every stored time that expiry looks at older."""
    with site.database() as database, database.write() as connection:
        for table, column in (("events", "created_at"), ("speakers", "created_at"), ("speakers", "active_at")):
            stored = tables.metadata.tables[table]
            for row in connection.execute(stored.select().where(stored.c[column].is_not(None))).mappings().all():
                earlier = {column: row[column] - timedelta(days)}
                connection.execute(update(stored).where(stored.c.id == row["id"]).values(earlier))


def speaker_ids(api):
    return [speaker["speaker_id"] for speaker in api.read("/v1/speakers")["items"]]


def test_export_holds_all_on_one_person_and_nothing_on_others(api, site):
    with receiving(503) as receiver:
        use_every_table(api, receiver)
    their_events = api.events(speaker_id="ada")
    response = api.request("GET", "/v1/speakers/ada/export")
    assert response.headers["content-type"] == "application/zip"
    archive = ZipFile(io.BytesIO(response.content))
    held = {name: json.loads(archive.read(name)) for name in archive.namelist() if name.endswith(".json")}
    assert api.read("/v1/speakers/ada").items() <= held["speaker.json"].items()
    assert held["speaker.json"]["consent"] == {"form": "A-1"}
    assert [entry["id"] for entry in held["events.json"]] == [entry["id"] for entry in reversed(their_events)]
    counts = {name: len(held[f"{name}.json"]) for name in ("clips", "summaries", "voiceprints", "fingerprints")}
    assert counts == {"clips": 1, "summaries": 1, "voiceprints": 1, "fingerprints": 2} and held["lockouts.json"]
    exported, rate = soundfile.read(io.BytesIO(archive.read(held["clips.json"][0]["file"])))
    assert rate == 16000 and np.allclose(exported, soundfile.read(io.BytesIO(enrolment(ADA)))[0], atol=1e-6)
    assert '"ben"' not in json.dumps(held)
    assert api.events()[0]["kind"] == "speaker.exported"
    assert problem(api.request("GET", "/v1/speakers/nobody/export")) == (404, "not_found")


def test_export_covers_every_table_that_hangs_from_a_speaker():
    covered = {tables.speakers, tables.summaries, *tables.PERSONAL_TABLES}
    for table in set(tables.metadata.sorted_tables) - covered - {tables.outbox}:
        assert not any(reference.column.table in covered for reference in table.foreign_keys), table.name


def test_odd_id_stays_out_of_file_names_and_headers(sqlite_site):
    with sqlite_site.app() as api:
        path = speaker_path('..\\李 "x";')
        api.request("PUT", path, json={})
        response = api.request("GET", f"{path}/export")
    assert response.headers["content-disposition"].isascii() and '"' not in response.headers["content-disposition"]
    assert all(name.isascii() and ".." not in name for name in ZipFile(io.BytesIO(response.content)).namelist())


def test_no_voice_is_kept_without_consent_where_it_is_required(site):
    with site.app(require_consent=True) as api:
        enroller = api.as_role("enroller")
        assert problem(api.try_enroll("ada", enrolment(ADA), force=True)) == (409, "consent_required")
        assert speaker_ids(api) == []
        for empty in (False, " ", {}):
            enroller.request("PUT", "/v1/speakers/ada", json={"consent": empty})
            assert problem(enroller.try_enroll("ada", enrolment(ADA))) == (409, "consent_required")
        enroller.patch("ada", consent="form 12")
        (clip,) = enroller.enroll("ada", enrolment(ADA))["enrollments"]
        assert problem(api.request("PUT", "/v1/speakers/ada", json={"name": "Ada"})) == (409, "consent_required")
        api.request("DELETE", f"/v1/speakers/ada/enrollments/{clip['id']}")
        assert api.patch("ada", consent=None)["consent"] is None


def test_nothing_expires_until_it_is_set_and_then_from_the_start(site):
    with site.app() as api:
        api.enroll("ada", enrolment(ADA))
        let_pass(site, 10_000)
        before = all_rows(site)
        expire_now(api)
        assert (all_rows(site)["events"], speaker_ids(api)) == (before["events"], ["ada"])
    with site.app(idle_speaker_days=365) as api:
        wait_until(lambda: speaker_ids(api) == [])
        assert (api.events()[0]["kind"], api.events()[0]["reason"]) == ("speaker.deleted", "idle")


def test_match_or_enrolment_keeps_a_speaker_even_after_its_event_expires(site):
    with site.app(idle_speaker_days=100, event_days=10) as api:
        enroll_three(api)
        let_pass(site, 60)
        assert api.identify(speech(ADA))["speaker_id"] == "ada"
        api.enroll("ben", speech(BEN, 6, 1))
        assert api.verify("cleo", speech(ADA))["decision"] == "no_match"
        last_id = int(api.events()[0]["id"])
        for days, kept in ((20, ["ada", "ben", "cleo"]), (30, ["ada", "ben"]), (60, [])):
            let_pass(site, days)
            wait_until(lambda kept=kept: expire_now(api) or speaker_ids(api) == kept)
            wait_until(lambda: expire_now(api) or not api.events(until=ten_days_ago()))
            assert speaker_ids(api) == kept and faults(site) == []
        assert min(int(entry["id"]) for entry in api.events()) > last_id
        assert api.identify(speech(CLEO))["reason"] == "no_speakers"


def test_event_waits_for_its_delivery_before_it_expires(site):
    with site.app(event_days=1) as api, receiving(503) as receiver:
        receiver.subscribe(api)
        api.identify(SILENCE)
        let_pass(site, 20)
        wait_until(lambda: expire_now(api) or len(api.events(until=ten_days_ago())) == 1)
        assert api.events(until=ten_days_ago())[0]["kind"] == "identify"


def ten_days_ago():
    return (datetime.now(UTC) - timedelta(10)).isoformat()
