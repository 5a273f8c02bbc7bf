"""Where a CSV file's header is and what separates its cells, found from the names asked for."""

import csv
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from app.core.budget import Budget
from app.core.caching import cached
from app.core.errors import Unreadable
from app.core.resources import PARSED
from app.decoding.buffers import Buffer
from app.decoding.table import plain_name, spend_on_columns
from app.prepare.values import is_number

LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")

_SEPARATORS = "\t;|,"  # a comma last: it may also be the decimal mark
_MOST_LINES = 60
_MOST_BYTES = 1 << 22


@dataclass(frozen=True)
class Header:
    cells: list[str]
    separator: str
    end: int  # the offset of the line below
    last_line: int

    @cached
    def names(self) -> list[str]:
        return list(map(unpadded, self.cells))

    @cached
    def is_padded(self) -> bool:
        """Whether the writer puts spaces around cells, which are then no part of a value."""
        return any(cell != cell.strip() for cell in self.cells)


def find_header(body: Buffer, wanted: set[str], budget: Budget) -> Header:
    """The first line that holds the wanted names, or else the first as wide as the rows."""
    if b"\0" in body[:4]:
        detail = "The body is not UTF-8 text. If it is UTF-16, add charset=utf-16-le."
        raise Unreadable(detail).offering("charset")
    plain = set(map(plain_name, wanted))
    best = None
    most = 0
    for header in _candidates(body, budget) if wanted else ():
        matches = len(plain.intersection(map(plain_name, header.names)))
        if matches > 1:
            return header
        if matches > most:
            best = header
            most = matches
        if len(header.cells) > 1 and all(map(is_number, header.cells)):
            break  # the rows have begun, and one such as 0,1 is no header
    return best or _by_shape(body, budget)


def unpadded(cell: str) -> str:
    """A quote after a space is not seen as one by the parser."""
    text = cell.strip()
    return text[1:-1] if cell[:1] == " " and len(text) > 1 and text[0] == text[-1] == '"' else text


def is_empty_row(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def _candidates(body: Buffer, budget: Budget) -> Iterator[Header]:
    lines = islice(LINE.finditer(body, 0, _MOST_BYTES), _MOST_LINES)
    for number, line in enumerate(lines):
        present = [each for each in _SEPARATORS if each.encode() in line[0]]
        for separator in present or ("," if line[0].strip() else ""):
            spend_on_columns(line[0].count(separator.encode()), budget)
            if header := _row_at(body, line.start(), number, separator):
                yield header


def _row_at(body: Buffer, start: int, lines_above: int, separator: str) -> Header | None:
    ends: list[int] = []

    def lines() -> Iterator[str]:
        for line in islice(LINE.finditer(body, start, start + _MOST_BYTES), _MOST_LINES):
            ends.append(line.end())
            yield line[0].decode(errors="replace")

    try:
        cells = next(csv.reader(lines(), delimiter=separator))
    except csv.Error:
        return None
    return Header(cells, separator, ends[-1], lines_above + len(ends))


def _by_shape(body: Buffer, budget: Budget) -> Header:
    rows = []
    for row in _candidates(body, budget):
        if not is_empty_row(row.cells):
            budget.reserve(PARSED, sum(map(sys.getsizeof, row.cells)) + 16 * len(row.cells))
            rows.append(row)
    if not rows:
        raise Unreadable("The body has no header. Send a line of column names, then the rows.")
    shapes = Counter((each.separator, len(each.cells)) for each in rows)
    shape = max(shapes, key=lambda each: (shapes[each], -_SEPARATORS.index(each[0]), each[1]))
    rows = [each for each in rows if (each.separator, len(each.cells)) == shape]
    filled = [sum(map(bool, each.names)) for each in rows]
    # A spreadsheet pads a title with empty cells, and an index column has no name.
    whole = (each for each, n in zip(rows, filled, strict=True) if n >= max(filled) - 1)
    return next((each for each in whole if any(each.names[1:])), rows[0])
