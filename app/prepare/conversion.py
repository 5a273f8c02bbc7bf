"""Whatever form a column arrives in, it leaves as one `Numeric` or `Coded`."""

from collections.abc import Callable
from itertools import chain
from types import NoneType
from typing import Any, TypeVar

import numpy as np

from app.core.arrays import Array, Floats
from app.core.codes import encode
from app.core.columns import Coded, Columns, Lists, Numeric
from app.core.errors import InvalidInput
from app.core.messages import quote
from app.prepare.values import read_number

C = TypeVar("C")

LONGEST_LABEL = 1000
_MOST_GROUP_COLUMNS = 16


def to_numbers(column: Any, *, booleans: bool = False) -> Numeric:
    """float64, with NaN for what is missing."""
    if isinstance(column, Numeric):
        array = to_numbers(column.array, booleans=booleans).array
        has_a_name_each = array[0].size == len(column.names or ())  # not so for a column of lists
        return Numeric(array, column.names, column.is_keyed) if has_a_name_each else Numeric(array)
    column = as_rows(column)
    if isinstance(column, Coded):
        values = [read_number(value, booleans=booleans) for value in column.values]
        if None in values:
            code = values.index(None)
            raise _not_a_number(column.values[code], column.first_row(code))
        return Numeric(np.array(values, np.float64)[column.codes])
    if isinstance(column, list) or column.dtype.kind not in ("iufb" if booleans else "iuf"):
        column = _parse_items(column if isinstance(column, list) else column.tolist(), booleans)
    if not column.size:
        raise InvalidInput("The rows are empty. Send at least one value in each.")
    return Numeric(column.astype(np.float64, copy=False))


def to_labels(column: Any) -> Coded:
    coded = to_codes(column)
    _check_lengths(coded)
    return coded


def to_codes(column: Any) -> Coded:
    """Distinct values and codes. What the values mean depends on the request's other columns."""
    column = as_rows(column.array if isinstance(column, Numeric) else column)
    if isinstance(column, np.ndarray):
        if column.shape[1:] not in ((), (1,)):
            raise InvalidInput("Send one label per row, not a matrix.")
        column = column.ravel()
        if column.dtype.kind != "O":
            distinct, codes = encode(column)
            return Coded(codes, distinct.tolist())
        column = column.tolist()
    return column if isinstance(column, Coded) else _code_items(column)


def to_groups(columns: Any) -> dict[str, Coded]:
    return to_named(columns, to_labels, _MOST_GROUP_COLUMNS, example="region")


def to_named(columns: Any, convert: Callable[[Any], C], most: int, example: str) -> dict[str, C]:
    """A field that holds several columns, by their names."""
    if not isinstance(columns, dict) or not 0 < len(columns) <= most:
        raise InvalidInput(f'Send 1 to {most} named columns, such as {{"{example}": [...]}}.')
    converted = {}
    for name, column in columns.items():
        if len(name) > LONGEST_LABEL:
            raise InvalidInput(f"A column's name has at most {LONGEST_LABEL:,} characters.", name)
        try:
            converted[name] = convert(column)
        except InvalidInput as error:
            raise InvalidInput(error.detail, name, *error.path) from None
    return converted


def as_rows(column: Any) -> Array | Coded | list[Any]:
    if isinstance(column, dict):
        raise InvalidInput("Send a list with one value per row, not an object.")
    if isinstance(column, Lists):
        raise InvalidInput("Send one value per row, not a list.")
    if not isinstance(column, list | np.ndarray | Coded):
        return [column]  # R sends a column of one row as its bare value
    if not len(column):
        raise InvalidInput("The column is empty. Send at least one row.")
    return column


def first_present(rows: Array | list[Any]) -> Any:
    return next((row for row in rows if row is not None), None)


def _parse_items(items: list[Any], booleans: bool) -> Floats:
    first = first_present(items)
    width = len(first) if isinstance(first, list) else None
    cells = items if width is None else _flatten(items, width)
    plain = {int, float, NoneType, *([bool] if booleans else [])}
    try:
        values = np.array(cells, np.float64) if set(map(type, cells)) <= plain else None
    except OverflowError:
        values = None
    if values is None:
        parsed = [read_number(cell, booleans=booleans) for cell in cells]
        if None in parsed:
            place = parsed.index(None)
            path = (place,) if width is None else divmod(place, width)
            raise _not_a_number(cells[place], *path)
        values = np.array(parsed, np.float64)
    return values if width is None else values.reshape(len(items), width)


def _flatten(rows: list[Any], width: int) -> list[Any]:
    """A null in place of a row stands for a row of missing values."""
    for number, row in enumerate(rows):
        if row is not None and (type(row) is not list or len(row) != width):
            detail = f"The first row has {width} values. Give every row as many."
            raise InvalidInput(detail, number)
    return list(chain.from_iterable([None] * width if row is None else row for row in rows))


def _not_a_number(cell: Any, *place: int) -> InvalidInput:
    if isinstance(cell, list | dict):
        return InvalidInput("This is not a number. Send a list of numbers, or of rows.", *place)
    return InvalidInput(f"{quote(cell)} is not a number. Correct it, or leave it empty.", *place)


def _code_items(items: list[Any]) -> Coded:
    if isinstance(items[0], list):
        items = [item[0] if type(item) is list and len(item) == 1 else item for item in items]
    try:
        return Coded.of(items)
    except TypeError:
        row = next(row for row, item in enumerate(items) if isinstance(item, list | dict))
        raise InvalidInput("A label is one integer, string or boolean.", row) from None


def check_lengths(columns: Columns) -> None:
    for field, column in columns.items():
        if isinstance(column, Coded):
            _check_lengths(column, field)


def _check_lengths(column: Coded, *path: str) -> None:
    """Answers repeat a label for each group, so a long one could make them any size."""
    if str not in map(type, column.values):
        return
    for code, value in enumerate(column.values):
        if type(value) is str and len(value) > LONGEST_LABEL:
            detail = f"A label has at most {LONGEST_LABEL:,} characters. Is this the right column?"
            raise InvalidInput(detail, *path, column.first_row(code))
