"""Lists that are written as text in a cell: `['a', 'b']`, `[a, b]` or, given the mark, `a|b`."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from app.core.arrays import count_codes
from app.core.columns import Lists
from app.core.errors import InvalidInput
from app.core.messages import quote
from app.core.resources import COPIED_VALUES, LISTED_TEXT, SCRATCH, VALUES
from app.prepare.frame import Frame
from app.prepare.list_columns import coded_items, flattened
from app.prepare.values import NULL_WORDS, is_blank, is_number

_QUOTED = r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)\""""
_ITEM = re.compile(_QUOTED, re.DOTALL)
_NUMPY_SCALAR = re.compile(rf"np\.\w++\(({_QUOTED}|[^()]*+)\)", re.DOTALL)
_OF_QUOTED_ITEMS = re.compile(rf"[\s,]*+(?:(?:{_QUOTED})[\s,]*+)*+", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|[\\'\"nrt])")
_BRACKETS = ("[]", "{}", "()")


def is_bracketed(cell: Any) -> bool:
    return isinstance(cell, str) and cell.strip()[:1] + cell.strip()[-1:] in _BRACKETS


def is_list_of_names(cell: Any) -> bool:
    """Whether a cell can hardly be anything else: it is in brackets, and its items in quotes."""
    return is_bracketed(cell) and _OF_QUOTED_ITEMS.fullmatch(_inside(cell)) is not None


def lists_in(frame: Frame, field: str, separator: str | None) -> Lists[Any]:
    """A column as lists. A cell that spells none is a list of one."""
    column = frame.columns[field]
    if isinstance(column, Lists):
        return column
    cells = frame.coded(field)
    frame.budget.spend(LISTED_TEXT, sum(len(str(cell)) + 10 for cell in cells.values))
    split = frame.converted(field, lambda cell: _items(cell, separator))
    try:
        distinct = flattened(split.values, coded_items)
    except InvalidInput as fault:
        raise frame.fault(field, cells.first_row(int(fault.path[0])), fault.detail) from None
    n_items = int(distinct.spans.sizes @ count_codes(cells.codes, len(cells.values)))
    frame.budget.check(VALUES, 4 * n_items)
    frame.budget.spend(COPIED_VALUES, 2 * len(cells) + n_items)
    frame.budget.reserve(SCRATCH, 16 * (len(cells) + n_items))
    return distinct.take(cells.codes)


def with_items(
    frame: Frame, field: str, lists: Lists[Any], convert: Callable[[Any], Any]
) -> Lists[Any]:
    """The same lists, with all their items converted. A refusal gets the field and the row."""
    try:
        return Lists(lists.spans, convert(lists.items), lists.gaps)
    except InvalidInput as fault:
        row, _ = lists.spans.locate(int(fault.path[0]))
        raise frame.fault(field, row, fault.detail) from None


def _items(cell: Any, separator: str | None) -> list[Any] | None:
    if not isinstance(cell, str):
        return None if is_blank(cell) else [cell]
    text = cell.strip()
    if text in NULL_WORDS or not (text or separator):
        return None
    if is_list_of_names(text) or (is_bracketed(text) and (text[0] == "[" or not separator)):
        return _bracketed_items(text, separator if separator and separator in text else ",")
    return _parts(text, separator) if separator else [cell]


def _bracketed_items(text: str, separator: str) -> list[Any]:
    """As JSON, Python, numpy, Spark and PostgreSQL write a list."""
    inside = _inside(text)
    with suppress(ValueError, RecursionError):
        items: list[Any] = json.loads(f"[{inside}]")
        return items
    if _OF_QUOTED_ITEMS.fullmatch(inside):
        return [_ESCAPE.sub(_unescaped, one or other) for one, other in _ITEM.findall(inside)]
    if "..." in inside.split():
        raise InvalidInput(f"{quote(text)} was cut short when it was written. Write whole lists.")
    if all(map(is_number, inside.split())):
        return inside.split()
    return [part.strip("'\"") for part in _parts(inside, separator)]


def _inside(cell: str) -> str:
    inside = cell.strip()[1:-1]
    return _NUMPY_SCALAR.sub(r"\1", inside) if "np." in inside else inside


def _parts(text: str, separator: str) -> list[Any]:
    return [part for part in map(str.strip, text.split(separator)) if part]


def _unescaped(escape: re.Match[str]) -> str:
    return escape[0].encode().decode("unicode_escape")
