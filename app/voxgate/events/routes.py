from typing import Annotated

from fastapi import Query
from fastapi.responses import StreamingResponse

from voxgate.events.export import export_csv
from voxgate.events.schemas import Event, EventFilter, EventQuery
from voxgate.events.search import list_events
from voxgate.web.access import CurrentService, guarded_router
from voxgate.web.paging import Page

router = guarded_router("events")


class CsvResponse(StreamingResponse):
    media_type = "text/csv"


@router.get("/v1/events")
def get_events(service: CurrentService, query: Annotated[EventQuery, Query()]) -> Page[Event]:
    """Every decision and change, newest first."""
    return list_events(service.database, query)


@router.get("/v1/events.csv", response_class=CsvResponse)
def export_events(service: CurrentService, wanted: Annotated[EventFilter, Query()]) -> CsvResponse:
    """All events that pass the filters, as CSV."""
    headers = {"Content-Disposition": 'attachment; filename="voxgate-events.csv"'}
    return CsvResponse(export_csv(service.database, wanted), headers=headers)
