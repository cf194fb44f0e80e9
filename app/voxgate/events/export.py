"""The audit trail as CSV that a spreadsheet opens safely."""

import csv
import io
import json
from collections.abc import Iterable, Iterator

from voxgate.events.schemas import Event, EventFilter, EventQuery
from voxgate.events.search import list_events
from voxgate.paging import MAX_PAGE, Page
from voxgate.storage.database import Database

# Without it, Excel reads UTF-8 names in the machine's legacy encoding.
BYTE_ORDER_MARK = "\ufeff"
FORMULA_STARTS = ("=", "+", "-", "@")


def export_csv(database: Database, wanted: EventFilter) -> Iterator[str]:
    """A page at a time. The first is read at once, so that a failure is an error status and not an empty file."""
    query = EventQuery(**wanted.model_dump(), limit=MAX_PAGE)

    def chunks(page: Page[Event]) -> Iterator[str]:
        yield BYTE_ORDER_MARK + _lines([Event.model_fields])
        while True:
            yield _lines(map(_cell, event.model_dump(mode="json").values()) for event in page.items)
            if page.next_cursor is None:
                return
            page = list_events(database, query.model_copy(update={"cursor": page.next_cursor}))

    return chunks(list_events(database, query))


def _lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    # Quoting all text keeps a name with a semicolon in one cell where that is the local separator.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS):
        return f"'{value}"
    return value
