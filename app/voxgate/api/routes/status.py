from voxgate.api.roles import allow
from voxgate.api.routes import new_router
from voxgate.api.service import CurrentService
from voxgate.jobs.status import Status, read_status
from voxgate.keys.schemas import Role

router = new_router("health")


@router.get("/v1/status")
@allow(Role.MONITOR)
def get_status(service: CurrentService) -> Status:
    """The version, the encoder, a rebuild's progress, and what needs an operator's attention."""
    return read_status(service.engines, service.fallback_warning)
