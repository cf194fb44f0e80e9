import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from sqlalchemy import insert, select

from tests.support.people import ADA, BEN, CLEO
from tests.support.receiver import receiving
from tests.support.service import enrolment, speaker_path, speech, wait_until
from tests.support.stored import all_rows, faults, file_bytes, sealed_values, use_every_table
from voxgate.events.record import pseudonymise
from voxgate.server.setup import prepare
from voxgate.storage import sqlite, tables

PERSON = "quenby-zyx"
DETAILS = {"name": "Quenby Wolfeschlegel", "metadata": {"badge": "B-77123"}, "consent": "form F-99812", "zones": ["z"]}
WORDS = [PERSON.encode(), b"Wolfeschlegel", b"wolfeschlegel", b"B-77123", b"F-99812", b"Formername"]


def live_a_life(api, site):
    """Returns pieces of every byte string that the database has held for the person."""
    api.enroll("ben", enrolment(BEN))
    api.enroll("cleo", enrolment(CLEO))
    others = set(sealed_values(site))
    api.enroll(PERSON, enrolment(ADA))
    held = set(sealed_values(site))
    api.enroll(PERSON, speech(ADA, 6, 1))
    api.patch(PERSON, name="Formername")
    api.patch(PERSON, **DETAILS)
    door = api.as_role("door", "z")
    assert door.identify(speech(ADA))["speaker_id"] == PERSON
    door.verify(PERSON, speech(BEN))
    own = (held | set(sealed_values(site))) - others
    digests = [row["digest"].encode() for row in all_rows(site)["clips"] if row["speaker_id"] == PERSON]
    return [*WORDS, *digests, *(value[at : at + 16] for value in own for at in range(8, len(value) - 16, 3000))]


def left_of(site, pieces):
    stored = file_bytes(site)
    return [piece for piece in pieces if piece in stored]


def test_no_row_of_any_table_names_an_erased_person(api, site):
    with receiving(503) as receiver:
        use_every_table(api, receiver)
        theirs = [entry["id"] for entry in api.events(speaker_id="ada")]
        assert api.request("DELETE", "/v1/speakers/ada").status_code == 204
    rows = all_rows(site)
    values = [value for table in rows.values() for row in table for value in row.values()]
    assert not {"ada", "Ada Ñg"} & {value for value in values if isinstance(value, str)}
    assert "badge" not in str([value for value in values if isinstance(value, dict)])
    deletion = api.events(kind="speaker.deleted")[0]
    assert [entry["id"] for entry in api.events(speaker_id=deletion["speaker_id"])] == [deletion["id"], *theirs]
    assert rows["outbox"] and faults(site) == []


def test_files_of_a_busy_server_hold_nothing_of_an_erased_person(sqlite_site):
    with sqlite_site.serve(workers=2) as server, receiving(503) as receiver, ThreadPoolExecutor(2) as pool:
        receiver.subscribe(server.api)
        pieces = live_a_life(server.api, sqlite_site)
        assert set(WORDS[:-1]) <= set(left_of(sqlite_site, pieces)) and len(left_of(sqlite_site, pieces)) > 100
        traffic = [pool.submit(server.api.identify, speech(BEN)) for _ in range(40)]
        traffic[4].result()
        assert server.api.request("DELETE", speaker_path(PERSON)).status_code == 204
        assert left_of(sqlite_site, pieces) == []
        assert {answer.result()["speaker_id"] for answer in traffic} == {"ben"}
        assert PERSON not in server.log.read_text()


def test_file_loses_the_bytes_once_a_long_reader_ends(sqlite_site, monkeypatch):
    monkeypatch.setattr(sqlite, "LOG_TRIES", 2)
    with sqlite_site.app() as api:
        pieces = live_a_life(api, sqlite_site)
        with sqlite_site.database() as database, database.snapshot() as backup:
            backup.execute(select(tables.state)).all()
            assert api.request("DELETE", speaker_path(PERSON)).status_code == 204
            assert left_of(sqlite_site, WORDS)
        wait_until(lambda: not left_of(sqlite_site, WORDS), 20)
        assert left_of(sqlite_site, pieces) == []


