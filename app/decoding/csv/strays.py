"""What spreadsheets put among the rows and is no data: totals, units and error codes.

Text among numbers is refused by the schema. These would pass as a class, or as one more row.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.core.columns import Coded
from app.core.errors import quote
from app.decoding.table import RawColumn


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\s*(?:{'|'.join(patterns)})\s*", re.IGNORECASE)


_NUMBER_OR_GAP = _any_of(r"[-+]?[\d.,]+(?:e[-+]?\d+)?", "true", "false", "NA", "NaN", "")
_TOTAL = _any_of(r"(?:grand |sub-? ?)?totals?(?: [0-9]+)?:?", "gesamt:?", "summe:?")
# These may also be a class or a key.
_STATISTIC = _any_of("(?:sum|average|avg|mean|median|count|overall|all|min|max|std|stdev):?")
_UNIT = _any_of(r"\(.*\)", r"\[.*\]", "[-=]+", "label", "class", "category", "text", "string")
_ERROR = _any_of(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|ERROR!)", "#{5,}")
_PLACEHOLDER = _any_of(r"\d+([-/])\d+\1\d+", "null", "none", "n/a", "<NA>", r"\\N", "[-?]")
_REMOVE = "Remove the row or, if it is data, move it between others."
_FEWEST_TERMS = 5


@dataclass(frozen=True)
class FileSample:
    """The first rows and the last as text, and the wanted columns by their positions."""

    names: list[str]
    text: memoryview
    n_rows: int
    first_rows: list[list[str]]
    last_rows: list[list[str]]
    classes: dict[int, Coded]
    figures: dict[int, RawColumn]
    listed: set[str] | None  # the classes that the request vouches for, if it has a way to


class Stray(NamedTuple):
    row: int
    position: int
    detail: str


def strays(file: FileSample) -> Iterator[Stray]:
    if file.n_rows > 2:
        yield from _named_totals(file, 0, file.first_rows[0])
        last_rows = file.last_rows[-file.n_rows :]
        for row, cells in enumerate(last_rows, file.n_rows - len(last_rows)):
            yield from _named_totals(file, row, cells)
        yield from _sums(file)
    yield from _second_header(file)
    for position, column in file.classes.items():
        if len(column.values) == len(column):  # all distinct, so none stands out
            continue
        for code, detail in _false_classes(file, column):
            if (label := column.values[code]) not in (file.listed or ()):
                remedy = "send JSON" if file.listed is None else "list it in labels"
                advice = f"Correct or remove it or, if it is a class, {remedy}."
                yield Stray(column.first_row(code), position, f"{quote(label)} {detail} {advice}")


def _named_totals(file: FileSample, row: int, cells: list[str]) -> Iterator[Stray]:
    filled = [cell for cell in cells if cell.strip()]
    may_head = filled and (_are_figures(filled[1:]) or cells.index(filled[0]) not in file.classes)
    heading = filled[0] if may_head and row == file.n_rows - 1 else None
    for position, cell in enumerate(cells):
        is_total = _TOTAL.fullmatch(cell) or (cell == heading and _STATISTIC.fullmatch(cell))
        if is_total and cell not in (file.listed or ()):
            uses = re.findall(rb"%b(?![\w ])" % re.escape(cell.encode()), file.text)
            if len(uses) <= cells.count(cell):
                yield Stray(row, position, f"{quote(cell)} marks a row of totals. {_REMOVE}")


def _are_figures(cells: list[str]) -> bool:
    return all(map(_NUMBER_OR_GAP.fullmatch, cells))


def _sums(file: FileSample) -> Iterator[Stray]:
    """A total need not say that it is one."""
    if len(file.figures) > 1 and all(map(_ends_in_its_sum, file.figures.values())):
        detail = f"The last row is the sum of those above it. {_REMOVE}"
        yield Stray(file.n_rows - 1, next(iter(file.figures)), detail)


def _ends_in_its_sum(column: RawColumn) -> bool:
    if not isinstance(column, np.ndarray):
        return False
    terms = column[:-1]
    last = float(column[-1])
    with np.errstate(all="ignore"):
        adds_up = last != 0 and abs(terms.sum() / last - 1) < 1e-6
    # Small integers of both signs, or few of them, may well add up by chance.
    is_telling = adds_up and (terms.min() >= 0 or not last.is_integer())
    return bool(is_telling and np.count_nonzero(terms) >= _FEWEST_TERMS)


def _second_header(file: FileSample) -> Iterator[Stray]:
    """Files joined end to end."""
    rows = set()
    for position, column in file.classes.items():
        if file.names[position] not in column.values:
            return
        rows.add(column.first_row(column.values.index(file.names[position])))
    if len(file.classes) > 1 and len(rows) == 1:
        yield Stray(rows.pop(), min(file.classes), "The header appears again. Remove this line.")


def _false_classes(file: FileSample, column: Coded) -> Iterator[tuple[int, str]]:
    texts = {k: v for k, v in enumerate(column.values) if not _NUMBER_OR_GAP.fullmatch(v)}
    has_numbers = any(v.strip() for k, v in enumerate(column.values) if k not in texts)
    yield from ((k, "is a spreadsheet's error.") for k, v in texts.items() if _ERROR.fullmatch(v))
    if has_numbers and all(map(_PLACEHOLDER.fullmatch, texts.values())):
        yield from ((code, "stands among labels that are numbers.") for code in texts)
    if len(column) < 3:
        return
    first = int(column.codes[0])
    last = int(column.codes[-1])
    units = [code for code, text in texts.items() if _UNIT.fullmatch(text)]
    suspects = {
        *(texts if has_numbers and len(texts) == 1 else ()),
        *(units if units in ([first], [last]) else ()),
        *([first] if first in texts and _has_units(file.first_rows) else ()),
    }
    for code in suspects:
        if np.count_nonzero(column.codes == code) == 1:
            yield code, "is unlike the other labels, as a unit, a total or a note would be."


def _has_units(rows: list[list[str]]) -> bool:
    """Whether the first row has no number, and has text above a column of them."""
    if any(cell.strip() and _NUMBER_OR_GAP.fullmatch(cell) for cell in rows[0]):
        return False
    return any(
        top.strip() and all(cell.strip() and _NUMBER_OR_GAP.fullmatch(cell) for cell in below)
        for top, *below in zip(*rows, strict=False)
    )
