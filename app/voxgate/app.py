"""The FastAPI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from voxgate.chores import doing_chores
from voxgate.console.serve import mount_console
from voxgate.door.routes import router as door
from voxgate.enrollment.routes import router as enrollment
from voxgate.events.routes import router as events
from voxgate.gallery.keeper import Keeper
from voxgate.gallery.routes import router as gallery
from voxgate.keys.routes import router as keys
from voxgate.monitoring.requests import ObserveRequests
from voxgate.monitoring.routes import router as monitoring
from voxgate.privacy.routes import router as privacy
from voxgate.recognition.routes import router as recognition
from voxgate.recognition.shedding import ShedRecognition
from voxgate.server.health import router as health
from voxgate.service import Service
from voxgate.settings import Settings
from voxgate.speakers.routes import router as speakers
from voxgate.web.openapi import document_access_and_problems
from voxgate.web.problems import install_problem_handlers
from voxgate.webhooks.courier import Courier
from voxgate.webhooks.routes import router as webhooks

# Routes are tried in order, so recognition comes first.
ROUTERS = (recognition, enrollment, speakers, privacy, gallery, keys, door, events, webhooks, monitoring, health)


def create_app(settings: Settings) -> FastAPI:
    """`settings` come from `server.setup.prepare`."""

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[dict[str, Service]]:
        with (
            closing(Service(settings)) as service,
            Keeper(service),
            Courier(service),
            doing_chores(service),
        ):
            yield {"service": service}

    app = FastAPIOffline(
        title="voxgate",
        summary="Tells who is speaking.",
        version=version("voxgate"),
        lifespan=lifespan,
        routes=[route for router in ROUTERS for route in router.routes],
        redirect_slashes=False,
        redoc_url=None,
        static_url="/docs/assets",
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.add_middleware(ShedRecognition)
    app.add_middleware(ObserveRequests)
    mount_console(app)
    install_problem_handlers(app)
    document_access_and_problems(app)
    return app
