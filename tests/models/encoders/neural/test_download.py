import hashlib
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import hf_hub_url

from voxgate_models.encoders.neural import download
from voxgate_models.encoders.neural.source import load_network

PIN = download.CAMPPLUS


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        pinned = self.path == f"/{PIN.repository}/resolve/{PIN.revision}/{PIN.filename}"
        self.send_response(self.server.status if pinned else 404)
        self.send_header("X-Repo-Commit", PIN.revision)
        self.send_header("ETag", hashlib.sha256(self.server.content).hexdigest())
        self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.server.may_send.wait()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


def only_to(allowed, connect=socket.socket.connect):
    def guarded(sock, address):
        if address != allowed:
            pytest.fail(f"tried to reach {address}")
        connect(sock, address)

    return guarded


@pytest.fixture
def hub(tiny_model, tmp_path, monkeypatch):
    """A hub on loopback that serves a tiny model, whose hash is pinned in place of the real one."""
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.content, server.status, server.requests = tiny_model().read_bytes(), 200, []
        server.may_send = threading.Event()
        server.may_send.set()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", endpoint)
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
        assert hf_hub_url(PIN.repository, PIN.filename).startswith(endpoint)
        monkeypatch.setattr(socket.socket, "connect", only_to(server.server_address))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "CAMPPLUS", replace(PIN, sha256=hashlib.sha256(server.content).hexdigest()))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_model_is_downloaded_once_and_then_needs_no_hub(hub, tiny_model):
    assert load_network("campplus").identity == load_network(str(tiny_model())).identity
    assert hub.requests
    hub.requests.clear()
    load_network("campplus")
    assert not hub.requests


def test_file_with_another_hash_is_refused_until_it_is_deleted(hub, tiny_model, tmp_path):
    genuine, hub.content = hub.content, tiny_model(seed=1).read_bytes()
    with pytest.raises(ValueError, match="SHA-256") as refusal:
        load_network("campplus")
    hub.content = genuine
    with pytest.raises(ValueError, match="SHA-256"):
        load_network("campplus")
    (named,) = {path.resolve() for path in tmp_path.rglob(PIN.filename)}
    assert f"Delete {named} " in str(refusal.value)
    named.unlink()
    assert load_network("campplus").identity == hashlib.sha256(genuine).hexdigest()[:16]


def test_refused_download_says_how_to_do_without(hub):
    hub.status = 403
    with pytest.raises(ValueError, match=r"(?s)Could not download.*give its path"):
        load_network("campplus")
    assert hub.requests


def test_slow_download_is_given_up_and_finished_for_the_next_start(hub):
    hub.may_send.clear()
    with pytest.raises(ValueError, match=r"it took over 0\.2 s"):
        load_network("campplus", download_seconds=0.2)
    hub.may_send.set()
    for thread in threading.enumerate():
        if thread.name == "download":
            thread.join()
    hub.requests.clear()
    assert load_network("campplus", download_seconds=30).identity and not hub.requests


def test_first_start_offline_says_how_to_do_without(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ValueError, match=r"(?s)Could not download.*give its path"):
        load_network("campplus")
    assert not hub.requests
