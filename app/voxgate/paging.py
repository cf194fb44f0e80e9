"""Pages of results. A cursor holds the last item's sort key, so a late page is as quick to fetch as the first."""

import base64
from collections.abc import Callable
from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter
from pydantic_core import to_json

from voxgate.errors import InvalidRequest

MAX_PAGE = 1000

Item = TypeVar("Item")
Position = TypeVar("Position")

OrBlank = BeforeValidator(lambda value: None if value == "" else value)
"""Treats `?name=` as if the parameter had been left out."""


class PageQuery(BaseModel):
    limit: int = Field(100, ge=1, le=MAX_PAGE)
    cursor: Annotated[str | None, OrBlank] = Field(None, description="`next_cursor` of the page before.")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None


def page_of(found: list[Item], limit: int, position_of: Callable[[Item], object]) -> Page[Item]:
    """`found` holds up to `limit + 1` items; the extra one only shows that there is another page."""
    if len(found) <= limit:
        return Page(items=found, next_cursor=None)
    cursor = base64.urlsafe_b64encode(to_json(position_of(found[limit - 1]))).decode().rstrip("=")
    return Page(items=found[:limit], next_cursor=cursor)


def read_cursor(cursor: str, position: TypeAdapter[Position]) -> Position:
    try:
        return position.validate_json(base64.urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise InvalidRequest("cursor: send `next_cursor` exactly as the page before gave it.") from None
