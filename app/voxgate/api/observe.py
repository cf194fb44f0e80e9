"""Give each request an id, log it, and count it in the metrics."""

import logging
import re
import secrets
import time
from http import HTTPMethod, HTTPStatus

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voxgate.api.roles import HEALTH_PATHS
from voxgate.api.service import service_of
from voxgate.monitoring.logs import request_id

log = logging.getLogger(__name__)

HEADER = b"x-request-id"
# A caller's request id is kept only if it is hex digits and dashes, so it cannot put a key or a line break in the log.
_FORWARDED_ID = re.compile(rb"[0-9a-fA-F-]{8,64}")
_METHODS = frozenset(HTTPMethod)


class ObserveRequests:
    """ASGI middleware. It logs the route's pattern and not the path, since a speaker id cannot be erased from a log."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        forwarded = dict(scope["headers"]).get(HEADER, b"")
        own_id = forwarded.decode() if _FORWARDED_ID.fullmatch(forwarded) else secrets.token_hex(8)
        # Never reset, so that the traceback which uvicorn logs after a crash has the id too.
        request_id.set(own_id)
        started, status = time.perf_counter(), HTTPStatus.INTERNAL_SERVER_ERROR.value

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (HEADER, own_id.encode())]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        finally:
            _report(scope, status, time.perf_counter() - started)


def _report(scope: Scope, status: int, seconds: float) -> None:
    method = scope["method"] if scope["method"] in _METHODS else "other"
    route = getattr(scope.get("route"), "path", "other")
    service_of(scope).metrics.requests(method, route, status).observe(seconds)
    level = logging.DEBUG if route in HEALTH_PATHS and status == HTTPStatus.OK else logging.INFO
    if log.isEnabledFor(level):
        record = logging.LogRecord(log.name, level, "", 0, "request", None, None)  # `log.log` would walk the stack
        record.fields = {
            "method": method,
            "route": route,
            "status": status,
            "ms": round(seconds * 1000, 1),
            "key_id": getattr(scope.get("voxgate.key"), "id", None),
            "code": scope.get("voxgate.code"),
            "event_id": scope.get("voxgate.event_id"),
        }
        log.handle(record)
