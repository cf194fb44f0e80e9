"""Fill a site with a row in every table, and look at what its database holds."""

import subprocess
import threading
from contextlib import contextmanager
from unittest.mock import patch

from sqlalchemy import select, update

from tests.support.people import ADA, BEN, CLEO
from tests.support.service import enrolment, speech
from voxgate.admin.integrity.check import find_faults
from voxgate.gallery.set_aside import note_lost_fingerprint
from voxgate.jobs import rebuild
from voxgate.storage import tables
from voxgate.storage.rows import SEALED_TABLES

VOICES = {"ada": ADA, "ben": BEN, "cleo": CLEO}


def enroll_three(api):
    for speaker_id, voice in VOICES.items():
        api.enroll(speaker_id, enrolment(voice))
    api.patch("ada", name="Ada Ñg", zones=["lobby"], metadata={"badge": 17}, consent={"form": "A-1"})


def use_every_table(api, receiver):
    """`receiver` must be failing, so that the outbox keeps its rows. Returns the door's key and the webhook."""
    enroll_three(api)
    webhook, door = receiver.subscribe(api), api.as_role("door", "lobby")
    admitted = door.request("POST", "/v1/identify", {"Idempotency-Key": "1"}, content=speech(ADA))
    assert admitted.json()["speaker_id"] == "ada"
    assert door.verify("ada", speech(BEN))["decision"] == "no_match"
    with api.service.repository.database.write() as connection:
        note_lost_fingerprint(connection, "ada")
    return door.key, webhook


def all_rows(site):
    with site.database() as database, database.snapshot() as connection:
        return {
            table.name: [row._asdict() for row in connection.execute(select(table).order_by(*table.primary_key))]
            for table in tables.metadata.sorted_tables
        }


def sealed_values(site):
    rows = all_rows(site)
    return [row["sealed"] for table in SEALED_TABLES for row in rows[table.name]]


def file_bytes(site):
    """Read by another process, because closing a file here would drop this process's SQLite locks on it."""
    return subprocess.check_output(["cat", *site.data_dir.glob("voxgate.db*")])


def faults(site, **settings):
    with site.database() as database:
        return list(find_faults(database, site.settings(**settings)))


def speaker_ids(api):
    return [speaker["speaker_id"] for speaker in api.read("/v1/speakers")["items"]]


def flip_a_bit(site, table_name, **which):
    """In the encrypted value of each of these rows."""
    table = tables.metadata.tables[table_name]
    with site.database() as database, database.write() as connection:
        values = connection.scalars(select(table.c.sealed).filter_by(**which)).all()
        assert values
        for sealed in values:
            flipped = sealed[:-20] + bytes([sealed[-20] ^ 1]) + sealed[-19:]
            connection.execute(update(table).where(table.c.sealed == sealed).values(sealed=flipped))


def retire_the_engine(site):
    """Make the stored models those of an engine that cannot run here, as an earlier release's are."""
    for table in ("state", "summaries", "voiceprints"):
        site.sql(f"UPDATE {table} SET engine_version = 'earlier'")


@contextmanager
def rebuild_held(site, **settings):
    """A worker whose rebuild trains nobody until it is let go. Yields its API, and the function that lets it go."""
    go_on, build_speaker = threading.Event(), rebuild.build_speaker
    with (
        patch.object(rebuild, "build_speaker", lambda *arguments: go_on.wait(60) and build_speaker(*arguments)),
        patch("voxgate.jobs.keeper.START_WAIT_SECONDS", 0),
        site.app(ready=False, **settings) as api,
    ):
        try:
            yield api, go_on.set
        finally:
            go_on.set()


def shift_times(site, by, *table_names):
    """Move every time in these tables, or in all. Moving all back is the same as setting the clock ahead."""
    with site.database() as database, database.write() as connection:
        for table in (tables.metadata.tables[name] for name in table_names or tables.metadata.tables):
            times = [column.name for column in table.c if isinstance(column.type, tables.Moment)]
            for row in connection.execute(select(table)).mappings().all() if times else ():
                key = {column.name: row[column.name] for column in table.primary_key}
                moved = {name: row[name] and row[name] + by for name in times}
                connection.execute(update(table).filter_by(**key).values(moved))


def put_back(site, rows):
    """Roll the database back to what `all_rows` gave."""
    with site.database() as database, database.write() as connection:
        for table in reversed(tables.metadata.sorted_tables):
            connection.execute(table.delete())
        for table in tables.metadata.sorted_tables:
            if rows[table.name]:
                connection.execute(table.insert(), rows[table.name])


@contextmanager
def locked(site, *, by_voxgate=False):
    """Hold a lock that stops every decision: as another program would, or on SQLite as a frozen worker would."""
    with site.database() as database, database.write() if by_voxgate else database.read() as connection:
        if not by_voxgate:
            connection.exec_driver_sql(
                "BEGIN; LOCK TABLE events IN EXCLUSIVE MODE" if site.database_url else "BEGIN IMMEDIATE"
            )
        yield
