import json
import logging
import os
import threading

from fastapi.testclient import TestClient

from tests.support.people import SILENCE
from tests.support.service import ADMIN_KEY, Api, problem, speaker_path
from voxgate.monitoring.logs import WAITING_LINES, BackgroundLog


def test_each_request_has_a_json_line_with_its_id_and_no_key_or_person(sqlite_site):
    forwarded = "0b9f6c1e-5a57-4c0b-9d36-0123456789ab"
    with sqlite_site.serve() as server:
        door = server.api.as_role("door", "*")
        door_id = door.read("/v1/me")["id"]
        verified = door.request("POST", f"{speaker_path('zelda')}/verify", {"X-Request-ID": forwarded}, content=SILENCE)
        refused = door.request("GET", "/v1/speakers?q=zelda", {"X-Request-ID": door.key})
        server.process.terminate()
        server.process.wait(30)
    log = server.log.read_text()
    lines = {line.get("request_id"): line for line in map(json.loads, log.splitlines())}
    expected = {"route": "/v1/speakers/{speaker_id}/verify", "key_id": door_id, "event_id": verified.json()["event_id"]}
    assert verified.headers["X-Request-ID"] == forwarded and expected.items() <= lines[forwarded].items()
    assert {"status": 403, "code": "forbidden"}.items() <= lines[refused.headers["X-Request-ID"]].items()
    assert not any(secret in log for secret in (ADMIN_KEY, door.key, "zelda"))


def test_crash_is_answered_with_its_request_id(sqlite_site, monkeypatch):
    with sqlite_site.app() as api:
        monkeypatch.setattr(type(api.engine), "recognise", lambda *_: 1 / 0)
        http = TestClient(api.http.app, raise_server_exceptions=False)
        http.app_state.update(api.http.app_state)
        response = Api(http).try_identify(SILENCE)
    assert problem(response) == (500, "internal_error") and len(response.headers["X-Request-ID"]) == 16


def test_log_that_nobody_reads_blocks_nothing_and_text_cannot_forge_a_line():
    forgery, sent = 'x"}\n{"level": "error", "message": "\x1b[2J\ud800', 3 * WAITING_LINES
    reading, writing = os.pipe()
    handler = BackgroundLog(writing)
    for _ in range(sent):  # far more than the pipe holds
        handler.handle(logging.makeLogRecord({"msg": "%s", "args": (forgery,), "levelname": "INFO"}))
    threading.Thread(target=handler.close).start()
    with os.fdopen(reading) as lines:
        messages = (json.loads(line)["message"] for line in lines)
        written = dropped = 0
        while written + dropped < sent:
            if (message := next(messages)) == forgery:
                written += 1
            else:
                dropped += int(message.partition(" lines were dropped")[0])
    os.close(writing)
    assert written >= WAITING_LINES and dropped
