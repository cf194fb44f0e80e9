"""The pitch tree's leaves as the API lists them."""

from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from voxgate.storage.tables import subgroups

_OCCUPIED = select(subgroups).where(subgroups.c.speakers > 0).order_by(*subgroups.c["low_hz", "high_hz", "id"])


class ListedSubgroup(BaseModel):
    id: int
    low_hz: float
    high_hz: float
    speakers: int = Field(description="How many speakers it holds.")
    version: int = Field(description="Rises whenever it is retrained.")


class SubgroupList(BaseModel):
    items: list[ListedSubgroup]


def list_subgroups(connection: Connection) -> SubgroupList:
    return SubgroupList(items=[ListedSubgroup.model_validate(row) for row in connection.execute(_OCCUPIED).mappings()])
