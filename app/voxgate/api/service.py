"""The parts that one worker builds at its start, and how a route gets them. Nothing below `api` sees them whole."""

from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection
from starlette.types import Scope

from voxgate.api.overload import Lane
from voxgate.jobs.engines import Engines
from voxgate.monitoring.metrics import Metrics
from voxgate.repository import Repository
from voxgate.settings import Settings

# More than one, so that a long recording does not hold up a door; few, because they share one interpreter lock.
# One key may use all but one of a lane's threads.
RECOGNITION_THREADS = 4
# Enrolment has threads of its own, so that a bulk import cannot take those of the doors.
ENROLLMENT_THREADS = 3


class Service:
    def __init__(self, settings: Settings, fallback_warning: str | None) -> None:
        self.settings, self.fallback_warning = settings, fallback_warning
        self.engines = Engines(settings, is_fallback=fallback_warning is not None)
        self.repository = self.engines.own.repository
        self.metrics = Metrics()
        self.recognition_threads = Lane(RECOGNITION_THREADS, "recognition")
        self.enrollment_threads = Lane(ENROLLMENT_THREADS, "enrollment", gives_way_to=self.recognition_threads)

    def close(self) -> None:
        self.recognition_threads.shutdown()
        self.enrollment_threads.shutdown()
        self.repository.close()


def service_of(scope: Scope) -> Service:
    service: Service = scope["state"]["service"]
    return service


async def _service(connection: HTTPConnection) -> Service:
    return service_of(connection.scope)


async def _repository(connection: HTTPConnection) -> Repository:
    return service_of(connection.scope).repository


CurrentService = Annotated[Service, Depends(_service)]
CurrentRepository = Annotated[Repository, Depends(_repository)]
