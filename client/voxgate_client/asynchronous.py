"""The client for asyncio."""

from collections.abc import AsyncIterator, Callable, Coroutine, Generator
from typing import Any, Concatenate, ParamSpec, Self

import httpx

from voxgate_client import calls
from voxgate_client.base import BaseClient, described_as
from voxgate_client.call import Call, Page, T
from voxgate_client.errors import Unavailable
from voxgate_client.exchange import Exchange

P = ParamSpec("P")


class _Pending(Coroutine[Any, Any, T]):
    """A coroutine with no truth value. A plain one is truthy, so a forgotten `await` would open the door to all."""

    def __init__(self, coroutine: Coroutine[Any, Any, T]) -> None:
        self._coroutine = coroutine

    def __bool__(self) -> bool:
        self.close()
        raise TypeError("This call has not been made yet. Put `await` before it.")

    def __await__(self) -> Generator[Any, None, T]:
        return self._coroutine.__await__()

    def send(self, value: Any) -> Any:
        return self._coroutine.send(value)

    def throw(self, *error: Any) -> Any:
        return self._coroutine.throw(*error)

    def close(self) -> None:
        self._coroutine.close()


def _method(describe: Callable[P, Call[T]]) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    def method(client: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, T]:
        return _Pending(client._make(describe(*args, **kwargs)))

    return described_as(describe, method)


def _iterator(describe: Callable[P, Call[Page[T]]]) -> Callable[Concatenate["AsyncClient", P], AsyncIterator[T]]:
    async def method(client: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> AsyncIterator[T]:
        call = describe(*args, **kwargs)
        while True:
            page = await client._make(call)
            for item in page.items:
                yield item
            if page.next_cursor is None:
                return
            call = call.at(page.next_cursor)

    return described_as(describe, method)


class AsyncClient(BaseClient[httpx.AsyncClient]):
    """`Client` for asyncio: `await` each call, and read the speakers and events with `async for`."""

    _http_class = httpx.AsyncClient

    identify = _method(calls.identify)
    verify = _method(calls.verify)
    enroll = _method(calls.enroll)
    delete_enrollment = _method(calls.delete_enrollment)
    list_speakers = _iterator(calls.list_speakers)
    get_speaker = _method(calls.get_speaker)
    put_speaker = _method(calls.put_speaker)
    update_speaker = _method(calls.update_speaker)
    delete_speaker = _method(calls.delete_speaker)
    list_subgroups = _method(calls.list_subgroups)
    create_key = _method(calls.create_key)
    list_keys = _method(calls.list_keys)
    revoke_key = _method(calls.revoke_key)
    list_events = _iterator(calls.list_events)
    export_events = _method(calls.export_events)
    ready = _method(calls.ready)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _make(self, call: Call[T]) -> T:
        from asyncio import sleep  # slow to import, and a blocking program never needs it

        exchange = Exchange(self._target, call)
        while True:
            try:
                return exchange.result(await self._http.send(exchange.request))
            except (httpx.RequestError, Unavailable) as failure:
                await sleep(exchange.pause_seconds(failure))
