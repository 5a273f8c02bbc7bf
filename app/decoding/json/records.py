"""Rows as JSON objects: in an array, or one on each line."""

import re
from collections.abc import Iterable, Iterator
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
_WORTH_ARROW = 1 << 15
_SAMPLE = 1 << 11  # bytes
_BYTES_FOR_A_THREAD = 2 << 20  # of regular records at a time
_BYTES_FOR_A_VALUE = 40  # as a Python object, beside its text
_CLOSING = re.compile(rb"\]\s*+")
_FILLED_LINE = re.compile(rb"\S[^\r\n]*")
_NOT_RECORDS = "Send an object of columns, or an object for each row."


class Records(Table):
    """Parsed a slice at a time. It keeps the `wanted` columns, or all. An absent key is a gap."""

    def __init__(self, body: Buffer, wanted: set[str], budget: Budget) -> None:
        self.body = body
        self.budget = budget
        self.wanted = set(map(plain_name, wanted))
        self.columns: dict[str, list[Any]] = {}
        self._regular = self._read_regular() if len(body) > _WORTH_ARROW else None
        if self._regular:
            self.names = self._regular.names
        else:
            self._load()

    def read(self, picks: list[Pick]) -> list[RawColumn]:
        """Only once: the table outlives this to place faults, and its columns need not."""
        regular = self._regular
        columns = self.columns
        self._regular = None
        self.columns = {}
        if regular:
            return regular.read(picks)
        return [columns[self.names[pick.position]] for pick in picks]

    def place(self, row: int) -> str:
        return f"Record {row + 1:,}"

    def _read_regular(self) -> Table | None:
        from app.decoding.json.regular_records import read_regular

        pieces = self._as_lines(_BYTES_FOR_A_THREAD * self.budget.limits.threads)
        first = next(pieces, b"")
        try:
            sample = list(map(from_json, first[:_SAMPLE].splitlines()[:-1]))
        except ValueError:
            return None
        if set(map(type, sample)) != {dict}:
            return None
        return read_regular(chain([first], pieces), sample, self.budget)

    def _as_lines(self, size: int) -> Iterator[bytes]:
        """A line break put inside a string or a record spoils that line, so none goes unseen."""
        start = self.body.find(b"[") + 1
        end = self.body.rfind(b"}]") + 1
        if not _CLOSING.fullmatch(self.body, end):
            return
        while start < end:
            cut = self.body.find(b"},", start + size, end) + 1 or end
            self.budget.reserve(SCRATCH, 2 * (cut - start))
            yield self.body[start:cut].replace(b"},", b"}\n")
            start = cut + 1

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
            kept = [name for name in new if not self.wanted or plain_name(name) in self.wanted]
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
    def place(self, row: int) -> str:
        line = next(islice(self.budget.paced(_FILLED_LINE.finditer(self.body)), row, None))
        return f"Line {self._line_number(line.start()):,}"

    def _as_lines(self, size: int) -> Iterator[bytes]:
        for start, end in line_spans(self.body, 0, size):
            self.budget.reserve(SCRATCH, end - start)
            yield self.body[start:end]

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
