import asyncio
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from urllib.parse import urlsplit

import pytest

from tests.support.audio import bomb, wav
from tests.support.door import ADMITTED, at_once, open_lobby, told
from tests.support.people import ADA, BEN, SILENCE
from tests.support.raw import announced, status_from
from tests.support.service import ADMIN_KEY, enrolment, problem, speech, wait_until
from voxgate.api import overload
from voxgate.api.overload import KEY_PLACES, LARGE_PLACES, Lane
from voxgate_models.features.speech import Speech

ENROL, IDENTIFY = "/v1/speakers/new/enrollments", "/v1/identify"


def first_status(server, path, size_bytes, key=ADMIN_KEY):
    with announced(server, path, size_bytes, key) as (_, status):
        return status


@pytest.mark.parametrize("flooded", ["recognition", "enrollment"])
def test_flood_of_one_kind_is_shed_and_leaves_the_other_kind_alone(sqlite_site, monkeypatch, flooded):
    with sqlite_site.app() as api, ThreadPoolExecutor(KEY_PLACES + 20) as pool:
        door = open_lobby(api)
        go_on, hear = threading.Event(), Speech.detected

        def slowly(*arguments):
            if threading.current_thread().name.startswith(flooded):
                go_on.wait(60)
            return hear(*arguments)

        monkeypatch.setattr(Speech, "detected", slowly)
        send = api.try_identify if flooded == "recognition" else partial(api.try_enroll, "new")
        responses = (
            each.result() for each in as_completed([pool.submit(send, SILENCE) for _ in range(KEY_PLACES + 20)])
        )
        try:
            for response in islice(responses, 20):
                assert problem(response) == (503, "overloaded") and response.headers["Retry-After"] == "1"
            if flooded == "recognition":
                api.enroll("ben", speech(BEN))
            else:
                assert told(door.identify(speech(ADA))) == ADMITTED
        finally:
            go_on.set()
        assert Counter(each.status_code for each in responses) == {200 if flooded == "recognition" else 422: KEY_PLACES}
        assert send(SILENCE).status_code != 503


def test_burst_of_a_few_dozen_is_served_in_full(sqlite_site):
    with sqlite_site.app() as api:
        open_lobby(api)
        calls = [partial(api.try_identify, speech(ADA))] * 48 + [partial(api.try_enroll, "ben", enrolment(BEN))] * 4
        assert Counter(response.status_code for response in at_once(calls)) == {200: 48, 201: 4}


@contextmanager
def hearing_held(api, monkeypatch):
    """Work on silence waits until the block ends. Yields the list of those that have begun."""
    go_on, begun, hear = threading.Event(), [], Speech.detected

    def held(samples):
        if not samples.any():
            begun.append(1)
            go_on.wait(60)
        return hear(samples)

    monkeypatch.setattr(Speech, "detected", held)
    try:
        yield begun
    finally:
        go_on.set()


@pytest.mark.parametrize(("role", "admitted"), [("door", 3), ("admin", 3 + LARGE_PLACES)])
def test_key_that_uses_up_its_memory_and_threads_leaves_other_doors_answered(sqlite_site, monkeypatch, role, admitted):
    clip = wav([0.0] * 160_000)
    for share in ("KEY_BYTES", "DOOR_KEY_BYTES"):
        monkeypatch.setattr(overload, share, 3 * len(clip))
    with sqlite_site.app() as api, ThreadPoolExecutor(10) as pool:
        door, faulty = open_lobby(api), api.as_role(role, "*")
        with hearing_held(api, monkeypatch) as begun:
            sent = []
            for number in range(10):
                sent.append(pool.submit(faulty.try_identify, clip))
                wait_until(lambda number=number: len(begun) > min(number, 2))
            wait_until(lambda: sum(each.done() for each in sent) == 10 - admitted)
            assert told(door.identify(speech(ADA))) == ADMITTED and len(begun) == 3
        assert Counter(each.result().status_code for each in sent) == {200: admitted, 503: 10 - admitted}


def test_declared_bytes_reserve_nothing_and_a_keys_idle_uploads_are_limited(sqlite_site):
    with sqlite_site.serve() as server:
        door, faulty = open_lobby(server.api), server.api.create_key("door", "*")["key"]
        with ExitStack() as held:
            for _ in range(KEY_PLACES):
                assert held.enter_context(announced(server, IDENTIFY, 12_000_000, faulty))[1] == 100
            assert first_status(server, IDENTIFY, 1000, faulty) == 503
            assert told(door.identify(speech(ADA))) == ADMITTED
        wait_until(lambda: first_status(server, IDENTIFY, 1000, faulty) == 100)
        assert [first_status(server, IDENTIFY, 12_000_001, key) for key in (faulty, ADMIN_KEY)] == [413, 100]


def test_door_may_send_30_seconds_and_other_keys_more(sqlite_site):
    with sqlite_site.app() as api:
        door, longer = api.as_role("door", "*"), bomb("flac", "flac", hours=31 / 3600)
        assert problem(door.try_identify(longer)) == problem(door.try_verify("ada", longer)) == (413, "audio_too_long")
        assert api.identify(longer)["audio"]["seconds"] == pytest.approx(31, abs=0.1)
        assert door.identify(bomb("flac", "flac", hours=30 / 3600))["audio"]["seconds"] == pytest.approx(30, abs=0.1)


def test_match_that_comes_after_the_deadline_is_not_recorded(sqlite_site, monkeypatch):
    with sqlite_site.app() as api:
        door, recognise = open_lobby(api), type(api.engine).recognise
        with monkeypatch.context() as patch:
            patch.setattr("voxgate.api.routes.recognition.DOOR_SECONDS", 0.3)
            patch.setattr(
                type(api.engine), "recognise", lambda *given, **named: time.sleep(0.3) or recognise(*given, **named)
            )
            assert problem(door.try_identify(speech(ADA))) == (503, "deadline_exceeded")
        assert api.events(kind="identify") == [] and told(door.identify(speech(ADA))) == ADMITTED


@pytest.mark.parametrize("workers", [1, 2])
def test_stop_finishes_the_request_under_way_and_takes_no_more(sqlite_site, workers):
    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", urlsplit(server.url).port)) != 0

    clip = enrolment(ADA)
    with sqlite_site.serve(workers=workers) as server, announced(server, ENROL, len(clip)) as (link, _):
        server.process.terminate()
        wait_until(is_closed)
        link.sendall(clip)
        assert status_from(link) == 201 and server.process.wait(30) == 0
    assert sqlite_site.sql("SELECT id FROM speakers") == [("new",)] and "Traceback" not in server.log.read_text()


def test_enrolments_give_way_while_recognition_is_busy(monkeypatch):
    monkeypatch.setattr("voxgate.api.overload.GIVE_WAY_SECONDS", 3600)
    doors, done, go_on = Lane(1, "doors"), [], threading.Event()
    imports = Lane(2, "imports", gives_way_to=doors)

    async def run():
        door = asyncio.create_task(doors.run(lambda: go_on.wait(30) and done.append("door"), asyncio.Semaphore()))
        first, second = (
            asyncio.create_task(imports.run(partial(done.append, name), asyncio.Semaphore()))
            for name in ("first", "second")
        )
        await first
        await asyncio.wait([second], timeout=0.1)
        go_on.set()
        await asyncio.gather(door, second)

    asyncio.run(run())
    assert done == ["first", "door", "second"]
