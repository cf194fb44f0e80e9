"""One worker process: a uvicorn server that takes new connections in turn with the others.

With uvicorn's own workers, the one that wakes first accepts a whole burst of connections and keeps them while they stay
alive, so busy clients share one core while the others idle. `benchmarks/plumbing.py` measures the difference.
"""

import asyncio
import heapq
import logging
import math
import resource
import select
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from ctypes import c_int
from multiprocessing import parent_process
from operator import itemgetter

import uvicorn

from voxgate.server.connection import PATIENCE_SECONDS, LimitedConnection

log = logging.getLogger(__name__)

# A connection waits at most this many milliseconds for the worker whose turn it is.
PATIENCE_MS = 8
# Once connections have been waiting this long, workers stop taking turns and accept this many at a time. Otherwise
# an overload would wait in the kernel's backlog, where it cannot be answered with a 503.
FLOOD_SECONDS, FLOOD_CONNECTIONS = 0.05, 64
# A worker's connections, if it may open that many files beside those that it needs for itself.
MOST_CONNECTIONS, OWN_FILES = 10_000, 400
# At the limit, this share of it is closed at once, so that the search for the longest idle is seldom made.
CLOSED_SHARE = 0.1


class Worker(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, number: int, turn: c_int) -> None:
        """`turn` is shared by all workers, and holds the number of the one that should accept next."""
        super().__init__(config)
        self._number, self._turn = number, turn
        self._connecting: dict[asyncio.Task[None], float] = {}
        """Those that are still in their TLS handshake, each with the `time.monotonic` at which it was accepted."""
        self._most_connections = _claim_connections()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets=[])
        assert sockets is not None
        (listener,) = sockets
        listener.setblocking(False)
        self._accepting = asyncio.create_task(self._accept(listener))

    async def on_tick(self, counter: int) -> bool:
        if counter % 10 == 0:
            now = time.monotonic()
            for connection in self._connections():
                connection.drop_if_overdue(now)
        # Stop if the supervisor has died, or this worker would keep the port from the next start.
        supervisor = parent_process() if counter % 5 == 0 else None
        return await super().on_tick(counter) or (supervisor is not None and not supervisor.is_alive())

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._accepting.cancel()
        await asyncio.wait([self._accepting])
        await super().shutdown(sockets)

    async def _accept(self, listener: socket.socket) -> None:
        empty_at = time.monotonic()
        while True:
            if select.select([listener], [], [], 0)[0]:
                await asyncio.sleep(0)
            else:
                await _readable(listener)
                empty_at = time.monotonic()
            if len(self.server_state.connections) + len(self._connecting) >= self._most_connections:
                await self._make_room()
            is_flood = time.monotonic() - empty_at > FLOOD_SECONDS
            if not is_flood and not await self._may_accept():
                continue
            try:
                for _ in range(FLOOD_CONNECTIONS if is_flood else 1):
                    self._take(listener.accept()[0])
            except (BlockingIOError, ConnectionAbortedError):
                continue
            except OSError as error:
                log.error("Cannot accept a connection: %s", error)
                await asyncio.sleep(1)

    def _take(self, connection: socket.socket) -> None:
        self._turn.value = (self._number + 1) % self.config.workers
        task = asyncio.create_task(self._connect(connection))
        self._connecting[task] = time.monotonic()
        task.add_done_callback(self._connecting.pop)

    def _connections(self) -> list[LimitedConnection]:
        return [each for each in self.server_state.connections if isinstance(each, LimitedConnection)]

    async def _make_room(self) -> None:
        """Close those that have waited longest for their client, so that silent ones cannot keep a door out."""
        waiting: list[tuple[float, Callable[[], object]]] = [(at, task.cancel) for task, at in self._connecting.items()]
        waiting += [
            (each.waiting_since, each.transport.abort) for each in self._connections() if each.is_waiting_for_client
        ]
        for _, close in heapq.nsmallest(math.ceil(CLOSED_SHARE * self._most_connections), waiting, key=itemgetter(0)):
            close()
        await asyncio.sleep(0.001)  # their files are closed on the next turns of the loop

    async def _may_accept(self) -> bool:
        """True if it is this worker's turn, or if the worker whose turn it is has not accepted in time."""
        turn = self._turn.value
        for _ in range(PATIENCE_MS):
            if turn == self._number:
                break
            await asyncio.sleep(0.001)
            if self._turn.value != turn:
                return False
        return True

    async def _connect(self, connection: socket.socket) -> None:
        def protocol() -> asyncio.Protocol:
            arguments = {"config": self.config, "server_state": self.server_state, "app_state": self.lifespan.state}
            return self.config.http_protocol_class(**arguments)

        with suppress(OSError):  # the client left, or failed the TLS handshake
            await asyncio.get_running_loop().connect_accepted_socket(
                protocol,
                connection,
                ssl=self.config.ssl,
                ssl_handshake_timeout=PATIENCE_SECONDS if self.config.ssl else None,
            )


def _claim_connections() -> int:
    """Raise the limit on open files as far as is needed and allowed. Returns how many connections then fit."""
    wanted, (soft, hard) = MOST_CONNECTIONS + OWN_FILES, resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):  # macOS has a limit of its own, below the hard one
            raised = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
            soft = raised
        return max(soft - OWN_FILES, soft // 2)
    return MOST_CONNECTIONS


async def _readable(listener: socket.socket) -> None:
    loop, waiting = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(listener.fileno(), waiting.set)
    try:
        await waiting.wait()
    finally:
        loop.remove_reader(listener.fileno())
