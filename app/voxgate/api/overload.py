"""Thread pools that limit how many requests, and how many bytes of audio, wait for them. The rest get a 503."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

from starlette.requests import Request
from starlette.types import Message

from voxgate.errors import Unavailable

# Requests waiting or running in one lane. More absorbs a longer burst, but lengthens every wait in an overload.
QUEUE_PLACES = 64
# The memory for all request bodies in one lane.
SHARED_BYTES = 64 * 2**20
# This many more requests, of any size, are admitted when SHARED_BYTES is used up.
LARGE_PLACES = 4
# Every request counts as at least this, about a connection's own memory, so that idle uploads are limited too.
LEAST_BYTES = 64 * 2**10
# All lanes share the interpreter lock and the database's write lock. While recognition has run in the last
# BUSY_SECONDS, an enrolment starts only once every GIVE_WAY_SECONDS. Longer favours doors, and slows an import.
GIVE_WAY_SECONDS, BUSY_SECONDS = 0.2, 0.05

Result = TypeVar("Result")


class Overloaded(Unavailable):
    code, title = "overloaded", "The service is overloaded"

    def __init__(self) -> None:
        super().__init__("Too many requests are waiting, so this one was not started. Send it again in a second.")


class Lane:
    """The threads and queue for one kind of work. Call it only from the event loop."""

    def __init__(self, threads: int, name: str, gives_way_to: "Lane | None" = None) -> None:
        self._threads = ThreadPoolExecutor(threads, name)
        self._queued = self._shared_bytes = self._large = 0
        self._gives_way_to, self._next_to_start = gives_way_to, asyncio.Lock()
        self._started_at = self._ended_at = -math.inf

    @property
    def is_full(self) -> bool:
        return self._queued >= QUEUE_PLACES

    @contextmanager
    def admit(self, request: Request, most_bytes: int) -> Iterator[Request]:
        """Reserve memory for the body, or refuse it unread. A body of unknown length is counted as it arrives."""
        self._require_place()
        received, shared_bytes, is_large = 0, 0, False

        def hold(size_bytes: int) -> None:
            nonlocal shared_bytes, is_large
            if is_large or (more := size_bytes - shared_bytes) <= 0:
                return
            if self._shared_bytes + more > SHARED_BYTES:
                if self._large == LARGE_PLACES:
                    raise Overloaded
                self._large, is_large, more = self._large + 1, True, -shared_bytes
            self._shared_bytes += more
            shared_bytes += more

        async def receive() -> Message:
            nonlocal received
            message = await request.receive()
            received += len(message.get("body", b""))
            hold(received)
            return message

        length = request.headers.get("content-length", "")
        declared_bytes = float(length) if length.isdecimal() else 0
        try:
            if declared_bytes <= most_bytes:  # a larger body must get 413, because a 503 would invite a retry
                hold(max(int(declared_bytes), LEAST_BYTES))
            yield Request(request.scope, receive)
        finally:
            self._shared_bytes -= shared_bytes
            self._large -= is_large

    async def run(self, work: Callable[[], Result]) -> Result:
        self._require_place()
        self._queued += 1
        try:
            if self._gives_way_to:
                await self._give_way(self._gives_way_to)
            return await asyncio.get_running_loop().run_in_executor(self._threads, copy_context().run, work)
        finally:
            self._queued -= 1
            self._ended_at = time.monotonic()

    def shutdown(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    async def _give_way(self, other: "Lane") -> None:
        async with self._next_to_start:
            while other._is_busy() and time.monotonic() - self._started_at < GIVE_WAY_SECONDS:
                await asyncio.sleep(BUSY_SECONDS / 4)
            self._started_at = time.monotonic()

    def _is_busy(self) -> bool:
        return self._queued > 0 or time.monotonic() - self._ended_at < BUSY_SECONDS

    def _require_place(self) -> None:
        if self.is_full:
            raise Overloaded
