from fastapi.responses import PlainTextResponse

from voxgate.keys.schemas import Role
from voxgate.web.access import CurrentService, allow, guarded_router

router = guarded_router("health")


class Exposition(PlainTextResponse):
    media_type = "text/plain; version=0.0.4; charset=utf-8"


@router.get("/metrics", response_class=Exposition, openapi_extra=allow(Role.MONITOR))
def get_metrics(service: CurrentService) -> Exposition:
    """Prometheus metrics, summed over this server's workers."""
    return Exposition(service.metrics.exposition(service.gallery.latest().gallery))
