"""A webhook receiver on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support.service import wait_until


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """Answers with `status`, once `open` is set."""

    def __init__(self, status):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.status, self.received, self.open = status, [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.open.set()

    def wait_for(self, count):
        wait_until(lambda: len(self.received) >= count, 20)
        return self.received

    def subscribe(self, api, **filters):
        response = api.request("POST", "/v1/webhooks", json={"url": self.url} | filters)
        assert response.status_code == 201, response.text
        return response.json()

    def handle_error(self, *_request):
        """The sender may have given up waiting."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        status = self.server.status
        self.server.received.append(Received(self.path, dict(self.headers), body))
        self.server.open.wait()
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Set-Cookie", "session=1")
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_line):
        pass


@contextmanager
def receiving(status=204):
    with Receiver(status) as receiver:
        threading.Thread(target=receiver.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.open.set()
            receiver.shutdown()
