"""The key check. It is middleware, so it covers every route, WebSocket and mount before a body is read."""

import asyncio
import time
from collections.abc import Sequence
from http import HTTPStatus
from typing import Annotated

from fastapi import Depends, HTTPException
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voxgate.api.overload import Overloaded
from voxgate.api.parameters import refuse_unknown_parameters
from voxgate.api.problems import answer_http_error, answer_problem, refuse_encoded_slash
from voxgate.api.roles import Access, access_to, is_public
from voxgate.api.service import service_of
from voxgate.deadline import TooLate
from voxgate.errors import Forbidden, Problem, Unauthorized
from voxgate.keys.schemas import Key
from voxgate.keys.store import digest_of, find_key
from voxgate.repository import Repository
from voxgate.storage.database import DatabaseUnavailable
from voxgate.storage.state import read_state

MAX_JSON_BYTES = 64 * 1024
# On a route with `cache_key`, a revoked key can still upload a recording for this long. Its answer is always 401.
CACHE_KEY_SECONDS = 1.0
# These must cost no further query, and tell a revoked key nothing.
_UNCHECKED_REFUSALS = {Overloaded.code, DatabaseUnavailable.code, TooLate.code}


class RequireKey:
    """Passes a request on only if it has found its route, and that route is public or allows the key's role."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._cached: dict[str, tuple[Key, float]] = {}
        """Keys by digest, each with the `time.monotonic` of its last look-up."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        routes = scope["app"].routes
        if (route := _find_route(routes, scope)) is None:
            return await answer_http_error(scope, _no_route(routes, scope))(scope, receive, send)
        try:
            if not is_public(route, scope.get("method")):
                send = await self._authorise(access_to(route), scope, receive, send)
                refuse_encoded_slash(scope)
            refuse_unknown_parameters(route, scope)
        except Problem as problem:
            scope["route"] = route
            return await answer_problem(scope, problem)(scope, receive, send)
        if getattr(route, "body_field", None):
            receive = _with_json_limits(receive, service_of(scope).settings.upload_stall_seconds)
        await self._app(scope, receive, send)

    async def _authorise(self, access: Access, scope: Scope, receive: Receive, send: Send) -> Send:
        """Returns what to send the answer with."""
        digest = _presented_digest(scope)
        key = (access.cache_key and self._cached_key(digest)) or await self._look_up(scope, digest)
        scope["voxgate.key"] = key
        if key.role not in access.roles:
            if access.cache_key:
                await self._look_up(scope, digest)
            raise Forbidden(f"This needs a key with the role {' or '.join(access.roles)}; yours is {key.role}.")
        return self._checking_key_on_refusal(scope, digest, receive, send) if access.cache_key else send

    def _cached_key(self, digest: str) -> Key | None:
        key, checked_at = self._cached.get(digest, (None, 0.0))
        if key is None or time.monotonic() - checked_at < CACHE_KEY_SECONDS:
            return key
        # Only this request looks the key up again. Under a flood, the others would otherwise all queue to do so.
        self._cached[digest] = key, time.monotonic()
        return None

    async def _look_up(self, scope: Scope, digest: str) -> Key:
        if (key := await run_in_threadpool(_live_key, service_of(scope).repository, digest)) is None:
            self._cached.pop(digest, None)
            raise Unauthorized("This key is unknown or has been revoked. Ask an admin for a new one.")
        self._cached[digest] = key, time.monotonic()
        return key

    def _checking_key_on_refusal(self, scope: Scope, digest: str, receive: Receive, send: Send) -> Send:
        """A refusal records no event, so check the key here: a revoked one must learn nothing but 401."""
        is_replaced = False

        async def checked(message: Message) -> None:
            nonlocal is_replaced
            is_refusal = message.get("status", 0) >= HTTPStatus.BAD_REQUEST
            if is_refusal and scope.get("voxgate.code") not in _UNCHECKED_REFUSALS:
                try:
                    await self._look_up(scope, digest)
                except Problem as problem:
                    is_replaced = True
                    await answer_problem(scope, problem)(scope, receive, send)
            if not is_replaced:
                await send(message)

        return checked


def key_of(scope: Scope) -> Key:
    key: Key = scope["voxgate.key"]
    return key


async def _caller(connection: HTTPConnection) -> Key:
    return key_of(connection.scope)


Caller = Annotated[Key, Depends(_caller)]


def _find_route(routes: Sequence[BaseRoute], scope: Scope) -> BaseRoute | None:
    """The route that the router will choose."""
    for route in routes:
        if route.matches(scope)[0] is Match.FULL:
            return route
    return _find_route(routes, {**scope, "method": "GET"}) if scope.get("method") == "HEAD" else None


def _no_route(routes: Sequence[BaseRoute], scope: Scope) -> HTTPException:
    same_path = [route for route in routes if route.matches(scope)[0] is Match.PARTIAL]
    if not same_path:
        return HTTPException(HTTPStatus.NOT_FOUND)
    scope["route"] = same_path[0]
    methods = {method for route in same_path for method in getattr(route, "methods", ())}
    allowed = ", ".join(sorted(methods | {"HEAD"} if "GET" in methods else methods))
    return HTTPException(HTTPStatus.METHOD_NOT_ALLOWED, headers={"Allow": allowed})


def _presented_digest(scope: Scope) -> str:
    scheme, _, secret = Headers(scope=scope).get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthorized(
            "Send the header `Authorization: Bearer KEY`. `voxgate keys show-admin` prints the first key."
        )
    return digest_of(secret.strip())


def _live_key(repository: Repository, digest: str) -> Key | None:
    with repository.database.read() as connection:
        if key := find_key(connection, digest):
            repository.require_readable(read_state(connection))
    return key


def _with_json_limits(receive: Receive, seconds: float) -> Receive:
    """It raises HTTPException, because FastAPI would turn any other exception from here into a 400."""
    received_bytes, deadline = 0, asyncio.get_running_loop().time() + seconds

    async def limited() -> Message:
        nonlocal received_bytes
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, f"The JSON body did not arrive within {seconds:g} s. Send it again.") from None
        received_bytes += len(message.get("body", b""))
        if received_bytes > MAX_JSON_BYTES:
            raise HTTPException(413, f"A JSON body may have at most {MAX_JSON_BYTES} bytes. Send less.")
        return message

    return limited
