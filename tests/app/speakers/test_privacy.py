import io
import json
import tracemalloc
from datetime import UTC, datetime
from zipfile import ZipFile

import numpy as np
import pytest
import soundfile
from sqlalchemy import insert

from tests.support.people import ADA
from tests.support.receiver import receiving
from tests.support.service import enrolment, problem, speaker_path
from tests.support.stored import speaker_ids, use_every_table
from voxgate.keys.schemas import Key
from voxgate.speakers.export import export_speaker
from voxgate.speakers.search import UnknownSpeaker
from voxgate.storage import tables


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


def test_export_of_a_long_history_takes_little_memory_and_breaks_off_at_an_erasure(sqlite_site, tmp_path):
    event = {"created_at": datetime.now(UTC), "kind": "verify", "speaker_id": "ada"}
    with sqlite_site.app() as api, (tmp_path / "export.zip").open("w+b") as file:
        repository, admin = api.service.repository, Key(**api.read("/v1/me"))
        api.request("PUT", "/v1/speakers/ada", json={})
        with repository.database.write() as connection:
            connection.execute(insert(tables.events), [event] * 10_000)
        tracemalloc.start()
        file.writelines(export_speaker(repository, admin, "ada"))
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak_bytes < 10e6
        assert len({entry["id"] for entry in json.loads(ZipFile(file).read("events.json"))}) == 10_001

        pieces = export_speaker(repository, admin, "ada")
        next(pieces)
        api.request("DELETE", "/v1/speakers/ada")
        with pytest.raises(UnknownSpeaker):
            list(pieces)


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
        for empty in (None, " ", {}):
            enroller.request("PUT", "/v1/speakers/ada", json={"consent": empty})
            assert problem(enroller.try_enroll("ada", enrolment(ADA))) == (409, "consent_required")
        enroller.patch("ada", consent="form 12")
        (clip,) = enroller.enroll("ada", enrolment(ADA))["enrollments"]
        assert problem(api.request("PUT", "/v1/speakers/ada", json={"consent": None})) == (409, "consent_required")
        api.request("DELETE", f"/v1/speakers/ada/enrollments/{clip['id']}")
        assert api.patch("ada", consent=None)["consent"] is None
