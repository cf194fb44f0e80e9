"""Give each request an id, a line in the log and a place in the metrics."""

import logging
import re
import secrets
import time
from http import HTTPMethod, HTTPStatus

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voxgate.monitoring.logs import request_id
from voxgate.web.openapi import OPEN_PATHS

log = logging.getLogger(__name__)

HEADER = b"x-request-id"
# Hex digits and dashes, as proxies make them. Neither a key that we generate nor a line break can pass for one.
_FORWARDED_ID = re.compile(rb"[0-9a-fA-F-]{8,64}")
_METHODS = frozenset(HTTPMethod)


class ObserveRequests:
    """ASGI middleware. It logs the route's pattern, because paths hold speaker ids that erasure could not take back."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        forwarded = dict(scope["headers"]).get(HEADER, b"")
        own_id = forwarded.decode() if _FORWARDED_ID.fullmatch(forwarded) else secrets.token_hex(8)
        request_id.set(own_id)  # never reset: the task ends with the request, and logs a crash after we return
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
    scope["state"]["service"].metrics.requests(method, route, status).observe(seconds)
    level = logging.DEBUG if route in OPEN_PATHS and status == HTTPStatus.OK else logging.INFO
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
