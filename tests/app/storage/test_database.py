import threading
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import event, make_url

import voxgate_migrations
from tests.support.service import enrolment, problem, speaker_path, speech, wait_until
from voxgate.errors import SetupError
from voxgate.server.setup import prepare
from voxgate.storage import tables


def test_migrations_give_the_schema_that_the_code_uses(site):
    prepare(site.settings())
    with site.database() as database, database.read() as connection:
        context = MigrationContext.configure(connection)
        newest = ScriptDirectory(Path(voxgate_migrations.__file__).parent).get_current_head()
        assert context.get_current_revision() == tables.SCHEMA_VERSION == newest
        assert compare_metadata(context, tables.metadata) == []


def test_older_code_refuses_a_newer_schema(api, site):
    site.sql("UPDATE alembic_version SET version_num = '9999'")
    assert problem(api.try_identify(speech(1)))[0] == 503 and not api.is_ready()
    with pytest.raises(SetupError, match="newer"):
        prepare(site.settings())


def test_database_that_takes_no_writes_gives_503_never_a_match_and_recovers(api, site):
    api.enroll("alice", enrolment(1))
    refuse = "SET default_transaction_read_only = on" if site.database_url else "PRAGMA query_only = ON"

    def refuse_writes(connection, *_rest):
        connection.execute(refuse)

    pool = api.service.repository.database.engine
    event.listen(pool, "checkout", refuse_writes)
    for response in (api.try_identify(speech(1)), api.try_enroll("bo", enrolment(2)), api.request("GET", "/readyz")):
        assert problem(response) == (503, "database_unavailable") and response.headers["Retry-After"]
    assert api.request("GET", "/healthz").status_code == 200
    event.remove(pool, "checkout", refuse_writes)
    pool.dispose()
    assert api.is_ready() and api.identify(speech(1))["speaker_id"] == "alice"


def test_full_sqlite_file_refuses_an_enrolment_whole(sqlite_site):
    with sqlite_site.app() as api:
        event.listen(
            api.service.repository.database.engine,
            "checkout",
            lambda link, *_: link.execute("PRAGMA max_page_count = 1"),
        )
        assert problem(api.try_enroll("alice", enrolment(1))) == (503, "database_unavailable")
        assert api.read("/v1/speakers")["items"] == []


def test_decision_that_does_not_reach_the_disk_is_not_answered(sqlite_site, monkeypatch):
    def fail(_descriptor):
        raise OSError("the disk has failed")

    with sqlite_site.app() as api:
        api.enroll("alice", enrolment(1))
        api.identify(speech(1))
        with api.service.repository.database.read() as connection:
            assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2  # FULL again, for changes
        monkeypatch.setattr("voxgate.storage.sqlite.flush", fail)
        assert problem(api.try_identify(speech(1))) == (503, "database_unavailable")


@pytest.mark.parametrize("site", ["postgres"], indirect=True)
def test_service_resumes_after_losing_its_connections(api, site):
    api.enroll("alice", enrolment(1))
    site.sql(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
        "WHERE application_name = :name AND pid != pg_backend_pid()",
        name=make_url(site.database_url).query["application_name"],
    )
    assert api.try_identify(speech(1)).status_code in (200, 503)
    wait_until(api.is_ready)
    assert api.identify(speech(1))["speaker_id"] == "alice"


def test_no_query_of_a_request_scans_a_table_that_grows(sqlite_site):
    statements = []

    def note(statement):
        if threading.current_thread().name.startswith(("AnyIO", "recognition", "enrollment")):
            statements.append(statement)

    with sqlite_site.app() as api:
        engine = api.service.repository.database.engine
        event.listen(engine, "checkout", lambda link, *_: link.set_trace_callback(note))
        api.enroll("alice", enrolment(1))
        api.enroll("alice", speech(1, 8))
        api.patch("alice", zones=["lab"])
        api.identify(speech(1), zone="lab")
        api.verify("alice", speech(1))
        api.read("/v1/speakers", cursor="ImEi")
        api.request("DELETE", speaker_path("alice"))
    queries = {sql for sql in statements if sql.startswith(("SELECT", "UPDATE", "DELETE"))}
    assert len(queries) > 20
    with sqlite_site.database() as database, database.read() as connection:
        for sql in queries:
            plan = [step.detail for step in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}")]
            scanned = {step.split()[1] for step in plan if step.startswith("SCAN")}
            assert scanned <= {"state", "alembic_version", "CONSTANT", "webhooks", "sqlite_master"}, (sql, plan)
