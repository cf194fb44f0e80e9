"""What a backup's messages hold: a manifest, then pages of rows in a form that suits either database."""

import io
import json
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import LargeBinary, Table

from voxgate.storage.tables import Moment, metadata, state, write_probe

# The tables that are backed up, each after those that its foreign keys refer to.
TABLES = tuple(table for table in metadata.sorted_tables if table not in (state, write_probe))


class Manifest(BaseModel):
    created_at: datetime
    schema_version: str
    revision: int
    engine_version: str | None
    speakers: int
    encryption_keys: list[str] = Field(repr=False)
    """One key, or two during a rotation, with the newer last."""
    admin_key: str | None = Field(repr=False)


def pack_rows(table: Table, rows: Sequence[Mapping[Any, Any]]) -> bytes:
    """One line of JSON, with each binary value replaced by its length, followed by the binary values themselves."""
    binary = _columns(table, LargeBinary)
    values = [row[name] for row in rows for name in binary if row[name] is not None]
    plain = [{**row, **{name: len(row[name]) for name in binary if row[name] is not None}} for row in rows]
    return b"".join([json.dumps([table.name, plain], default=datetime.isoformat).encode(), b"\n", *values])


def unpack_rows(message: bytes, table_named: Callable[[str], Table]) -> tuple[Table, list[dict[str, Any]]]:
    """`table_named` gives each table as it was at the backup's schema."""
    stream = io.BytesIO(message)
    name, rows = json.loads(stream.readline())
    table = table_named(name)
    readers: dict[str, Any] = dict.fromkeys(_columns(table, LargeBinary), stream.read)
    readers |= dict.fromkeys(_columns(table, Moment), datetime.fromisoformat)
    for row in rows:
        # In the row's own order of columns, which is the order in which its binary values were written.
        row.update({name: readers[name](value) for name, value in row.items() if name in readers and value is not None})
    return table, rows


def _columns(table: Table, kind: type) -> list[str]:
    return [column.name for column in table.c if isinstance(column.type, kind)]
