import http.server
import ipaddress
import ssl
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.door import ADMITTED, fail, open_lobby, told, wait_seconds
from tests.support.people import ADA
from tests.support.service import Api, free_port, speech


@pytest.fixture
def certificate(tmp_path):
    """One PEM file with a certificate for 127.0.0.1 and its key."""
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=test"),
        datetime.now(UTC),
    )
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem, file = serialization.Encoding.PEM, tmp_path / "both.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.public_bytes(pem) + private)
    return file


@contextmanager
def proxy_to(server, certificate):
    """Ends TLS and forwards each request, saying that it came from a new address. Yields the API behind it."""

    class Forward(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            origin = {"Host": "voxgate.example", "X-Forwarded-For": f"192.0.2.{self.client_address[1] % 256}"}
            answer = server.api.http.request(self.command, self.path, headers=dict(self.headers) | origin, content=body)
            self.send_response_only(answer.status_code)
            for header in answer.headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(answer.content)

        do_GET = do_PATCH = do_POST

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Forward) as proxy:
        proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
        threading.Thread(target=proxy.serve_forever).start()
        url, trust = f"https://127.0.0.1:{proxy.server_port}", ssl.create_default_context(cafile=certificate)
        try:
            with httpx.Client(base_url=url, verify=trust, trust_env=False, timeout=60) as client:
                yield Api(client)
        finally:
            proxy.shutdown()


def test_certificate_settings_serve_https_and_nothing_plain(sqlite_site, certificate):
    trust = ssl.create_default_context(cafile=certificate)
    with sqlite_site.serve(tls_cert=certificate, tls_key=certificate, verify=trust, workers=2) as server:
        with pytest.raises(httpx.TransportError):
            server.api.http.get(server.url.replace("https", "http") + "/healthz")
        assert server.url.startswith("https://") and told(open_lobby(server.api).identify(speech(ADA))) == ADMITTED


def test_bad_certificate_stops_the_start(sqlite_site, certificate):
    certificate.write_text("not a certificate")
    result = sqlite_site.command("serve", port=free_port(), tls_cert=certificate, tls_key=certificate)
    assert result.returncode == 2 and "VOXGATE_TLS_CERT" in result.stderr


def test_door_behind_a_proxy_admits_and_locks_whatever_address_is_forwarded(sqlite_site, certificate):
    with sqlite_site.serve() as server, proxy_to(server, certificate) as api:
        door = open_lobby(api)
        assert told(door.identify(speech(ADA))) == ADMITTED
        fail(door, 5)
        assert wait_seconds(door.try_identify(speech(ADA, seed=101)))
