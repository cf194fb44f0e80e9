import asyncio
import socket
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from urllib.parse import urlsplit

import pytest

from tests.support.door import ADMITTED, at_once, open_lobby, told
from tests.support.people import ADA, BEN, SILENCE
from tests.support.service import ADMIN_KEY, enrolment, problem, speech, wait_until
from voxgate.api.overload import LARGE_PLACES, QUEUE_PLACES, SHARED_BYTES, Lane

ENROL, IDENTIFY = "/v1/speakers/new/enrollments", "/v1/identify"


@contextmanager
def announced(server, path, size_bytes):
    """A request that has sent its headers alone. Yields its socket and first status: 100 if the body is wanted."""
    length = "Transfer-Encoding: chunked" if size_bytes is None else f"Content-Length: {size_bytes}"
    headers = f"Host: x\r\nAuthorization: Bearer {ADMIN_KEY}\r\nExpect: 100-continue\r\n{length}"
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=30) as link:
        link.sendall(f"POST {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        yield link, status_from(link)


def status_from(link):
    return int(link.recv(4096).split()[1])


def first_status(server, path, size_bytes):
    with announced(server, path, size_bytes) as (_, status):
        return status


@pytest.mark.parametrize("flooded", ["recognition", "enrollment"])
def test_flood_of_one_kind_is_shed_and_leaves_the_other_kind_alone(sqlite_site, monkeypatch, flooded):
    with sqlite_site.app() as api, ThreadPoolExecutor(QUEUE_PLACES + 20) as pool:
        door = open_lobby(api)
        engine_class, go_on = type(api.engine), threading.Event()
        hear = engine_class.hear

        def slowly(*arguments):
            if threading.current_thread().name.startswith(flooded):
                go_on.wait(60)
            return hear(*arguments)

        monkeypatch.setattr(engine_class, "hear", slowly)
        send = api.try_identify if flooded == "recognition" else partial(api.try_enroll, "new")
        responses = (
            each.result() for each in as_completed([pool.submit(send, SILENCE) for _ in range(QUEUE_PLACES + 20)])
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
        assert Counter(each.status_code for each in responses) == {
            200 if flooded == "recognition" else 422: QUEUE_PLACES
        }
        assert send(SILENCE).status_code != 503


def test_burst_of_a_few_dozen_is_served_in_full(sqlite_site):
    with sqlite_site.app() as api:
        open_lobby(api)
        calls = [partial(api.try_identify, speech(ADA))] * 48 + [partial(api.try_enroll, "ben", enrolment(BEN))] * 4
        assert Counter(response.status_code for response in at_once(calls)) == {200: 48, 201: 4}


def test_bytes_in_flight_are_bounded_but_four_requests_of_any_size_get_in(sqlite_site):
    largest = sqlite_site.settings().max_request_bytes
    with sqlite_site.serve() as server:
        with ExitStack() as held:
            for _ in range(LARGE_PLACES):
                assert held.enter_context(announced(server, ENROL, largest))[1] == 100
            assert first_status(server, ENROL, largest) == 503
            assert first_status(server, ENROL, largest + 1) == 413
            assert first_status(server, IDENTIFY, largest) == 100

            assert held.enter_context(announced(server, ENROL, SHARED_BYTES - 2**20))[1] == 100
            link, status = held.enter_context(announced(server, ENROL, None))
            link.sendall(b"100001\r\n" + bytes(2**20 + 1) + b"\r\n")
            assert (status, status_from(link)) == (100, 503)
        wait_until(lambda: first_status(server, ENROL, largest) == 100)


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
        door = asyncio.create_task(doors.run(lambda: go_on.wait(30) and done.append("door")))
        first, second = (asyncio.create_task(imports.run(partial(done.append, name))) for name in ("first", "second"))
        await first
        await asyncio.wait([second], timeout=0.1)
        go_on.set()
        await asyncio.gather(door, second)

    asyncio.run(run())
    assert done == ["first", "door", "second"]
