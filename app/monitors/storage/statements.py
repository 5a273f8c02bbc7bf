"""Frequent statements, compiled once and sent straight to the driver.

Executing through SQLAlchemy costs more than a small statement itself, and as much again for
each row of a large one.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from pydantic_core import to_json
from sqlalchemy import ClauseElement, ColumnElement, Connection, Table
from sqlalchemy.engine import Dialect
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

Tuples = Sequence[tuple[Any, ...]]

_ROWS_AT_ONCE = 10_000


def fetch(connection: Connection, statement: ClauseElement, **values: Any) -> list[Any]:
    """The rows of a constant statement, as the driver's tuples."""
    text, constants = _compiled(statement, connection.dialect)
    options = {} if connection.dialect.name == "sqlite" else {"binary": True}
    rows: list[Any] = driver(connection).execute(text, constants | values, **options).fetchall()
    return rows


def driver(connection: Connection) -> Any:
    return connection.connection.driver_connection


@lru_cache(maxsize=128)
def _compiled(statement: ClauseElement, dialect: Dialect) -> tuple[str, dict[str, Any]]:
    compiled = statement.compile(dialect=dialect)
    return str(compiled), dict(compiled.params)


class IsAmong(FunctionElement[bool]):
    """Whether a column's value is in a JSON array: one parameter, however long the list."""

    inherit_cache = True


@compiles(IsAmong)
def _is_among(element: IsAmong, compiler: SQLCompiler, **options: Any) -> str:
    column, array = (compiler.process(each, **options) for each in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({array}))"
    type_ = _type_of(next(iter(element.clauses)), compiler.dialect)
    return f"{column} = ANY(ARRAY(SELECT json_array_elements_text({array}::json)::{type_}))"


def as_array(values: Sequence[str] | Sequence[int]) -> str:
    """The parameter of `IsAmong`."""
    return to_json(values).decode()


def insert(connection: Connection, table: Table, rows: Tuples) -> None:
    """Rows of values in the table's order."""
    _for_each(connection, _insert(table, connection.dialect), rows)


def upsert(connection: Connection, table: Table, rows: Tuples) -> None:
    """Insert rows, each in place of any that has its key."""
    _for_each(connection, _upsert(table, connection.dialect), rows)


def remove(connection: Connection, table: Table, keys: Tuples) -> None:
    """Delete the rows that have these primary keys."""
    _for_each(connection, _remove(table, connection.dialect), keys)


def _for_each(connection: Connection, statement: str, rows: Tuples) -> None:
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = rows[start : start + _ROWS_AT_ONCE]
        if connection.dialect.name == "sqlite":
            driver(connection).executemany(statement, part)
        else:  # an array for each column, where a statement for each row would be slow
            driver(connection).execute(statement, list(map(list, zip(*part, strict=True))))


@lru_cache(maxsize=32)
def _insert(table: Table, dialect: Dialect) -> str:
    return f"INSERT INTO {table.name} ({_names(table.c)}) {_source(table.c, dialect)}"


@lru_cache(maxsize=32)
def _upsert(table: Table, dialect: Dialect) -> str:
    others = (f'"{c.name}" = excluded."{c.name}"' for c in table.c if not c.primary_key)
    conflict = f"ON CONFLICT ({_names(table.primary_key)}) DO UPDATE SET {', '.join(others)}"
    return f"{_insert(table, dialect)} {conflict}"


@lru_cache(maxsize=32)
def _remove(table: Table, dialect: Dialect) -> str:
    key = table.primary_key
    among = "=" if dialect.name == "sqlite" else "IN"
    return f"DELETE FROM {table.name} WHERE ({_names(key)}) {among} ({_source(key, dialect)})"


def _names(columns: Iterable[ColumnElement[Any]]) -> str:
    return ", ".join(f'"{each.name}"' for each in columns)


def _source(columns: Iterable[ColumnElement[Any]], dialect: Dialect) -> str:
    if dialect.name == "sqlite":
        return f"VALUES ({', '.join('?' for _ in columns)})"
    arrays = (f"%b::{_type_of(each, dialect)}[]" for each in columns)
    return f"SELECT * FROM unnest({', '.join(arrays)})"


def _type_of(column: ColumnElement[Any], dialect: Dialect) -> str:
    return column.type.compile(dialect).partition(" COLLATE")[0]
