"""Run the service for a test, in this process or as `voxgate serve` on loopback, and call it as a user would."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest
from fastapi.testclient import TestClient
from sqlalchemy import NullPool, create_engine, make_url, text

from tests.support.audio import wav
from voxgate.api.app import create_app
from voxgate.server.encoder import settle_encoder
from voxgate.server.setup import prepare
from voxgate.settings import Settings
from voxgate.storage.connect import open_database
from voxgate_models.synthetic import Voice

ADMIN_KEY = "admin-key-for-the-tests"
POSTGRES_VARIABLE = "VOXGATE_TEST_POSTGRES_URL"
ENROLMENT_SECONDS = 12


@cache
def speech(voice, seconds=3, seed=100):
    """A WAV of synthetic voice number `voice`. Each seed says something else."""
    return wav(Voice.numbered(voice).say(seconds, seed=seed))


def enrolment(voice):
    return speech(voice, ENROLMENT_SECONDS, 0)


def speaker_path(speaker_id):
    return f"/v1/speakers/{quote(speaker_id, safe='')}"


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.02)


@dataclass(frozen=True)
class Api:
    """Calls with one key. `enroll`, `identify`, `verify` and `read` insist on success and return the JSON."""

    http: httpx.Client
    key: str | None = ADMIN_KEY

    def request(self, method, path, headers=None, **options):
        authorization = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        return self.http.request(method, path, headers=authorization | (headers or {}), **options)

    def read(self, path, **params):
        return _json(self.request("GET", path, params=params), 200)

    def patch(self, speaker_id, **details):
        return _json(self.request("PATCH", speaker_path(speaker_id), json=details), 200)

    def try_enroll(self, speaker_id, *clips, **params):
        files = [("audio", (f"clip{number}.wav", clip)) for number, clip in enumerate(clips, 1)]
        return self.request("POST", f"{speaker_path(speaker_id)}/enrollments", files=files, params=params)

    def enroll(self, speaker_id, *clips, **params):
        return _json(self.try_enroll(speaker_id, *clips, **params), 201)

    def try_identify(self, clip, **params):
        return self.request("POST", "/v1/identify", content=clip, params=params)

    def identify(self, clip, **params):
        return _json(self.try_identify(clip, **params), 200)

    def try_verify(self, speaker_id, clip, **params):
        return self.request("POST", f"{speaker_path(speaker_id)}/verify", content=clip, params=params)

    def verify(self, speaker_id, clip, **params):
        return _json(self.try_verify(speaker_id, clip, **params), 200)

    def events(self, **filters):
        return self.read("/v1/events", **filters)["items"]

    def create_key(self, role, zone=None):
        return _json(self.request("POST", "/v1/keys", json={"name": f"a {role}", "role": role, "zone": zone}), 201)

    def with_key(self, key):
        return replace(self, key=key)

    def as_role(self, role, zone=None):
        return self.with_key(self.create_key(role, zone)["key"])

    def is_ready(self):
        try:
            return self.http.get("/readyz").status_code == 200
        except httpx.TransportError:
            return False

    @property
    def service(self):
        """The worker behind an in-process API."""
        return self.http.app_state["service"]

    @property
    def engine(self):
        return self.service.engines.own.engine


def problem(response):
    """The status and code of a problem answer."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    body = response.json()
    assert body["status"] == response.status_code and body["title"] and body["detail"]
    return response.status_code, body["code"]


def _json(response, status):
    assert response.status_code == status, response.text
    return response.json()


@dataclass(frozen=True)
class LiveServer:
    url: str
    api: Api
    process: subprocess.Popen
    log: Path

    def kill(self):
        """kill -9 of the server and its workers."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def wait_until_ready(self):
        wait_until(lambda: self.process.poll() is not None or self.api.is_ready())
        assert self.process.poll() is None, self.log.read_text()


@dataclass(frozen=True)
class Site:
    """One installation's data. Keyword arguments everywhere are settings, by their names in `Settings`."""

    folder: Path
    database_url: str | None = None

    @property
    def data_dir(self):
        return self.folder / "data"

    def settings(self, **overrides):
        return Settings(**self._values(overrides))

    def environment(self, **overrides):
        """For a `voxgate` process that works on this site."""
        outer = {name: value for name, value in os.environ.items() if not name.startswith("VOXGATE_")}
        own = {f"VOXGATE_{name.upper()}": str(value) for name, value in self._values(overrides).items() if value}
        return outer | own

    def database(self):
        return closing(open_database(self.settings()))

    def sql(self, statement, **parameters):
        with self.database() as database, database.write() as connection:
            result = connection.execute(text(statement), parameters)
            return result.all() if result.returns_rows else None

    def command(self, *arguments, **overrides):
        """Run `voxgate …` to its end."""
        command = [sys.executable, "-m", "voxgate", *arguments]
        return subprocess.run(command, env=self.environment(**overrides), capture_output=True, text=True, timeout=60)

    @contextmanager
    def app(self, *, ready=True, **overrides):
        """One worker in this process. Several at once are replicas. `ready` waits for the end of any rebuild."""
        choice = settle_encoder(self.settings(**overrides))
        with TestClient(create_app(prepare(choice.settings).settings, choice.warning)) as client:
            api, engines = Api(client), client.app_state["service"].engines
            if ready:
                wait_until(lambda: engines.answering is engines.own and api.is_ready())
            yield api

    @contextmanager
    def serve(self, *, ready=True, verify=True, **overrides):
        """`voxgate serve` on a free loopback port, with one worker unless `workers` says otherwise."""
        overrides = {"port": free_port(), "workers": 1} | overrides
        url, log = self.settings(**overrides).url, self.folder / f"serve-{overrides['port']}.log"
        with log.open("ab") as output, httpx.Client(base_url=url, timeout=60, trust_env=False, verify=verify) as http:
            process = subprocess.Popen(
                [sys.executable, "-m", "voxgate", "serve"],
                env=self.environment(**overrides),
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            server = LiveServer(url, Api(http), process, log)
            try:
                if ready:
                    server.wait_until_ready()
                yield server
            finally:
                if process.poll() is None:
                    server.kill()

    def _values(self, overrides):
        own = {"data_dir": self.data_dir, "database_url": self.database_url, "admin_key": ADMIN_KEY}
        return own | {"neural_model": "none"} | overrides


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def fresh_site(kind, folder):
    """`kind` is "sqlite" or "postgres". On PostgreSQL, a site is a schema of its own, dropped afterwards."""
    if kind == "sqlite":
        yield Site(folder)
        return
    if not os.environ.get(POSTGRES_VARIABLE):
        pytest.skip(f"{POSTGRES_VARIABLE} is not set")
    url, schema = make_url(os.environ[POSTGRES_VARIABLE]), f"test_{secrets.token_hex(6)}"
    server = create_engine(url.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT", poolclass=NullPool)
    with server.connect() as connection:
        connection.execute(text(f"CREATE SCHEMA {schema}"))
    try:
        own = url.update_query_dict({"options": f"-csearch_path={schema}", "application_name": schema})
        yield Site(folder, own.render_as_string(hide_password=False))
    finally:
        with server.connect() as connection:
            connection.execute(text(f"DROP SCHEMA {schema} CASCADE"))