def test_removed_clip_leaves_the_files(sqlite_site):
    with sqlite_site.app() as api:
        api.enroll("ada", enrolment(ADA))
        clip_id = api.enroll("ada", speech(ADA, 6, 1))["enrollments"][1]["id"]
        (clip,) = [row["sealed"] for row in all_rows(sqlite_site)["clips"] if row["id"] == clip_id]
        pieces = [clip[at : at + 16] for at in range(8, len(clip) - 16, 3000)]
        assert left_of(sqlite_site, pieces)
        api.request("DELETE", f"/v1/speakers/ada/enrollments/{clip_id}")
        assert left_of(sqlite_site, pieces) == []


def test_compacted_database_still_serves(api, site):
    api.enroll("ada", enrolment(ADA))
    assert site.command("compact").returncode == 0
    assert api.identify(speech(ADA))["speaker_id"] == "ada"


def test_compact_keeps_its_copy_in_the_data_folder(sqlite_site):
    prepare(sqlite_site.settings())
    sqlite_site.sql("UPDATE write_probe SET filler = randomblob(8000000)")  # too much for SQLite to keep in memory
    os.utime(elsewhere := sqlite_site.folder, (0, 0))
    environment = sqlite_site.environment() | {"SQLITE_TMPDIR": str(elsewhere)}
    subprocess.run([sys.executable, "-m", "voxgate", "compact"], env=environment, check=True)
    assert elsewhere.stat().st_mtime == 0


@pytest.mark.parametrize("at_once_up_to_bytes", [sqlite.SCRUB_AT_ONCE_UP_TO_BYTES, 0])
def test_copies_left_in_rearranged_pages_go_too_while_others_write(sqlite_site, monkeypatch, at_once_up_to_bytes):
    monkeypatch.setattr(sqlite, "SCRUB_AT_ONCE_UP_TO_BYTES", at_once_up_to_bytes)
    monkeypatch.setattr(sqlite, "PAGES_AT_ONCE", 16)
    prepare(sqlite_site.settings())
    chance, now, stop = random.Random(1), datetime.now(UTC), threading.Event()
    ids = [f"who{chance.randbytes(chance.randint(3, 12)).hex()}!" for _ in range(600)]
    erased = [speaker_id.encode() for speaker_id in ids[:100]]

    def add_events(database, count, among):
        with database.write() as connection:
            events = [{"created_at": now, "kind": "verify", "speaker_id": chance.choice(among)} for _ in range(count)]
            connection.execute(insert(tables.events), events)
        return count

    def keep_writing(database):
        added = 0
        while not stop.wait(0.002):
            added += add_events(database, 20, ids[100:])
        return added

    with sqlite_site.database() as database, sqlite_site.database() as other_worker, ThreadPoolExecutor(1) as pool:
        add_events(database, 20_000, ids)
        with database.write() as connection:
            for speaker_id in ids[:100]:
                pseudonymise(connection, speaker_id)
        with database.read() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        assert left_of(sqlite_site, erased), "secure_delete alone was expected to miss some"
        writing = pool.submit(keep_writing, other_worker)
        try:
            database.scrub()
            if not at_once_up_to_bytes:
                database.finish_scrub()
        finally:
            stop.set()
        # These rewrite most pages, and would bring the copies back from a connection's cache.
        total = (
            20_000 + writing.result() + add_events(database, 2000, ids[100:]) + add_events(other_worker, 500, ids[100:])
        )
        assert left_of(sqlite_site, erased) == []
        assert sqlite_site.sql("PRAGMA integrity_check") == [("ok",)]
        assert sqlite_site.sql("SELECT count(*) FROM events WHERE kind = 'verify'") == [(total,)]
