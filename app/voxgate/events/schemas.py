"""Events as the API shows them."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field

from voxgate.events.record import Kind
from voxgate.paging import OrBlank, PageQuery
from voxgate.text import Name, SpeakerId, UtcTime, Zone
from voxgate_models.scoring.verdict import Decision


class Event(BaseModel):
    id: str = Field(coerce_numbers_to_str=True)
    created_at: datetime
    kind: Kind
    key_id: str | None = Field(description="Null for what was done on the server itself.")
    key_name: str | None
    speaker_id: str | None = Field(description="Who was recognised, claimed or changed.")
    name: str | None = Field(description="That speaker's present name.")
    zone: str | None
    decision: Decision | None
    reason: str | None = Field(description="The true reason, which a door's answer may hide.")
    score: float | None
    threshold: float | None
    detail: dict[str, Any] | None


class EventFilter(BaseModel):
    speaker_id: Annotated[SpeakerId | None, OrBlank] = None
    decision: Annotated[Decision | None, OrBlank] = None
    kind: Annotated[Kind | None, OrBlank] = None
    reason: Annotated[Name | None, OrBlank] = None
    key_id: Annotated[Name | None, OrBlank] = None
    zone: Zone | None = None
    since: Annotated[UtcTime | None, OrBlank] = Field(None, description="Events at or after this time.")
    until: Annotated[UtcTime | None, OrBlank] = Field(None, description="Events before this time.")


class EventQuery(EventFilter, PageQuery):
    pass
