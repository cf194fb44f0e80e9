"""Refuse the excess of an overload before FastAPI sees it, which halves what a refusal takes from the rest."""

from starlette.routing import Match
from starlette.types import ASGIApp, Receive, Scope, Send

from voxgate.recognition.routes import router
from voxgate.server.overload import Overloaded
from voxgate.web.problems import answer_with


class ShedRecognition:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and scope["state"]["service"].recognition_threads.is_full:
            for route in router.routes:
                if route.matches(scope)[0] is Match.FULL:
                    scope.update({"route": route, "voxgate.code": Overloaded.code})
                    app = answer_with(Overloaded())
                    break
        await app(scope, receive, send)
