"""Read any table generically, so that backup, key rotation and checks cover new tables without being changed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, LargeBinary, RowMapping, Table, literal, select, tuple_

from voxgate.storage.tables import metadata

# A page of clips can be 30 MB a row.
PAGE_ROWS, PAGE_ROWS_WITH_BYTES = 1000, 4

SEALED_TABLES = tuple(table for table in metadata.sorted_tables if "sealed" in table.c)


def pages(connection: Connection, table: Table, *wanted: ColumnElement[bool]) -> Iterator[Sequence[RowMapping]]:
    """In order of primary key. No statement stays open between pages."""
    has_bytes = any(isinstance(column.type, LargeBinary) for column in table.c)
    first = select(table).where(*wanted).order_by(*table.primary_key)
    query = first = first.limit(PAGE_ROWS_WITH_BYTES if has_bytes else PAGE_ROWS)
    while page := connection.execute(query).mappings().all():
        yield page
        query = first.where(tuple_(*table.primary_key) > primary_key_of(table, page[-1]))


def primary_key_of(table: Table, row: Mapping[Any, Any]) -> tuple[Any, ...]:
    return tuple(row[column.name] for column in table.primary_key)


def has_rows(connection: Connection, table: Table) -> bool:
    return connection.execute(select(literal(1)).select_from(table).limit(1)).first() is not None
