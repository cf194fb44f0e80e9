"""Who may call each route. A route that is declared neither here nor with `allow` is for admins alone."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from starlette.routing import BaseRoute

from voxgate.keys.schemas import Role

HEALTH_PATHS = frozenset({"/healthz", "/readyz"})
PUBLIC_PATHS = HEALTH_PATHS | {"/", "/console", "/docs", "/docs/assets", "/openapi.json"}
"""The routes and mounts that GET and HEAD reach without a key. None of them reads or writes anyone's data."""

Endpoint = TypeVar("Endpoint", bound=Callable[..., object])


class Access(NamedTuple):
    roles: tuple[Role, ...] = (Role.ADMIN,)
    cache_key: bool = False


def allow(*roles: Role, cache_key: bool = False) -> Callable[[Endpoint], Endpoint]:
    """Let these roles call an HTTP or WebSocket endpoint, besides admin.

    `cache_key` saves a query on each request by trusting a recent look-up of the key. Set it only where every
    successful answer records an event, because recording one checks the key again.
    """

    def declare(endpoint: Endpoint) -> Endpoint:
        endpoint.__dict__["access"] = Access((Role.ADMIN, *roles), cache_key)
        return endpoint

    return declare


def access_to(route: BaseRoute) -> Access:
    access: Access = getattr(getattr(route, "endpoint", None), "access", Access())
    return access


def is_public(route: BaseRoute, method: str | None) -> bool:
    """`method` is None for a WebSocket, which is never public."""
    return method in ("GET", "HEAD") and getattr(route, "path", None) in PUBLIC_PATHS
