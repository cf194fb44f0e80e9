"""Optimistic concurrency: compute outside the write transaction, and start again if the input has moved."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from voxgate.errors import Unavailable

# Each lost round was won by another writer, so this many writers can work on one speaker at once.
ATTEMPTS = 32

Result = TypeVar("Result")


class Overtaken(Exception):
    """Raised inside the write transaction when what was computed no longer holds."""


def retrying(attempt: Callable[[], Result]) -> Result:
    for _ in range(ATTEMPTS):
        with suppress(Overtaken):
            return attempt()
    raise Unavailable("The speaker's clips kept changing during this request. Try again.")
