"""Statements that every decision runs: written in SQLAlchemy, compiled once, and sent straight to the driver.

`Connection.execute` spends several times as long around such a statement as SQLite spends on it.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Dialect, Insert, Select, exc

Statement = Select[*tuple[Any, ...]] | Insert
Convert = Callable[[Any], Any] | None


class Prepared:
    """A statement with named parameters that returns at most one row."""

    def __init__(self, statement: Statement) -> None:
        self._statement = statement
        self._by_dialect: dict[str, _Compiled] = {}

    def first(self, connection: Connection, parameters: Mapping[str, Any] = {}) -> Sequence[Any] | None:
        dialect = connection.dialect
        if (compiled := self._by_dialect.get(dialect.name)) is None:
            compiled = self._by_dialect[dialect.name] = _Compiled(self._statement, dialect)
        rows = run_on_driver(connection, compiled.sql, compiled.bind(parameters)).fetchall()
        return compiled.convert(rows[0]) if rows else None

    def one(self, connection: Connection, parameters: Mapping[str, Any] = {}) -> Sequence[Any]:
        if (row := self.first(connection, parameters)) is None:
            raise exc.NoResultFound(str(self._statement))
        return row


def run_on_driver(connection: Connection, sql: str, parameters: Any = ()) -> Any:
    """Returns the driver's cursor."""
    driver: Any = connection.connection.driver_connection
    return driver.execute(sql, parameters)


class _Compiled:
    def __init__(self, statement: Statement, dialect: Dialect) -> None:
        compiled = statement.compile(dialect=dialect)
        self.sql = str(compiled)
        self._order = compiled.positiontup
        self._constants = {name: bind.value for bind, name in compiled.bind_names.items() if not bind.required}
        self._inputs: list[tuple[str, Convert]] = [
            (name, bind.type.dialect_impl(dialect).bind_processor(dialect))
            for bind, name in compiled.bind_names.items()
        ]
        self._outputs: list[Convert] = [
            column.type.dialect_impl(dialect).result_processor(dialect, None) for column in statement.exported_columns
        ]

    def bind(self, parameters: Mapping[str, Any]) -> Any:
        given = {**self._constants, **parameters}
        values = {name: convert(given[name]) if convert else given[name] for name, convert in self._inputs}
        return values if self._order is None else [values[name] for name in self._order]

    def convert(self, row: Sequence[Any]) -> list[Any]:
        return [convert(value) if convert else value for convert, value in zip(self._outputs, row, strict=True)]
