"""Logs as JSON lines, written by a thread of their own so that a slow reader never holds up a request.

The standard `QueueHandler` wakes its thread for every line, which costs more: see `benchmarks/plumbing.py`.
"""

import json
import logging
import os
import select
import sys
import threading
from collections import deque
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

WRITE_EVERY_SECONDS = 0.05  # longer costs fewer wake-ups, and loses more lines to a kill -9
WAITING_LINES = 10_000
LAST_WRITE_SECONDS = 2.0

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def log_config(level: str) -> dict[str, Any]:
    """For `logging.config.dictConfig`."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "handlers": {"stderr": {"()": f"{__name__}.{BackgroundLog.__name__}"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {"voxgate": {"level": level.upper()}},
    }


class BackgroundLog(logging.Handler):
    """Writes a record's `fields` beside its message. A terminal gets plain text."""

    def __init__(self, descriptor: int | None = None) -> None:
        super().__init__()
        self._descriptor = sys.stderr.fileno() if descriptor is None else descriptor
        self._render = _as_text if os.isatty(self._descriptor) else json.dumps
        self._waiting: deque[tuple[logging.LogRecord, str | None]] = deque()
        self._dropped = 0
        self._closing = threading.Event()
        self._writer = threading.Thread(target=self._run, name="log", daemon=True)
        self._writer.start()

    def emit(self, record: logging.LogRecord) -> None:
        if len(self._waiting) < WAITING_LINES:
            self._waiting.append((record, request_id.get()))
        else:
            self._dropped += 1

    def close(self) -> None:
        self._closing.set()
        self._writer.join(LAST_WRITE_SECONDS)
        super().close()

    def _run(self) -> None:
        while not self._closing.wait(WRITE_EVERY_SECONDS):
            self._drain()
        self._drain()

    def _drain(self) -> None:
        batch = b""
        while self._waiting:
            line = self._line(*self._waiting.popleft())
            if len(batch) + len(line) > select.PIPE_BUF:  # a longer write could be mixed with another worker's
                self._write(batch)
                batch = b""
            batch += line
        self._write(batch)
        if dropped := self._dropped:
            self._dropped -= dropped
            note = f"{dropped} lines were dropped, because the log was not read fast enough"
            self._write(self._line(logging.LogRecord(__name__, logging.WARNING, "", 0, note, None, None), None))

    def _line(self, record: logging.LogRecord, request: str | None) -> bytes:
        try:
            message = self.format(record)
        except Exception:  # one bad call must not end all logging
            message = repr(record.msg)
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry = {"time": time, "level": record.levelname.lower(), "message": message}
        fields = {"request_id": request, **getattr(record, "fields", {})}
        entry |= {name: value for name, value in fields.items() if value is not None}
        return f"{self._render(entry)}\n".encode(errors="backslashreplace")

    def _write(self, data: bytes) -> None:
        with suppress(OSError):  # nobody is reading, or the disk is full
            while data:
                data = data[os.write(self._descriptor, data) :]


def _as_text(entry: dict[str, Any]) -> str:
    time, level, message = (entry.pop(name) for name in ("time", "level", "message"))
    text = " ".join([time, level.upper(), message, *(f"{name}={value}" for name, value in entry.items())])
    return "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in text)
