"""The image's health check: status 0 if the service in this container is ready."""

import os
import ssl
import sys
from http.client import HTTPConnection, HTTPSConnection

TIMEOUT_SECONDS = 5


def connect() -> HTTPConnection:
    port = int(os.environ.get("VOXGATE_PORT") or 8000)
    if not os.environ.get("VOXGATE_TLS_CERT"):
        return HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_SECONDS)
    # The certificate names the public host and not loopback, and this request carries no secret.
    unverified = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    unverified.check_hostname, unverified.verify_mode = False, ssl.CERT_NONE
    return HTTPSConnection("127.0.0.1", port, timeout=TIMEOUT_SECONDS, context=unverified)


def main() -> None:
    connection = connect()
    try:
        connection.request("GET", "/readyz")
        response = connection.getresponse()
    except OSError as error:
        sys.exit(f"No answer: {error}")
    if response.status != 200:
        sys.exit(response.read().decode())


if __name__ == "__main__":
    main()
