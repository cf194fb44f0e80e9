"""Retries and failures, against scripted answers."""

import asyncio
import inspect
import subprocess
import sys
import traceback

import httpx
import pytest

from voxgate_client import (
    ApiError,
    AsyncClient,
    BadArgument,
    Client,
    ConnectionFailed,
    LockedOut,
    TimedOut,
    Unavailable,
    UnexpectedAnswer,
    exchange,
)

URL, KEY = "http://voxgate.test", "a-very-secret-key"
AUDIO = {"seconds": 3, "speech_seconds": 2, "pitch_hz": 200, "snr_db": 30, "band": "wide"}
ANSWER = {"decision": "match", "speaker_id": "ada", "name": None, "reason": None, "event_id": "1", "audio": AUDIO}


def problem(status, code, retry_after):
    return httpx.Response(status, json={"code": code, "detail": "Wait."}, headers={"Retry-After": str(retry_after)})


class Script(httpx.MockTransport):
    def __init__(self, *steps):
        super().__init__(self._answer)
        self._steps, self.requests = list(steps), []

    def _answer(self, request):
        self.requests.append(request)
        step = self._steps.pop(0) if self._steps else httpx.Response(200, json=ANSWER | {"new_field": 1})
        if isinstance(step, Exception):
            raise step
        return step


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(exchange, "FIRST_PAUSE_SECONDS", 0.001)


def test_retries_of_a_decision_share_one_idempotency_key(connect):
    script = Script(httpx.ReadError("reset"), problem(503, "unavailable", 0))
    client = connect(URL, KEY, transport=script)
    assert client.identify(b"audio").raw["new_field"] == 1 and client.verify("ada", b"audio")
    *tries, later = [request.headers["Idempotency-Key"] for request in script.requests]
    assert len(tries) == 3 and set(tries) == {tries[0]} and later != tries[0]
    assert {request.content for request in script.requests} == {b"audio"}


def test_decision_is_not_repeated_once_the_service_may_have_forgotten_it(connect, monkeypatch):
    monkeypatch.setattr(exchange, "REPEAT_WINDOW_SECONDS", 0)
    script = Script(httpx.ReadTimeout(""))
    with pytest.raises(TimedOut, match="within 2 s"):
        connect(URL, KEY, transport=script, timeout_seconds=2).identify(b"audio")
    assert [request.extensions["timeout"]["read"] for request in script.requests] == [2]


@pytest.mark.parametrize(("status", "error", "wait"), [(429, LockedOut, 1), (503, Unavailable, 30)])
def test_lock_out_and_a_long_outage_are_left_to_the_caller(connect, status, error, wait):
    script = Script(problem(status, "a_code", wait))
    with pytest.raises(error) as raised:
        connect(URL, KEY, transport=script).identify(b"audio")
    assert (raised.value.retry_after, raised.value.code, len(script.requests)) == (wait, "a_code", 1)


@pytest.mark.parametrize("call", [lambda c: c.create_key("front", "door", "*"), lambda c: c.delete_speaker("ada")])
def test_what_cannot_be_repeated_is_sent_again_only_if_it_never_left(connect, call):
    script = Script(httpx.ConnectError("refused"), httpx.ReadError("reset"))
    with pytest.raises(ConnectionFailed):
        call(connect(URL, KEY, transport=script, retries=5))
    assert len(script.requests) == 2


def test_retries_run_out_and_the_error_holds_no_key(connect):
    script = Script(*[httpx.ConnectError("refused")] * 4)
    with pytest.raises(ConnectionFailed, match=URL) as raised:
        connect(URL, KEY, transport=script).enroll("ada", b"audio")
    assert len(script.requests) == 3
    assert KEY not in "".join(traceback.format_exception(raised.value)) + repr(vars(Client(URL, KEY)))


@pytest.mark.parametrize(
    ("status", "content", "error"),
    [
        (200, {"text": "<html>Sign in to the wifi</html>"}, UnexpectedAnswer),
        (200, {"json": {"decision": "match"}}, UnexpectedAnswer),
        (200, {"json": []}, UnexpectedAnswer),
        (307, {"headers": {"Location": f"{URL}/elsewhere"}}, ApiError),
        (500, {"text": "oops"}, ApiError),
    ],
)
def test_answer_that_is_not_voxgates_raises(connect, status, content, error):
    with pytest.raises(error):
        connect(URL, KEY, transport=Script(httpx.Response(status, **content))).identify(b"audio")


@pytest.mark.parametrize("bad_id", ["", ".", "..", "a/b"])
def test_id_that_would_change_the_path_is_never_sent(connect, bad_id):
    script = Script()
    client = connect(URL, KEY, transport=script)
    for call in (lambda: client.delete_enrollment("ada", bad_id), lambda: client.verify(bad_id, b"audio")):
        with pytest.raises(BadArgument):
            call()
    assert script.requests == []


def test_empty_zone_or_misspelt_filter_does_not_widen_the_question(connect):
    client = connect(URL, KEY, transport=Script())
    with pytest.raises(BadArgument, match="zone"):
        client.identify(b"audio", zone="")
    with pytest.raises(TypeError, match="speaker_id"):
        list(client.list_events(speaker="ada"))


@pytest.mark.parametrize(
    ("url", "key"), [(URL, ""), (URL, f"{KEY}\nx"), (URL, f"{KEY}é"), (KEY, URL), (f"http://u:{KEY}@voxgate.test", KEY)]
)
def test_unusable_settings_are_refused_without_quoting_the_key(url, key):
    with pytest.raises(BadArgument) as raised:
        Client(url, key)
    assert KEY not in repr(raised.value)


def test_forgotten_await_is_not_a_match():
    client = AsyncClient(URL, KEY, transport=Script())
    with pytest.raises(TypeError, match="await"):
        bool(client.identify(b"audio"))
    assert asyncio.run(client.identify(b"audio"))


def test_both_clients_show_the_same_documented_methods():
    blocking, asynchronous = (
        {name: (inspect.signature(method), method.__doc__) for name, method in vars(kind).items() if name[0] != "_"}
        for kind in (Client, AsyncClient)
    )
    del blocking["close"], asynchronous["aclose"]
    assert blocking == asynchronous
    assert list(inspect.signature(Client(URL, KEY).verify).parameters) == ["speaker_id", "audio", "zone", "channel"]


def test_client_imports_nothing_of_the_service():
    code = "import sys, voxgate_client; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "httpx" in modules and not {"numpy", "pydantic", "voxgate", "voxgate_models"} & set(modules)
