"""A model hub on loopback, for `voxgate` processes, which reach it through HF_ENDPOINT."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from voxgate_models.encoders.neural import download

# The pinned file cannot be had here, so processes are made to expect the export that this hub serves.
EXPECT_ANOTHER_FILE = """
import dataclasses, {module} as download
download.CAMPPLUS = dataclasses.replace(download.CAMPPLUS, sha256="{sha256}")
"""


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        self.send_response(self.server.status)
        self.send_header("X-Repo-Commit", download.CAMPPLUS.revision)
        self.send_header("ETag", hashlib.sha256(self.server.content).hexdigest())
        self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.content)

    def log_message(self, *_line):
        pass


@contextmanager
def serving_model(content, folder, monkeypatch):
    """Yields the server, with its `requests`, and the `status` that it answers with. The cache starts empty."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as hub:
        hub.content, hub.status, hub.requests = content, 200, []
        for name in ("HF_HUB_OFFLINE", "HF_HUB_CACHE"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HOME", str(folder / "cache"))
        monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=hub.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.shutdown()


def run_first(code, folder, monkeypatch):
    """Have each new Python process run this code at its start."""
    (folder / "sitecustomize.py").write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(folder))


def pin(content, folder, monkeypatch):
    sha256 = hashlib.sha256(content).hexdigest()
    run_first(EXPECT_ANOTHER_FILE.format(module=download.__name__, sha256=sha256), folder, monkeypatch)
