"""The FastAPI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from voxgate.api.access import RequireKey
from voxgate.api.console.serve import mount_console
from voxgate.api.observe import ObserveRequests
from voxgate.api.openapi import docs_page, document_access_and_problems
from voxgate.api.problems import install_problem_handlers
from voxgate.api.routes import (
    enrollment,
    events,
    health,
    keys,
    lockouts,
    metrics,
    recognition,
    speakers,
    status,
    subgroups,
    webhooks,
)
from voxgate.api.service import Service
from voxgate.api.shedding import ShedRecognition
from voxgate.jobs.chores import doing_chores
from voxgate.jobs.courier import Courier
from voxgate.jobs.keeper import Keeper
from voxgate.settings import Settings

# Routes are tried in order, so recognition comes first.
ROUTERS = [
    module.router
    for module in (
        recognition,
        enrollment,
        speakers,
        subgroups,
        keys,
        lockouts,
        events,
        webhooks,
        status,
        metrics,
        health,
    )
]


def create_app(settings: Settings, fallback_warning: str | None = None) -> FastAPI:
    """The arguments come from `server.encoder.settle_encoder` and `server.setup.prepare`."""

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[dict[str, Service]]:
        with (
            closing(Service(settings, fallback_warning)) as service,
            Keeper(service.engines),
            Courier(service.repository),
            doing_chores(service.engines),
        ):
            yield {"service": service}

    app = FastAPIOffline(
        title="voxgate",
        summary="Tells who is speaking.",
        version=version("voxgate"),
        lifespan=lifespan,
        routes=[route for router in ROUTERS for route in router.routes],
        redirect_slashes=False,
        docs_url=None,
        redoc_url=None,
        static_url="/docs/assets",
        servers=[{"url": "."}],  # relative, so that it holds under a proxy's path prefix
    )
    # A request meets these from the last to the first.
    app.add_middleware(RequireKey)
    app.add_middleware(ShedRecognition)
    app.add_middleware(ObserveRequests)
    app.add_route("/docs", docs_page, include_in_schema=False)
    mount_console(app)
    install_problem_handlers(app)
    document_access_and_problems(app)
    return app
