import threading
from datetime import UTC, datetime, timedelta

from sqlalchemy import update

from tests.support.people import ADA, BEN, CLEO, SILENCE
from tests.support.receiver import receiving
from tests.support.service import enrolment, speech, wait_until
from tests.support.stored import all_rows, enroll_three, faults, speaker_ids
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
