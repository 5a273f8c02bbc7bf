"""The statements of every write. They go straight to the driver.

Executing through SQLAlchemy costs more than a small statement itself, and as much again for
each row of a large one.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import ClauseElement, Connection, Table
from sqlalchemy.engine import Dialect
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

_ROWS_AT_ONCE = 10_000


def fetch(connection: Connection, statement: ClauseElement, **values: Any) -> list[Any]:
    """The rows of a constant statement, as the driver's tuples."""
    text, constants = _compiled(statement, connection.dialect)
    rows: list[Any] = driver(connection).execute(text, constants | values).fetchall()
    return rows


def driver(connection: Connection) -> Any:
    return connection.connection.driver_connection


@lru_cache(maxsize=64)
def _compiled(statement: ClauseElement, dialect: Dialect) -> tuple[str, dict[str, Any]]:
    compiled = statement.compile(dialect=dialect)
    return str(compiled), dict(compiled.params)


class IsAmong(FunctionElement[bool]):
    """Whether a column's text is in a JSON array: one parameter, however long the list."""

    inherit_cache = True


@compiles(IsAmong)
def _is_among(element: IsAmong, compiler: SQLCompiler, **options: Any) -> str:
    column, array = (compiler.process(each, **options) for each in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({array}))"
    return f"{column} = ANY(ARRAY(SELECT json_array_elements_text({array}::json)))"


def upsert(connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert rows of values in the table's order, each in place of any that has its key."""
    statement = _upsert(table, connection.dialect)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = rows[start : start + _ROWS_AT_ONCE]
        if connection.dialect.name == "sqlite":
            driver(connection).executemany(statement, part)
        else:  # an array for each column, where a statement for each row would be slow
            driver(connection).execute(statement, list(map(list, zip(*part, strict=True))))


@lru_cache(maxsize=32)
def _upsert(table: Table, dialect: Dialect) -> str:
    if dialect.name == "sqlite":
        source = f"VALUES ({', '.join('?' for _ in table.c)})"
    else:
        types = (each.type.compile(dialect).partition(" COLLATE")[0] for each in table.c)
        source = f"SELECT * FROM unnest({', '.join(f'%b::{each}[]' for each in types)})"
    names = ", ".join(f'"{each.name}"' for each in table.c)
    key = ", ".join(f'"{each.name}"' for each in table.primary_key)
    others = (f'"{c.name}" = excluded."{c.name}"' for c in table.c if not c.primary_key)
    return (
        f"INSERT INTO {table.name} ({names}) {source} "
        f"ON CONFLICT ({key}) DO UPDATE SET {', '.join(others)}"
    )
