"""The client for ordinary code."""

import time
from collections.abc import Callable, Iterator
from typing import Concatenate, ParamSpec, Self

import httpx

from voxgate_client import calls
from voxgate_client.base import BaseClient, described_as
from voxgate_client.call import Call, Page, T
from voxgate_client.errors import Unavailable
from voxgate_client.exchange import Exchange

P = ParamSpec("P")


def _method(describe: Callable[P, Call[T]]) -> Callable[Concatenate["Client", P], T]:
    def method(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return client._make(describe(*args, **kwargs))

    return described_as(describe, method)


def _iterator(describe: Callable[P, Call[Page[T]]]) -> Callable[Concatenate["Client", P], Iterator[T]]:
    def method(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        call = describe(*args, **kwargs)
        while True:
            page = client._make(call)
            yield from page.items
            if page.next_cursor is None:
                return
            call = call.at(page.next_cursor)

    return described_as(describe, method)


class Client(BaseClient[httpx.Client]):
    """Calls a voxgate service. Keep one: it holds its connections open, and threads can share it."""

    _http_class = httpx.Client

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

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _make(self, call: Call[T]) -> T:
        exchange = Exchange(self._target, call)
        while True:
            try:
                return exchange.result(self._http.send(exchange.request))
            except (httpx.RequestError, Unavailable) as failure:
                time.sleep(exchange.pause_seconds(failure))
