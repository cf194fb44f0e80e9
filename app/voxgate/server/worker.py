"""One worker process: a uvicorn server that takes new connections in turn with the others.

With uvicorn's own workers, the one that wakes first accepts a whole burst of connections and keeps them while they stay
alive, so busy clients share one core while the others idle. `benchmarks/plumbing.py` measures the difference.
"""

import asyncio
import logging
import select
import socket
import time
from contextlib import suppress
from ctypes import c_int
from multiprocessing import parent_process

import uvicorn

log = logging.getLogger(__name__)

# A connection waits at most this many milliseconds for the worker whose turn it is.
PATIENCE_MS = 8
# Once connections have been waiting this long, workers stop taking turns and accept this many at a time. Otherwise
# an overload would wait in the kernel's backlog, where it cannot be answered with a 503.
FLOOD_SECONDS, FLOOD_CONNECTIONS = 0.05, 64


class Worker(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, number: int, turn: c_int) -> None:
        """`turn` is shared by all workers, and holds the number of the one that should accept next."""
        super().__init__(config)
        self._number, self._turn = number, turn
        self._connecting: set[asyncio.Task[None]] = set()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets=[])
        assert sockets is not None
        (listener,) = sockets
        listener.setblocking(False)
        self._accepting = asyncio.create_task(self._accept(listener))

    async def on_tick(self, counter: int) -> bool:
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
        self._connecting.add(task)
        task.add_done_callback(self._connecting.discard)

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
            await asyncio.get_running_loop().connect_accepted_socket(protocol, connection, ssl=self.config.ssl)


async def _readable(listener: socket.socket) -> None:
    loop, waiting = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(listener.fileno(), waiting.set)
    try:
        await waiting.wait()
    finally:
        loop.remove_reader(listener.fileno())
