"""When the recognition queue is full, answer 503 before routing and the key check, so that a refusal costs little."""

from starlette.routing import Match
from starlette.types import ASGIApp, Receive, Scope, Send

from voxgate.api.overload import Overloaded
from voxgate.api.problems import answer_problem
from voxgate.api.routes.recognition import router
from voxgate.api.service import service_of


class ShedRecognition:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and service_of(scope).recognition_threads.is_full:
            for route in router.routes:
                if route.matches(scope)[0] is Match.FULL:
                    scope["route"] = route
                    app = answer_problem(scope, Overloaded())
                    break
        await app(scope, receive, send)
