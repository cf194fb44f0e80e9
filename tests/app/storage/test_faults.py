"""A database that is locked, too old or not ours gives a quick answer that names the cause."""

import secrets
import sqlite3
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
from sqlalchemy import make_url

from tests.support.door import ADMITTED, at_once, open_lobby, told
from tests.support.people import ADA
from tests.support.service import problem, speech
from tests.support.stored import locked
from voxgate.errors import SetupError
from voxgate.events.record import changing
from voxgate.server.setup import prepare
from voxgate.settings import Settings
from voxgate.storage import files, postgres
from voxgate.storage.database import POOL_OVERFLOW, POOL_SIZE, DatabaseUnavailable

on_postgres = pytest.mark.parametrize("site", ["postgres"], indirect=True)


@pytest.mark.parametrize(
    ("site", "holder"), [("sqlite", "voxgate"), ("sqlite", "another"), ("postgres", "another")], indirect=["site"]
)
def test_held_lock_gives_503_to_doors_revocation_and_readiness_and_records_nothing(site, monkeypatch, holder):
    for module in ("sqlite", "postgres"):
        monkeypatch.setattr(f"voxgate.storage.{module}.WAIT_SECONDS", 0.3)
    monkeypatch.setattr("voxgate.api.routes.health.WRITE_PROOF_SECONDS", 0)
    with site.app() as api:
        door, spare = open_lobby(api), api.create_key("door", "*")
        calls = [
            partial(door.try_identify, speech(ADA)),
            partial(api.request, "DELETE", f"/v1/keys/{spare['id']}"),
            partial(api.request, "GET", "/readyz"),
        ]
        with locked(site, by_voxgate=holder == "voxgate"):
            assert [problem(response) for response in at_once(calls)] == [(503, "database_unavailable")] * 3
        assert api.is_ready() and api.events(kind="identify") == []
        assert told(door.identify(speech(ADA))) == ADMITTED


@on_postgres
def test_server_frees_the_locks_of_a_frozen_replica_but_waits_for_a_slow_backup(site, api, monkeypatch):
    monkeypatch.setitem(postgres.SERVER_TIMEOUTS, "idle_in_transaction_session_timeout", "100ms")
    with site.database() as frozen, frozen.snapshot() as backup:
        with pytest.raises(DatabaseUnavailable), changing(frozen):
            api.create_key("monitor")
        assert backup.exec_driver_sql("SHOW tcp_keepalives_idle").scalar() == "10"


@contextmanager
def as_another_user(site, *grants):
    url, user = make_url(site.database_url), f"user_{secrets.token_hex(6)}"
    site.sql(f"CREATE ROLE {user} LOGIN PASSWORD '{user}'")
    try:
        for grant in grants:
            site.sql(f"GRANT {grant} SCHEMA {url.query['application_name']} TO {user}")
        yield replace(site, database_url=url.set(username=user, password=user).render_as_string(hide_password=False))
    finally:
        site.sql(f"DROP OWNED BY {user}")
        site.sql(f"DROP ROLE {user}")


@on_postgres
@pytest.mark.parametrize("grants", [(), ("USAGE ON",)])
def test_user_who_may_not_create_tables_is_told_so(site, grants):
    with as_another_user(site, *grants) as other, pytest.raises(SetupError, match="owns the database or the schema"):
        prepare(other.settings())


@on_postgres
def test_compact_by_a_user_who_does_not_own_the_tables_fails(site):
    prepare(site.settings())
    with as_another_user(site, "USAGE ON", "ALL ON ALL TABLES IN") as other:
        compacted = other.command("compact")
    assert compacted.returncode == 2 and "does not own" in compacted.stderr


def test_sqlite_that_is_too_old_is_named(sqlite_site, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(SetupError, match=r"needs 3\.35 or later"):
        prepare(sqlite_site.settings())


def test_on_macos_commits_ask_the_drive_to_empty_its_cache(sqlite_site, monkeypatch):
    with sqlite_site.app() as api:
        with api.service.repository.database.read() as connection:
            assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1
        asked = []
        macos = SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda _descriptor, command: asked.append(command))
        monkeypatch.setattr(files, "fcntl", macos)
        api.identify(speech(ADA))
        assert asked == [51]


def test_default_workers_fit_a_stock_postgres_on_a_large_host(monkeypatch):
    monkeypatch.setattr("voxgate.settings.usable_cores", lambda: 128)
    assert Settings().workers * (POOL_SIZE + POOL_OVERFLOW + 2) < 97 and Settings(workers=128).workers == 128
