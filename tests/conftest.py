"""Fixtures for the service. Each test that uses one runs on SQLite and, if one is offered, on PostgreSQL."""

import os

import pytest

pytest_plugins = ["tests.support.networks"]

# No test reaches the hub. One that wants a neural model names a file, or starts a hub of its own on loopback.
# The cache is one that holds nothing, so that a model which the developer has downloaded changes no result.
os.environ |= {"VOXGATE_NEURAL_MODEL": "none", "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": "/nonexistent/voxgate-tests"}


@pytest.fixture(params=["sqlite", "postgres"])
def site(request, tmp_path):
    """An empty data folder and database, on which a test can start the service as often as it likes."""
    from tests.support.service import fresh_site

    with fresh_site(request.param, tmp_path) as site:
        yield site


@pytest.fixture
def api(site):
    """The service in this process, called with the admin key."""
    with site.app() as api:
        yield api


@pytest.fixture
def live(site):
    """`voxgate serve` on loopback, with its `url`, `api` and `process`."""
    with site.serve() as server:
        yield server


@pytest.fixture
def sqlite_site(tmp_path):
    """For behaviour that does not depend on the database."""
    from tests.support.service import fresh_site

    with fresh_site("sqlite", tmp_path) as site:
        yield site
