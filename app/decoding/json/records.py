"""Rows as JSON objects: in an array, or one on each line."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, repeat
from typing import Any

from pydantic_core import from_json

from app.core.budget import Budget
from app.core.errors import InvalidInput, Unreadable
from app.core.resources import PARSED, SCRATCH, VALUES
from app.decoding.buffers import Buffer, count_byte, line_spans
from app.decoding.costs import is_wide, json_cost
from app.decoding.json.document import read_json
from app.decoding.table import Pick, RawColumn, Table, plain_name, spend_on_columns

_SLICE = 1 << 17
_FEWEST_REGULAR = 1 << 15  # bytes, below which lists are as quick and spare importing pyarrow
_LONGEST_REGULAR = 1 << 16  # bytes of the first record
_SAMPLE = 1 << 11  # bytes after it, in which other keys are looked for
_REGULAR_SLICE = 1 << 20
_BYTES_FOR_A_VALUE = 40  # as a Python object, beside its text
_FILLED_LINE = re.compile(rb"\S[^\r\n]*")
_NOT_RECORDS = "Send an object of columns, or an object for each row."


class Records(Table):
    """Parsed a slice at a time. It keeps the `wanted` columns, or all. An absent key is a gap."""

    _OPENING = re.compile(rb"\s*+\[\s*+\{\s*+")
    _BETWEEN = re.compile(rb"\s{0,20}\}\s*+,\s*+\{\s*+")
    _CLOSING = re.compile(rb"\}\s*+\]\s*+")

    def __init__(self, body: Buffer, wanted: set[str], budget: Budget) -> None:
        self.body = body
        self.budget = budget
        self.wanted = set(map(plain_name, wanted))
        self.columns: dict[str, Any] = {}
        if len(body) > _FEWEST_REGULAR:
            with suppress(ValueError):
                self._load_regular()
                return
            budget.release(PARSED)
        self._load()

    def read(self, picks: list[Pick]) -> list[RawColumn]:
        """Only once: the table outlives this to place faults, and its columns need not."""
        columns = self.columns
        self.columns = {}
        return [columns[self.names[pick.position]] for pick in picks]

    def place(self, row: int) -> str:
        return f"Record {row + 1:,}"

    def _is_wanted(self, name: str) -> bool:
        return not self.wanted or plain_name(name) in self.wanted

    def _load_regular(self) -> None:
        """Raises ValueError if the records are not regular."""
        from app.decoding.json.regular_records import RegularRecords

        end = self.body.rfind(b"}")
        opening = self._OPENING.match(self.body)
        second = self.body.find(b"}", 0, _LONGEST_REGULAR)
        between = self._BETWEEN.search(self.body, max(second - 20, 0), second + _SAMPLE)
        if not (opening and between and self._CLOSING.fullmatch(self.body, end)):
            raise ValueError("these are not several records")
        sample = self.body[: between.end() + _SAMPLE]
        records = RegularRecords(sample, between[0], self.budget, as_lines=isinstance(self, Lines))
        spend_on_columns(len(records.names), self.budget)
        pieces = _pieces(self.body, opening.end(), end, between[0])
        self.columns = records.read(pieces, self._is_wanted)
        self.names = records.names

    def _load(self) -> None:
        try:
            self._collect(map(self._parse, self._slices(b"},")))
        except Unreadable:  # a cut fell inside a record, or else the whole is no better
            self._collect([read_json(self.body, self.budget)])

    def _slices(self, separator: bytes) -> Iterator[bytes]:
        start = 0
        while (cut := self.body.find(separator, start + _SLICE)) >= 0:
            yield b"[" * bool(start) + self.body[start : cut + 1] + b"]"
            start = cut + len(separator)
        yield b"[" * bool(start) + self.body[start:]

    def _parse(self, text: bytes) -> Any:
        """The quick parser hides a repeated key, so its result counts only if no key is lost."""
        cost = json_cost(text)
        self.budget.reserve(SCRATCH, cost)
        try:
            records = from_json(text)
            if records and sum(map(dict.__len__, records)) == text.count(b'":'):
                # Of flat records only the values stay, and `_collect` reserves for their number.
                is_flat = text.find(b"[", 1) < 0 and text.count(b"{") == len(records)
                self.budget.reserve(
                    PARSED, len(text) * (4 if is_wide(text) else 1) if is_flat else cost
                )
                return records
        except (ValueError, TypeError):
            pass
        return read_json(text, self.budget)

    def _collect(self, batches: Iterable[Any]) -> None:
        self.columns = {}
        names: dict[str, None] = {}
        n_rows = 0
        for records in batches:
            if not isinstance(records, list) or set(map(type, records)) - {dict}:
                raise InvalidInput(_NOT_RECORDS)
            new = [name for name in dict.fromkeys(chain(*records)) if name not in names]
            names |= dict.fromkeys(new)
            spend_on_columns(len(names), self.budget)
            kept = [name for name in new if self._is_wanted(name)]
            n_columns = len(self.columns) + len(kept)
            self.budget.spend(VALUES, (n_rows + len(records)) * n_columns)
            self.budget.reserve(PARSED, _BYTES_FOR_A_VALUE * len(records) * n_columns)
            self.columns |= {name: [None] * n_rows for name in kept}
            for name, column in self.columns.items():
                column += map(dict.get, records, repeat(name))
            n_rows += len(records)
        if not n_rows:
            raise InvalidInput("The table has no rows. Send at least one.")
        self.names = list(names)


class Lines(Records):
    _OPENING = re.compile(rb"\{ ?")
    _BETWEEN = re.compile(rb" ?\}\r?\n\{ ?")
    _CLOSING = re.compile(rb"\}(\r?\n)?")

    def place(self, row: int) -> str:
        line = next(islice(self.budget.paced(_FILLED_LINE.finditer(self.body)), row, None))
        return f"Line {self._line_number(line.start()):,}"

    def _load(self) -> None:
        self._collect(self._batches())

    def _batches(self) -> Iterator[Any]:
        for start, end in line_spans(self.body, 0, _SLICE):
            self.budget.reserve(SCRATCH, 4 * (end - start))
            text = self.body[start:end].strip()
            records = self._joined(text.replace(b"\n", b","), text.count(b"\n") + 1)
            if records is None:  # some lines are empty, or damaged
                lines = _FILLED_LINE.findall(text)
                records = self._joined(b",".join(lines), len(lines))
            if records is None:
                self._find_damage(start, end)
            yield records

    def _joined(self, items: bytes, n_lines: int) -> Any:
        try:
            records = self._parse(b"[%b]" % items)
        except Unreadable:
            return None
        return records if len(records) == n_lines else None

    def _find_damage(self, start: int, end: int) -> None:
        for line in _FILLED_LINE.finditer(self.body, start, end):
            try:
                from_json(line[0])
            except ValueError as error:
                cause = str(error).replace("line 1 ", "")
                number = self._line_number(line.start())
                raise Unreadable(f"Line {number:,} is not valid JSON: {cause}.") from None
        raise Unreadable("Send one JSON object on each line.")

    def _line_number(self, offset: int) -> int:
        return count_byte(memoryview(self.body)[:offset], b"\n") + 1


def _pieces(body: Buffer, start: int, end: int, between: bytes) -> Iterator[memoryview]:
    """A cut that falls inside a string leaves a value that does not parse."""
    while (cut := body.find(between, start + _REGULAR_SLICE, end)) >= 0:
        yield memoryview(body)[start:cut]
        start = cut + len(between)
    yield memoryview(body)[start:end]
