"""Statements that every decision runs: written in SQLAlchemy, compiled once, and sent straight to the driver.

This avoids the overhead of `Connection.execute`, which `benchmarks/plumbing.py` measures. Use that everywhere else.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Dialect, Insert, Select, exc

Statement = Select[*tuple[Any, ...]] | Insert
Convert = Callable[[Any], Any] | None


class Prepared:
    """A statement with named parameters that returns rows."""

    def __init__(self, statement: Statement) -> None:
        self._statement = statement
        self._by_dialect: dict[str, _Compiled] = {}

    def all(self, connection: Connection, parameters: Mapping[str, Any] = {}) -> list[Sequence[Any]]:
        dialect = connection.dialect
        if (compiled := self._by_dialect.get(dialect.name)) is None:
            compiled = self._by_dialect[dialect.name] = _Compiled(self._statement, dialect)
        return compiled.fetch(run_on_driver(connection, compiled.sql, compiled.bind(parameters)))

    def first(self, connection: Connection, parameters: Mapping[str, Any] = {}) -> Sequence[Any] | None:
        return next(iter(self.all(connection, parameters)), None)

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
        self._dialect = dialect
        self._types = [column.type.dialect_impl(dialect) for column in statement.exported_columns]
        self._outputs: list[Convert] | None = None

    def bind(self, parameters: Mapping[str, Any]) -> Any:
        given = {**self._constants, **parameters}
        values = {name: convert(given[name]) if convert else given[name] for name, convert in self._inputs}
        return values if self._order is None else [values[name] for name in self._order]

    def fetch(self, cursor: Any) -> list[Sequence[Any]]:
        if self._outputs is None:  # how a number is converted depends on the type that the server reports
            described = zip(self._types, cursor.description, strict=True)
            self._outputs = [kind.result_processor(self._dialect, column[1]) for kind, column in described]
        rows: list[Sequence[Any]] = cursor.fetchall()
        if not any(self._outputs):
            return rows
        return [
            [convert(value) if convert else value for convert, value in zip(self._outputs, row, strict=True)]
            for row in rows
        ]
