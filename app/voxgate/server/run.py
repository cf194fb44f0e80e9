"""Run the service under uvicorn."""

import logging
import logging.config
import os
import shlex
import socket
import ssl
import sys
from functools import partial
from typing import TYPE_CHECKING

import uvicorn

from voxgate.errors import SetupError
from voxgate.monitoring.logs import log_config
from voxgate.server.connection import LimitedConnection
from voxgate.server.setup import prepare
from voxgate.server.supervisor import run_workers
from voxgate.settings import Settings

if TYPE_CHECKING:
    from fastapi import FastAPI

log = logging.getLogger(__name__)

BACKLOG = 2048
# Longer than a usual proxy's 60 s, so that it never sends a request on a connection that is being closed.
KEEP_ALIVE_SECONDS = 75
GRACEFUL_STOP_SECONDS = 15
BLAS_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def serve(settings: Settings) -> None:
    # Read when NumPy is imported. The matrices are small and there is a worker a core, so more threads only contend.
    os.environ.update(dict.fromkeys(BLAS_THREAD_VARIABLES, "1"))
    logging.config.dictConfig(log_config(settings.log_level))
    _check_tls(settings)
    with _bind(settings) as listener:
        settings, fallback_warning = _settle_encoder(settings)
        settings, new_admin_key = prepare(settings)
        listener.listen(BACKLOG)  # from now on a request waits for a worker, so the greeting's curl line works at once
        _greet(settings, new_admin_key)
        config = uvicorn.Config(
            partial(_worker_app, settings, fallback_warning),
            factory=True,
            lifespan="on",
            workers=settings.workers,
            http=LimitedConnection,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            ws="none",
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
            log_config=log_config(settings.log_level),
            access_log=False,  # `ObserveRequests` writes one without speaker ids
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=GRACEFUL_STOP_SECONDS,
        )
        run_workers(config, listener)


def _settle_encoder(settings: Settings) -> tuple[Settings, str | None]:
    from voxgate.server.encoder import settle_encoder  # it imports NumPy, which must come after the BLAS variables

    choice = settle_encoder(settings)
    os.environ["HF_HUB_OFFLINE"] = "1"  # for the workers, which find the model in the cache or not at all
    if choice.warning:
        log.warning("%s", choice.warning)
    return choice.settings, choice.warning


def _worker_app(settings: Settings, fallback_warning: str | None) -> "FastAPI":
    from voxgate.api.app import create_app  # not in the supervisor, which answers no requests

    return create_app(settings, fallback_warning)


def _check_tls(settings: Settings) -> None:
    if settings.tls_cert:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.tls_cert, settings.tls_key, password="")
        except OSError as error:
            advice = "VOXGATE_TLS_CERT and VOXGATE_TLS_KEY must be a PEM certificate and its unencrypted key"
            raise SetupError(f"{advice} ({error}).") from error


def _bind(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    # Connections inherit it. Without it, a body sent after its headers waits 40 ms for their acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try:
        listener.bind((settings.host, settings.port))
    except OSError as error:
        listener.close()
        where = f"{settings.host}:{settings.port}"
        raise SetupError(f"Cannot listen on {where} ({error.strerror}). Choose another --port or --host.") from error
    return listener


def _greet(settings: Settings, new_admin_key: str | None) -> None:
    log.info("Serving on %s with %d worker(s); the API is described at /docs", settings.url, settings.workers)
    if new_admin_key and sys.stdout.isatty():
        print(
            f"\nYour admin key, kept in {settings.admin_key_file}:\n\n  {new_admin_key}\n\nTry it:\n\n"
            f"  curl -H 'Authorization: Bearer {new_admin_key}' '{settings.url}/v1/speakers'\n",
            flush=True,
        )
    elif settings.admin_key is None:
        log.info(
            "To see the admin key, run: voxgate keys show-admin --data-dir %s", shlex.quote(str(settings.data_dir))
        )
