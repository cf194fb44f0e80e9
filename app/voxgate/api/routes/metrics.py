from fastapi.responses import PlainTextResponse

from voxgate.api.roles import allow
from voxgate.api.routes import new_router
from voxgate.api.service import CurrentService
from voxgate.jobs.status import stored_totals
from voxgate.keys.schemas import Role

router = new_router("health")


class Exposition(PlainTextResponse):
    media_type = "text/plain; version=0.0.4; charset=utf-8"


@router.get("/metrics", response_class=Exposition)
@allow(Role.MONITOR)
def get_metrics(service: CurrentService) -> Exposition:
    """Prometheus metrics, summed over this server's workers."""
    with service.repository.database.read() as connection:
        totals = stored_totals(connection)
    return Exposition(service.metrics.exposition(totals))
