"""Raw connections to a server on loopback, for requests that an HTTP library would not send."""

import socket
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from tests.support.service import ADMIN_KEY


def connect(server):
    return socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=30)


def head(path, size_bytes, key=ADMIN_KEY, more=""):
    length = "Transfer-Encoding: chunked" if size_bytes is None else f"Content-Length: {size_bytes}"
    return f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n{more}{length}\r\n\r\n".encode()


def status_from(link):
    return int(link.recv(4096).split()[1])


@contextmanager
def announced(server, path, size_bytes, key=ADMIN_KEY):
    """A request that has sent its headers alone. Yields its socket and first status: 100 if the body is wanted."""
    with connect(server) as link:
        link.sendall(head(path, size_bytes, key, "Expect: 100-continue\r\n"))
        yield link, status_from(link)


def read_until_closed(link):
    """Raises TimeoutError if the server keeps the connection."""
    received = b""
    with suppress(ConnectionError):
        while piece := link.recv(65536):
            received += piece
    return received


def send_until_closed(link, piece, most):
    """Whether the server closed the connection before it had taken `most` pieces."""
    try:
        for _ in range(most):
            link.sendall(piece)
    except ConnectionError:
        return True
    return False
