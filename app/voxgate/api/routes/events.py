from typing import Annotated

from fastapi import Query
from fastapi.responses import StreamingResponse

from voxgate.api.routes import new_router
from voxgate.api.service import CurrentRepository
from voxgate.events.export import export_csv
from voxgate.events.schemas import Event, EventFilter, EventQuery
from voxgate.events.search import list_events
from voxgate.paging import Page

router = new_router("events")


class CsvResponse(StreamingResponse):
    media_type = "text/csv"


@router.get("/v1/events")
def get_events(repository: CurrentRepository, query: Annotated[EventQuery, Query()]) -> Page[Event]:
    """Every decision and change, newest first."""
    return list_events(repository.database, query)


@router.get("/v1/events.csv", response_class=CsvResponse)
def export_events(repository: CurrentRepository, wanted: Annotated[EventFilter, Query()]) -> CsvResponse:
    """All events that pass the filters, as CSV."""
    headers = {"Content-Disposition": 'attachment; filename="voxgate-events.csv"'}
    return CsvResponse(export_csv(repository.database, wanted), headers=headers)
