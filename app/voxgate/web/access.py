"""The key check, which every route of the API passes before its body is read."""

import time
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.types import Message

from voxgate.errors import Forbidden, Problem, Unauthorized
from voxgate.keys.schemas import Key, Role
from voxgate.keys.store import digest_of, find_key
from voxgate.server.overload import Overloaded
from voxgate.service import Service
from voxgate.web.problems import refuse_encoded_slash

Handler = Callable[[Request], Coroutine[Any, Any, Response]]

MAX_JSON_BYTES = 64 * 1024
# How long a revoked key may still get a recording read. It never gets an answer.
REMEMBER_SECONDS = 1.0


def allow(*roles: Role) -> dict[str, Any]:
    """A route's `openapi_extra`, naming the roles that may call it besides admin."""
    return {"x-roles": [role.value for role in (Role.ADMIN, *roles)]}


class GuardedRoute(APIRoute):
    """Lets in the roles that `allow` names, and otherwise admins alone."""

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()
        roles = (allow() | (self.openapi_extra or {}))["x-roles"]

        async def guarded(request: Request) -> Response:
            key = request.scope["voxgate.key"] = await self.authenticate(request)
            if key.role not in roles:
                raise Forbidden(f"This needs a key with the role {' or '.join(roles)}; yours is {key.role}.")
            refuse_encoded_slash(request)
            return await handle(_with_json_limit(request) if self.body_field else request)

        return guarded

    async def authenticate(self, request: Request) -> Key:
        return await run_in_threadpool(_look_up, service_of(request), _presented_digest(request))


class DecisionRoute(GuardedRoute):
    """Spares a busy key the look-up before the body. Writing the decision's event checks the key again."""

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            try:
                return await handle(request)
            except Overloaded:
                raise  # at once, with no trip to the database
            except (Problem, RequestValidationError):
                if "voxgate.key" in request.scope:  # a revoked key learns nothing but 401
                    await GuardedRoute.authenticate(self, request)
                raise

        return guarded

    async def authenticate(self, request: Request) -> Key:
        recent, digest = service_of(request).recent_keys, _presented_digest(request)
        key, checked_at = recent.get(digest, (None, 0.0))
        if key and time.monotonic() - checked_at < REMEMBER_SECONDS:
            return key
        if key:  # this request looks it up for all, or a flood would queue for the look-up
            recent[digest] = key, time.monotonic()
        return await super().authenticate(request)


def guarded_router(tag: str, route_class: type[GuardedRoute] = GuardedRoute) -> APIRouter:
    return APIRouter(tags=[tag], route_class=route_class, generate_unique_id_function=lambda route: route.name)


def service_of(request: Request) -> Service:
    service: Service = request.scope["state"]["service"]
    return service


def key_of(request: Request) -> Key:
    key: Key = request.scope["voxgate.key"]
    return key


async def _service(request: Request) -> Service:
    return service_of(request)


async def _caller(request: Request) -> Key:
    return key_of(request)


CurrentService = Annotated[Service, Depends(_service)]
Caller = Annotated[Key, Depends(_caller)]


def _presented_digest(request: Request) -> str:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthorized(
            "Send the header `Authorization: Bearer KEY`. `voxgate keys show-admin` prints the first key."
        )
    return digest_of(secret.strip())


def _look_up(service: Service, digest: str) -> Key:
    with service.database.read() as connection:
        if (key := find_key(connection, digest)) is None:
            service.recent_keys.pop(digest, None)
            raise Unauthorized("This key is unknown or has been revoked. Ask an admin for a new one.")
        service.current_state(connection)
    service.recent_keys[digest] = key, time.monotonic()
    return key


def _with_json_limit(request: Request) -> Request:
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > MAX_JSON_BYTES:  # FastAPI lets only its own exception out of reading a body
            raise HTTPException(413, f"A JSON body may have at most {MAX_JSON_BYTES} bytes. Send less.")
        return message

    return Request(request.scope, receive)
