"""Delivers the outbox from a thread of its own, so that no request ever waits for a receiver."""

import asyncio
import logging
import ssl
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from voxgate.errors import Unavailable
from voxgate.events.outbox import when_queued
from voxgate.repository import Repository
from voxgate.storage.state import read_state
from voxgate.storage.tables import webhooks
from voxgate.storage.vault import DamagedData
from voxgate.webhooks.deliveries import AttemptResult, Delivery, claim, settle, waiting_webhooks
from voxgate.webhooks.signing import signed_headers
from voxgate.webhooks.store import MAX_WEBHOOKS

log = logging.getLogger(__name__)

# How often to look for retries and for messages that a dead worker left. A new decision wakes the courier at once.
POLL_SECONDS = 0.5
ATTEMPT_SECONDS = 10.0
# The most attempts that one worker has open to one webhook, so a slow receiver delays only its own messages.
IN_FLIGHT = 8
# How long a stopping worker waits for open attempts. The rest are made again when their claim expires.
STOP_SECONDS = 1.0


class Courier:
    """Sends webhook messages for the length of a `with` block."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._loop = asyncio.new_event_loop()
        # DNS look-ups run on these threads. There is one for every attempt, so a slow look-up blocks no other.
        self._loop.set_default_executor(ThreadPoolExecutor(MAX_WEBHOOKS * IN_FLIGHT))
        self._thread = threading.Thread(target=lambda: self._loop.run_until_complete(self._run()), daemon=True)
        self._woken, self._stopping = asyncio.Event(), False
        self._in_flight: dict[asyncio.Task[str | None], Delivery] = {}
        self._client: httpx.AsyncClient | None = None

    def __enter__(self) -> None:
        when_queued(self._repository.database, self._wake)
        self._thread.start()

    def __exit__(self, *_error: object) -> None:
        self._stopping = True
        self._wake()
        self._thread.join()
        self._loop.close()

    def _wake(self) -> None:
        with suppress(RuntimeError):  # it has stopped, and another worker will find the message
            self._loop.call_soon_threadsafe(self._woken.set)

    async def _run(self) -> None:
        while not self._stopping:
            self._woken.clear()
            self._exchange()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), POLL_SECONDS)
        if self._in_flight:
            _, unfinished = await asyncio.wait(self._in_flight, timeout=STOP_SECONDS)
            self._exchange()
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)
        if self._client:
            await self._client.aclose()

    def _exchange(self) -> None:
        """Note the attempts that have ended and begin those that are due."""
        try:
            for delivery in self._settle_and_claim():
                task = self._loop.create_task(self._attempt(delivery))
                task.add_done_callback(lambda _: self._woken.set())
                self._in_flight[task] = delivery
        except Unavailable:
            pass  # the cause is logged, and claims run out by themselves
        except Exception:
            log.exception("The outbox could not be delivered")

    def _settle_and_claim(self) -> list[Delivery]:
        database = self._repository.database
        ended = [
            AttemptResult(self._in_flight.pop(task), task.result()) for task in list(self._in_flight) if task.done()
        ]
        busy = Counter(delivery.webhook_id for delivery in self._in_flight.values())
        with database.read() as connection:
            waiting = [name for name in waiting_webhooks(connection) if busy[name] < IN_FLIGHT and not self._stopping]
        if not ended and not waiting:
            return []
        with database.write_decision() as connection:
            self._repository.require_readable(read_state(connection))
            settle(connection, ended)
            return [delivery for name in waiting for delivery in claim(connection, name, IN_FLIGHT - busy[name])]

    async def _attempt(self, delivery: Delivery) -> str | None:
        """Send the message. Returns why that failed, or None."""
        try:
            async with asyncio.timeout(ATTEMPT_SECONDS):
                status = await self._post(delivery)
            if httpx.codes.is_success(status):
                return None
            error = f"The receiver answered {status}."
            if httpx.codes.is_redirect(status):
                error += " Redirects are not followed, so set the final URL."
        except TimeoutError:
            error = f"The receiver did not answer within {ATTEMPT_SECONDS:g} s."
        except DamagedData:
            error = "The signing secret cannot be decrypted. Delete this webhook and create it again."
        except Exception as failure:  # whatever it was, the attempt must count, or the retries would have no end
            error = f"The receiver could not be reached: {failure!r}."
        log.warning("Webhook %s, attempt %d: %s", delivery.webhook_id, delivery.attempt, error)
        return error

    async def _post(self, delivery: Delivery) -> int:
        self._client = self._client or httpx.AsyncClient(
            verify=ssl.create_default_context(), trust_env=False, timeout=None, limits=httpx.Limits()
        )
        body = delivery.message.model_dump_json().encode()
        key = self._repository.vault.open(delivery.sealed_key, webhooks, delivery.webhook_id)
        headers = signed_headers(key, delivery.message_id, body)
        # A bare request carries no cookie from another receiver, and the answer's body, of any size, is never read.
        request = httpx.Request("POST", delivery.url, content=body, headers=headers | {"user-agent": "voxgate"})
        response = await self._client.send(request, stream=True, follow_redirects=False)
        await response.aclose()
        return response.status_code
