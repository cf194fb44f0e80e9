import threading
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import insert

from tests.support.people import ADA, BEN, CLEO, SILENCE
from tests.support.receiver import receiving
from tests.support.service import enrolment, speech, wait_until
from tests.support.stored import all_rows, enroll_three, faults, shift_times, speaker_ids
from voxgate.jobs.expiry import expire
from voxgate.jobs.sweep import sweep
from voxgate.jobs.uptime import days_of_service_ago
from voxgate.server.setup import prepare
from voxgate.storage import tables


def expire_now(api):
    expire(api.service.repository, api.service.settings, threading.Event())


def let_pass(site, days):
    """As if the service had run for this long since."""
    shift_times(site, timedelta(-days), "events", "speakers")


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


def test_time_that_the_service_did_not_see_expires_nothing(site):
    with site.app() as api:
        enroll_three(api)
        assert api.as_role("door", "lobby").identify(speech(ADA))["decision"] == "match"
    shift_times(site, timedelta(days=-1000))  # an old backup, or a clock far ahead
    before = all_rows(site)
    with site.app(idle_speaker_days=30, event_days=30) as api:
        wait_until(lambda: len(all_rows(site)["uptime"]) > len(before["uptime"]))
        expire_now(api)
        sweep(api.service.repository.database, api.service.settings, threading.Event())
        after = all_rows(site)
    assert all(after[table] == before[table] for table in ("speakers", "events", "fingerprints"))


@pytest.mark.parametrize(
    ("spans", "days_ago"),
    [
        ([(100, 0)], 30),
        ([(100, 50), (10, 0)], 70),
        ([(100, 5), (-400, -401), (4, 0)], 30),  # the clock was ahead for a day
        ([(100, 5), (9001, 9000), (4, 0)], 9001),  # and behind, so nothing expires until that day is 30 days old
    ],
)
def test_thirty_days_are_counted_in_the_spans_that_were_seen(sqlite_site, spans, days_ago):
    now = datetime.now(UTC)
    prepare(sqlite_site.settings())
    with sqlite_site.database() as database:
        with database.write() as connection:
            rows = [{"started_at": now - timedelta(start), "ended_at": now - timedelta(end)} for start, end in spans]
            connection.execute(insert(tables.uptime), rows)
        assert round((now - days_of_service_ago(database, 30)) / timedelta(1)) == days_ago


def test_running_service_adds_the_time_that_it_sees(sqlite_site):
    with sqlite_site.app() as api:
        api.enroll("ada", enrolment(ADA))
        (speaker,) = all_rows(sqlite_site)["speakers"]
    (span,) = all_rows(sqlite_site)["uptime"]
    assert span["started_at"] < speaker["created_at"] < span["ended_at"]


def test_retry_that_was_scheduled_by_a_clock_a_day_ahead_is_made_now(site):
    with receiving(503) as receiver:
        with site.app() as api:
            receiver.subscribe(api)
            api.identify(SILENCE)
            receiver.wait_for(1)
        shift_times(site, timedelta(days=1), "outbox")
        receiver.received.clear()
        with site.app():
            assert receiver.wait_for(1)[0].json["type"] == "decision.retry"


def test_event_waits_for_its_delivery_before_it_expires(site):
    with site.app(event_days=1) as api, receiving(503) as receiver:
        receiver.subscribe(api)
        api.identify(SILENCE)
        let_pass(site, 20)
        wait_until(lambda: expire_now(api) or len(api.events(until=ten_days_ago())) == 1)
        assert api.events(until=ten_days_ago())[0]["kind"] == "identify"


def ten_days_ago():
    return (datetime.now(UTC) - timedelta(10)).isoformat()
