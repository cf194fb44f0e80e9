"""One HTTP connection, with the limits that uvicorn does not have. They apply before any key is checked."""

import asyncio
import json
import math
import time
from collections import deque
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

# A request's line and headers together. Proxies allow about as much.
HEAD_BYTES = 32 * 1024
# For a client to send a request's headers, to finish a body that has been refused, or to read more of an answer.
PATIENCE_SECONDS = 30.0
# Requests sent ahead of their answers. Each is parsed and held at once.
PIPELINED_REQUESTS = 16


class LimitedConnection(HttpToolsProtocol):
    """It sets no timers, so that a request pays for none. The worker calls `drop_if_overdue` every second."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.waiting_since = self._answer_moved_at = time.monotonic()
        """When it was opened, or its last request was answered."""
        self._due_at = self.waiting_since + PATIENCE_SECONDS
        self._head_bytes = self._unsent_bytes = 0
        self._unanswered: deque[RequestResponseCycle] = deque()

    def connection_lost(self, exc: Exception | None) -> None:
        # uvicorn tells only the last of several pipelined requests, and the first would write to a closed socket.
        for cycle in self._unanswered:
            cycle.disconnected = True
            cycle.message_event.set()
        super().connection_lost(exc)

    @property
    def is_waiting_for_client(self) -> bool:
        """False while the service is working on a request."""
        return self.cycle is None or self.cycle.response_complete or self.flow.write_paused

    def drop_if_overdue(self, now: float) -> None:
        unsent_bytes = self.transport.get_write_buffer_size()
        if not unsent_bytes or unsent_bytes != self._unsent_bytes:
            self._unsent_bytes, self._answer_moved_at = unsent_bytes, now
        if now > (self._answer_moved_at + PATIENCE_SECONDS if unsent_bytes else self._due_at):
            self.transport.abort()

    def data_received(self, data: bytes) -> None:
        # The parser holds an unfinished header or trailer itself, so count what arrives until it hands something over.
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > HEAD_BYTES:
            self._refuse_head()
        if self._due_at == math.inf and (self.cycle is None or self.cycle.response_complete):
            self._due_at = time.monotonic() + PATIENCE_SECONDS

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._due_at = min(self._due_at, time.monotonic() + PATIENCE_SECONDS)

    def on_headers_complete(self) -> None:
        if len(self.url) + sum(len(name) + len(value) for name, value in self.headers) > HEAD_BYTES:
            self._refuse_head()
        elif len(self.pipeline) >= PIPELINED_REQUESTS:
            self.transport.abort()
        if self.transport.is_closing():
            raise ConnectionAbortedError  # stops the parser
        self._head_bytes, self._due_at = 0, math.inf
        super().on_headers_complete()
        self._unanswered.append(self.cycle)

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if self.cycle.response_complete:  # the rest of a refused body has come, so the connection is idle again
            self._due_at = time.monotonic() + self.timeout_keep_alive
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._unanswered.popleft()
        self.waiting_since = time.monotonic()
        if self.cycle.response_complete and self.cycle.more_body:
            self._due_at = self.waiting_since + PATIENCE_SECONDS
        super().on_response_complete()

    def send_400_response(self, msg: str) -> None:
        if not self.transport.is_closing():
            super().send_400_response(msg)

    def _refuse_head(self) -> None:
        if self.transport.is_closing():
            return
        status = HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE
        detail = f"A request's line and headers may have at most {HEAD_BYTES} bytes. Send less."
        body = json.dumps({"status": status, "title": status.phrase, "code": "headers_too_large", "detail": detail})
        headers = f"content-type: application/problem+json\r\ncontent-length: {len(body)}\r\nconnection: close"
        self.transport.write(f"HTTP/1.1 {status.value} {status.phrase}\r\n{headers}\r\n\r\n{body}".encode())
        self.transport.close()
