"""Compare each piece of plumbing that voxgate keeps with the library code that could replace it.

Usage: python -m benchmarks.plumbing [connections] [statements] [logs]. Needs Linux. Everything runs on loopback.
"""

import argparse
import asyncio
import json
import logging
import logging.handlers
import os
import queue
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, nullcontext
from functools import cache
from pathlib import Path
from statistics import mean, median
from typing import IO
from unittest.mock import patch

import uvicorn

from voxgate.monitoring.logs import BackgroundLog
from voxgate.server.supervisor import run_workers

WORKERS, CLIENTS, BURSTS = 2, 8, 60
ROUNDS, DECISIONS, LINES = 7, 1000, 400
REQUEST_SECONDS = 0.002


async def worker_id(scope, _receive, send) -> None:
    body = b"%d" % os.getpid()
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"%d" % len(body))]})
    await send({"type": "http.response.body", "body": body})


def serve(whose: str, port: int) -> None:
    options = {"workers": WORKERS, "lifespan": "off", "log_level": "error"}
    if whose == "uvicorn":
        uvicorn.run("benchmarks.plumbing:worker_id", port=port, **options)
    else:
        listener = socket.create_server(("127.0.0.1", port))
        run_workers(uvicorn.Config("benchmarks.plumbing:worker_id", **options), listener)


async def burst(port: int) -> Counter:
    """How many of the clients that connect together each worker gets. A kept-alive client stays with that worker."""
    links = await asyncio.gather(*(asyncio.open_connection("127.0.0.1", port) for _ in range(CLIENTS)))
    workers = Counter()
    for reader, writer in links:
        writer.write(b"GET / HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n")
        workers[(await reader.read()).rpartition(b"\n")[2]] += 1
        writer.close()
    return workers


def connections() -> None:
    from tests.support.service import free_port, wait_until

    def all_workers_answer() -> bool:
        try:
            seen.update(asyncio.run(burst(port)))
        except OSError:
            return False
        return len(seen) == WORKERS

    for whose in ("voxgate", "uvicorn"):
        port, seen, busiest = free_port(), Counter(), []
        script = f"from benchmarks.plumbing import serve; serve({whose!r}, {port})"
        with subprocess.Popen([sys.executable, "-c", script]) as server:
            try:
                wait_until(all_workers_answer)
                for _ in range(BURSTS):
                    time.sleep(0.05)
                    busiest.append(max(asyncio.run(burst(port)).values()))
            finally:
                server.terminate()
        print(
            f"{whose}'s workers: the busier of {WORKERS} takes {mean(busiest):.1f} of {CLIENTS} clients, "
            f"and all of them in {busiest.count(CLIENTS)} of {BURSTS} bursts"
        )


def statements() -> None:
    """The CPU time of a door's whole decision on SQLite, without HTTP."""
    from tests.support.door import open_lobby
    from tests.support.people import STRANGER
    from tests.support.service import Site, speech
    from voxgate.audio.upload import Upload
    from voxgate.keys.schemas import Key
    from voxgate.monitoring.metrics import Stopwatch
    from voxgate.recognition.decide import decide
    from voxgate.recognition.question import Question
    from voxgate.storage.prepared import Prepared

    def by_sqlalchemy(prepared, connection, parameters=()):
        wanted = {name: parameters[name] for name in names(prepared) if name in parameters}
        return connection.execute(prepared._statement, wanted).all()

    @cache
    def names(prepared):
        return set(prepared._statement.compile().binds)

    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)).app(lockout_failures=10**6) as api:
        question = Question(Key(**open_lobby(api).read("/v1/me")), zone=None)
        service, upload = api.service, Upload(speech(STRANGER))
        models = service.engines.own
        parts = models.repository, models.gallery, models.engine, service.settings
        costs = {"Prepared": [], "Connection.execute": []}
        for _ in range(DECISIONS):
            for name, cost in costs.items():
                with nullcontext() if name == "Prepared" else patch.object(Prepared, "all", by_sqlalchemy):
                    start = time.thread_time()
                    decide(*parts, question, upload, Stopwatch(service.metrics))
                    cost.append((time.thread_time() - start) * 1000)
    for name, cost in costs.items():
        print(f"{name}: {median(cost):.2f} ms of CPU a decision")


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps({"time": self.formatTime(record), "message": record.getMessage(), **record.fields})


def logs() -> None:
    """The CPU time that one line adds, over all threads, when lines come at the pace of requests."""

    def handler_named(name: str, output: IO[str], stack: ExitStack) -> logging.Handler:
        if name == "BackgroundLog":
            return stack.enter_context(closing(BackgroundLog(output.fileno())))
        if name == "none":
            return logging.NullHandler()
        lines, writer = queue.Queue(10_000), logging.StreamHandler(output)
        writer.setFormatter(JsonLines())
        listener = logging.handlers.QueueListener(lines, writer)
        listener.start()
        stack.callback(listener.stop)
        return logging.handlers.QueueHandler(lines)

    costs = {"none": [], "BackgroundLog": [], "QueueHandler": []}
    for _ in range(ROUNDS):
        for name, cost in costs.items():
            start = time.process_time()
            with tempfile.TemporaryFile("w") as output, ExitStack() as stack:
                handler = handler_named(name, output, stack)
                for _ in range(LINES):
                    record = logging.LogRecord("voxgate", logging.INFO, "", 0, "request", None, None)
                    record.fields = {"method": "POST", "route": "/v1/identify", "status": 200, "ms": 2.7}
                    handler.handle(record)
                    time.sleep(REQUEST_SECONDS)
            cost.append((time.process_time() - start) / LINES * 1e6)
    floor = median(costs.pop("none"))
    for name, cost in costs.items():
        print(f"{name}: {median(cost) - floor:.0f} µs of CPU a line")


if __name__ == "__main__":
    comparisons = {each.__name__: each for each in (connections, statements, logs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(comparisons))
    for name in parser.parse_args().names or comparisons:
        comparisons[name]()
