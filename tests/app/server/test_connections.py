"""Connections that send too much, too little or nothing."""

import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest

from tests.support.door import ADMITTED, open_lobby, told
from tests.support.hub import run_first
from tests.support.people import ADA
from tests.support.raw import connect, head, read_until_closed, send_until_closed, status_from
from tests.support.service import Site, speech, wait_until

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: x\r\n"
# The server may open 256 files, and waits this long for a client.
STRAITENED = """
import resource, voxgate.server.connection as connection
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
connection.PATIENCE_SECONDS = {seconds}
"""


def straitened(folder, seconds, **settings):
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        run_first(STRAITENED.format(seconds=seconds), folder, patch)
        server = stack.enter_context(Site(folder).serve(**settings))
        patch.undo()
        yield server
        assert "Traceback" not in server.log.read_text()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    yield from straitened(tmp_path_factory.mktemp("site"), 0.5, upload_stall_seconds=0.5)


@pytest.fixture
def patient_server(tmp_path):
    yield from straitened(tmp_path, 600)


def test_headers_are_limited_however_they_come(server):
    for size_bytes, status in ((30_000, 200), (40_000, 431)):
        with connect(server) as link:
            link.sendall(HEALTH + b"X: " + b"x" * size_bytes + b"\r\n\r\n")
            assert status_from(link) == status


def test_endless_headers_trailers_and_pipelined_requests_are_cut_off(patient_server):
    trailers = head("/v1/identify", None) + b"1\r\nx\r\n0\r\n"
    for start, piece in (
        (HEALTH + b"X: ", b"x"),
        (HEALTH, b"X: y\r\n"),
        (trailers, b"X: y\r\n"),
        (b"", HEALTH + b"\r\n"),
    ):
        with connect(patient_server) as link:
            link.sendall(start)
            assert send_until_closed(link, piece * (65536 // len(piece)), most=500), start


def test_connection_that_stops_halfway_is_closed(server):
    json = "Content-Type: application/json\r\n"
    beginnings = {
        b"": b"",
        HEALTH: b"",
        HEALTH + b"\r\nGET /hea": b"200",
        head("/v1/identify", 100) + b"half": b"408",
        head("/v1/keys", 100, more=json) + b"{": b"408",
        head("/v1/keys", 100, key="wrong") + b"{": b"401",
    }
    with ExitStack() as stack:
        links = {sent: stack.enter_context(connect(server)) for sent in beginnings}
        for sent, link in links.items():
            link.sendall(sent)
        assert {sent: read_until_closed(link)[9:12] for sent, link in links.items()} == beginnings


def test_drip_of_headers_or_of_a_refused_body_is_closed(server):
    for start in (HEALTH + b"X: ", head("/v1/identify", 10**6, key="wrong")):
        with connect(server) as link:
            link.sendall(start)
            wait_until(lambda link=link: send_until_closed(link, b"x", most=1), 20)


def test_client_that_never_reads_its_answers_is_closed(server):
    with connect(server) as link:
        link.sendall(b"GET /docs/assets/swagger-ui-bundle.js HTTP/1.1\r\nHost: x\r\n\r\n" * 12)
        wait_until(lambda: send_until_closed(link, b"\n", most=1), 20)


def test_idle_connection_outlasts_uvicorns_own_five_seconds(server):
    with closing(HTTPConnection(server.url.removeprefix("http://"))) as link:
        for pause_seconds in (5.5, 0):
            link.request("GET", "/healthz")
            assert link.getresponse().read() == b'{"status":"ok"}'
            time.sleep(pause_seconds)


def test_more_silent_connections_than_the_server_may_open_keep_no_door_out(patient_server):
    door = open_lobby(patient_server.api)
    with ExitStack() as silent:
        for _ in range(300):
            silent.enter_context(connect(patient_server))
        with connect(patient_server) as link:
            link.sendall(head("/v1/identify", len(speech(ADA)), door.key) + speech(ADA))
            assert status_from(link) == 200
    assert "Cannot accept" not in patient_server.log.read_text()


def test_match_is_not_recorded_for_a_door_that_has_gone(server):
    door = open_lobby(server.api)
    with Site(server.log.parent).database() as database, database.write():
        with connect(server) as link:
            link.sendall(head("/v1/identify", len(speech(ADA)), door.key) + speech(ADA))
            wait_until(lambda: 'count{stage="upload"} 1.0' in server.api.request("GET", "/metrics").text)
        server.api.read("/healthz")  # by its answer, the worker has seen the door leave
    wait_until(lambda: "deadline_exceeded" in server.log.read_text(), 20)
    assert server.api.events(kind="identify") == [] and told(door.identify(speech(ADA))) == ADMITTED
