import os
from functools import partial

import pytest

from tests.support.people import run_command
from tests.support.service import ADMIN_KEY


@pytest.fixture
def offline(monkeypatch, capsys, tmp_path):
    """Runs `voxgate …` in an empty folder, with no settings but an empty data folder."""
    for name in [name for name in os.environ if name.startswith("VOXGATE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("VOXGATE_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    return partial(run_command, monkeypatch, capsys)


@pytest.fixture
def voxgate(offline, server, monkeypatch):
    """Runs `voxgate …` as an admin of the test module's `server`."""
    monkeypatch.setenv("VOXGATE_URL", server.url)
    monkeypatch.setenv("VOXGATE_KEY", ADMIN_KEY)
    return offline
