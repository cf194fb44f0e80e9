"""One call to the API, described without making it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal, Self, TypeVar

import httpx

from voxgate_client.audio import Clip

T = TypeVar("T")


@dataclass(frozen=True)
class Call(Generic[T]):
    method: str
    path: str
    read: Callable[[httpx.Response], T]
    params: Mapping[str, Any] = field(default_factory=dict)
    json: Mapping[str, Any] | None = None
    probe: Clip | None = None
    """Sent as the whole body."""
    clips: Sequence[Clip] = ()
    """Sent as a form."""
    repeat: Literal["freely", "under_idempotency_key", "never"] = "freely"
    """Whether it may be sent again when the service may have acted on it already."""

    def at(self, cursor: str | None) -> Self:
        return replace(self, params={**self.params, "cursor": cursor})


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next_cursor: str | None
