"""Columns that hold a list of any length in each row: of ids, of tags or of numbers."""

from collections.abc import Callable
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from app.core.columns import Coded, Lists, Numeric
from app.core.errors import InvalidInput
from app.core.spans import Spans
from app.core.texts import Texts
from app.prepare.conversion import as_rows, first_present, to_codes, to_numbers
from app.prepare.ids import id_text
from app.prepare.values import read_number

T = TypeVar("T", Coded, Numeric, Texts)


def to_number_rows(column: Any, *, booleans: bool = False) -> Numeric | Lists[Numeric]:
    """A column or a matrix, or else lists where the rows differ in length."""
    if not is_ragged(column):
        return to_numbers(column, booleans=booleans)

    def numbers(items: list[Any]) -> Numeric:
        if list in map(type, items):
            place = [type(item) for item in items].index(list)
            raise InvalidInput("This is not a number. Send one list for each row.", place)
        return to_numbers(items, booleans=booleans) if items else Numeric(np.empty(0))

    return flattened(column, numbers)


def to_targets(column: Any) -> Coded | Numeric | Lists[Coded]:
    """One label per row, or several: as a matrix that marks them, or as lists of their names."""
    if isinstance(column, Lists):
        has_one_each = column.gaps is None and (column.spans.sizes == 1).all()
        return column.items if has_one_each else column
    rows = as_rows(column.array if isinstance(column, Numeric) else column)
    if isinstance(rows, list) and is_ragged(rows):
        return flattened(rows, coded_items)
    first = None if isinstance(rows, Coded) else first_present(rows)
    if not isinstance(first, list | np.ndarray) or len(first) == 1:
        return to_codes(rows)
    if isinstance(rows, list) and _has_names(rows):
        return flattened(rows, coded_items)
    return to_numbers(column, booleans=True)


def to_lists(column: Any) -> Lists[Any] | Coded:
    """Lists, or else cells, whose text may spell lists once the options are known."""
    if isinstance(column, Lists):
        return column
    rows = as_rows(column.array if isinstance(column, Numeric) else column)
    if isinstance(rows, np.ndarray) and rows.ndim == 2:
        return Lists(Spans.regular(*rows.shape), to_codes(rows.ravel()))
    if isinstance(rows, list) and not {list, dict}.isdisjoint(map(type, rows)):
        return flattened(rows, coded_items)
    return to_codes(rows)


def to_texts(column: Any) -> Texts:
    """Ids as text, so that 7 and "7" are one."""
    if isinstance(column, Texts):
        return column
    ids = column if isinstance(column, Coded) else to_codes(column)
    if set(map(type, ids.values)) != {str}:
        ids = ids.map(id_text)
    return Texts.of(ids.values).take(ids.codes)


def is_ragged(column: Any) -> bool:
    """Whether the rows are lists that make no matrix."""
    if not isinstance(column, list) or list not in map(type, column):
        return False
    sizes = {len(row) if type(row) is list else 1 for row in column if row is not None}
    return len(sizes) > 1 or sizes == {0}


def _has_names(rows: list[Any]) -> bool:
    """Whether lists hold text other than the 0 and 1 of a matrix."""
    texts = {item for row in rows if type(row) is list for item in row if type(item) is str}
    marks = (read_number(text, booleans=True) for text in texts)
    return any(mark is None or (mark == mark and mark not in (0, 1)) for mark in marks)


def flattened(rows: list[Any], convert: Callable[[list[Any]], T]) -> Lists[T]:
    """R sends a list of one as its bare value. A null row is missing, and an empty one is not."""
    lists = [row if type(row) is list else () if row is None else (row,) for row in rows]
    spans = Spans.of_sizes(np.fromiter(map(len, lists), np.intp, len(lists)))
    gaps = np.array([row is None for row in rows]) if None in rows else None
    try:
        return Lists(spans, convert(list(chain.from_iterable(lists))), gaps)
    except InvalidInput as fault:
        raise InvalidInput(fault.detail, *spans.locate(int(fault.path[0]))) from None


def coded_items(items: list[Any]) -> Coded:
    try:
        return Coded.of(items)
    except TypeError:
        place = next(place for place, item in enumerate(items) if isinstance(item, list | dict))
        raise InvalidInput(
            "Send a flat list for each row, with an integer or string for each item.", place
        ) from None
