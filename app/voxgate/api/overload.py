"""Thread pools that limit how many requests, and how many bytes of audio, wait for them. The rest get a 503.

No key can take all of a pool's places, memory or threads, so one faulty device leaves room for the other doors.
"""

import asyncio
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass
from typing import TypeVar

from starlette.requests import Request
from starlette.types import Message

from voxgate.deadline import Deadline, current_deadline
from voxgate.errors import Unavailable
from voxgate.keys.schemas import Key

# Requests waiting or running in one lane. More absorbs a longer burst, but lengthens every wait in an overload.
QUEUE_PLACES = 128
# One key's requests in a lane, counting those that are still uploading.
KEY_PLACES = 64
# The memory for the request bodies in one lane, for those of one key, and for those of one door key.
SHARED_BYTES, KEY_BYTES, DOOR_KEY_BYTES = 128 * 2**20, 64 * 2**20, 16 * 2**20
# This many more requests, of any size, are admitted when that memory is used up. None is a door's.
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


@dataclass
class _Share:
    """What one key holds of a lane."""

    threads: asyncio.Semaphore
    requests: int = 0
    size_bytes: int = 0


class Lane:
    """The threads and queue for one kind of work. Call it only from the event loop."""

    def __init__(self, threads: int, name: str, gives_way_to: "Lane | None" = None) -> None:
        self._threads, self._threads_a_key = ThreadPoolExecutor(threads, name), max(1, threads - 1)
        self._shares: dict[str, _Share] = {}
        self._queued = self._shared_bytes = self._large = 0
        self._gives_way_to, self._next_to_start = gives_way_to, asyncio.Lock()
        self._started_at = self._ended_at = -math.inf

    @property
    def is_full(self) -> bool:
        return self._queued >= QUEUE_PLACES

    @contextmanager
    def admit(self, request: Request, caller: Key) -> Iterator["Place"]:
        """A body is counted as it arrives. What its headers declare reserves nothing."""
        self._require_place()
        if (share := self._shares.get(caller.id)) is None:
            share = self._shares[caller.id] = _Share(asyncio.Semaphore(self._threads_a_key))
        if share.requests >= KEY_PLACES:
            raise Overloaded
        received, shared_bytes, is_large = 0, 0, False
        key_bytes = DOOR_KEY_BYTES if caller.is_door else KEY_BYTES

        def hold(size_bytes: int) -> None:
            nonlocal shared_bytes, is_large
            if is_large or (more := size_bytes - shared_bytes) <= 0:
                return
            if self._shared_bytes + more > SHARED_BYTES or share.size_bytes + more > key_bytes:
                if caller.is_door or self._large == LARGE_PLACES:
                    raise Overloaded
                self._large, is_large, more = self._large + 1, True, -shared_bytes
            self._shared_bytes += more
            share.size_bytes += more
            shared_bytes += more

        async def receive() -> Message:
            nonlocal received
            message = await request.receive()
            received += len(message.get("body", b""))
            hold(received)
            return message

        share.requests += 1
        try:
            hold(LEAST_BYTES)
            yield Place(Request(request.scope, receive), self, share.threads)
        finally:
            self._shared_bytes -= shared_bytes
            self._large -= is_large
            share.size_bytes -= shared_bytes
            share.requests -= 1
            if not share.requests:
                del self._shares[caller.id]

    async def run(self, work: Callable[[], Result], own_threads: asyncio.Semaphore) -> Result:
        self._require_place()
        self._queued += 1
        try:
            async with own_threads:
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


@dataclass(frozen=True)
class Place:
    """One request's place in a lane. Read the body from `request`, and then call `run`."""

    request: Request
    _lane: Lane
    _own_threads: asyncio.Semaphore

    async def run(self, work: Callable[[], Result], seconds: float) -> Result:
        """Work is dropped, with nothing recorded, once these seconds have passed or the caller has gone."""
        deadline = Deadline(seconds)

        def work_if_wanted() -> Result:
            current_deadline.set(deadline)
            deadline.check()
            return work()

        async def watch_caller() -> None:
            with suppress(Overloaded):  # from an endless body on a route that reads none, which is dropped too
                while (await self.request.receive())["type"] != "http.disconnect":
                    pass
            deadline.caller_has_gone = True

        watching = asyncio.create_task(watch_caller())
        try:
            return await self._lane.run(work_if_wanted, self._own_threads)
        finally:
            watching.cancel()
