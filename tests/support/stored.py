"""Fill a site with a row in every table, and look at what its database holds."""

import subprocess

from sqlalchemy import select

from tests.support.people import ADA, BEN, CLEO
from tests.support.service import enrolment, speech
from voxgate.admin.integrity.check import find_faults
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
