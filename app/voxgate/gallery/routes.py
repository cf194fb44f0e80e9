from pydantic import BaseModel, Field
from sqlalchemy import select

from voxgate.storage.tables import subgroups
from voxgate.web.access import CurrentService, guarded_router

router = guarded_router("speakers")

_OCCUPIED = select(subgroups).where(subgroups.c.speakers > 0).order_by(*subgroups.c["low_hz", "high_hz", "id"])


class Subgroup(BaseModel):
    id: int
    low_hz: float
    high_hz: float
    speakers: int = Field(description="How many speakers it holds.")
    version: int = Field(description="Rises whenever it is retrained.")


class SubgroupList(BaseModel):
    items: list[Subgroup]


@router.get("/v1/subgroups")
def get_subgroups(service: CurrentService) -> SubgroupList:
    """The leaves of the pitch tree that hold anyone, lowest first."""
    with service.database.read() as connection:
        return SubgroupList(items=[Subgroup.model_validate(row) for row in connection.execute(_OCCUPIED).mappings()])
