import pytest

from tests.support.door import open_lobby


@pytest.fixture
def door(api):
    return open_lobby(api)
