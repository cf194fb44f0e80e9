import asyncio
import inspect

import pytest

from tests.support.people import lobby
from tests.support.service import ADMIN_KEY
from voxgate_client import AsyncClient, Client


class Awaited:
    """An `AsyncClient` that is called like a `Client`, so that one test serves both."""

    def __init__(self, runner, client):
        self._runner, self._client = runner, client

    def __getattr__(self, name):
        async def call(*args, **kwargs):
            result = getattr(self._client, name)(*args, **kwargs)
            return [item async for item in result] if inspect.isasyncgen(result) else await result

        return lambda *args, **kwargs: self._runner.run(call(*args, **kwargs))

    def close(self):
        self.aclose()


@pytest.fixture(params=["blocking", "async"])
def connect(request):
    """Makes clients of one kind, and closes them."""
    clients = []
    with asyncio.Runner() as runner:

        def connect(*args, **options):
            blocking = request.param == "blocking"
            clients.append(Client(*args, **options) if blocking else Awaited(runner, AsyncClient(*args, **options)))
            return clients[-1]

        yield connect
        for client in clients:
            client.close()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with lobby(tmp_path_factory.mktemp("client")) as server:
        yield server


@pytest.fixture
def admin(connect, server):
    return connect(server.url, ADMIN_KEY)
