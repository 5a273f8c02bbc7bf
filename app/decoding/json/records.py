"""Rows as JSON objects: in an array, or one on each line."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat
from typing import Any

from pydantic_core import from_json

from app.core.budget import Budget
from app.core.errors import InvalidInput, Unreadable
from app.core.resources import VALUES
from app.decoding.buffers import Buffer, count_lines
from app.decoding.json.document import read_json
from app.decoding.table import Pick, RawColumn, Table, plain_name, spend_on_columns

_SLICE = 1 << 17
_WORTH_ARROW = 1 << 15
_SAMPLE = 1 << 11  # bytes
_FILLED_LINE = re.compile(rb"\S[^\r\n]*")
_NOT_RECORDS = "Send an object of columns, or an object for each row."


class Records(Table):
    """Parsed a slice at a time. It keeps the `wanted` columns, or all. An absent key is a gap."""

    def __init__(self, body: Buffer, wanted: set[str], budget: Budget) -> None:
        self.body = body
        self.budget = budget
        self.wanted = set(map(plain_name, wanted))
        self._regular = self._read_regular() if len(body) > _WORTH_ARROW else None
        if self._regular:
            self.names = self._regular.names
        else:
            self._load()

    def read(self, picks: list[Pick]) -> list[RawColumn]:
        if self._regular:
            return self._regular.read(picks)
        return [self.columns[self.names[pick.position]] for pick in picks]

    def place(self, row: int) -> str:
        return f"Record {row + 1:,}"

    def _read_regular(self) -> Table | None:
        from app.decoding.json.regular_records import read_regular

        lines = self._as_lines()
        try:
            sample = list(map(from_json, lines[:_SAMPLE].splitlines()[:-1]))
        except ValueError:
            return None
        if set(map(type, sample)) != {dict}:
            return None
        return read_regular(lines, count_lines(lines), sample, self.budget)

    def _as_lines(self) -> Buffer:
        """A line break put inside a string or a record spoils that line, so none goes unseen."""
        text = self.body[:].strip()
        return text[1:-1].replace(b"},", b"}\n") if text.endswith(b"}]") else b""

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
        try:
            records = from_json(text)
            if records and sum(map(dict.__len__, records)) == text.count(b'":'):
                return records
        except (ValueError, TypeError):
            pass
        return read_json(text, self.budget)

    def _collect(self, batches: Iterable[Any]) -> None:
        self.columns: dict[str, list[Any]] = {}
        names: dict[str, None] = {}
        n_rows = 0
        for records in batches:
            if not isinstance(records, list) or set(map(type, records)) - {dict}:
                raise InvalidInput(_NOT_RECORDS)
            new = [name for name in dict.fromkeys(chain(*records)) if name not in names]
            names |= dict.fromkeys(new)
            spend_on_columns(len(names), self.budget)
            kept = [name for name in new if not self.wanted or plain_name(name) in self.wanted]
            self.budget.spend(VALUES, (n_rows + len(records)) * (len(self.columns) + len(kept)))
            self.columns |= {name: [None] * n_rows for name in kept}
            for name, column in self.columns.items():
                column += map(dict.get, records, repeat(name))
            n_rows += len(records)
        if not n_rows:
            raise InvalidInput("The table has no rows. Send at least one.")
        self.names = list(names)


class Lines(Records):
    def place(self, row: int) -> str:
        line = next(islice(_FILLED_LINE.finditer(self.body), row, None))
        return f"Line {self._line_number(line.start()):,}"

    def _as_lines(self) -> Buffer:
        return self.body

    def _load(self) -> None:
        self._collect(self._batches())

    def _batches(self) -> Iterator[Any]:
        start = 0
        while start < len(self.body):
            end = self.body.find(b"\n", start + _SLICE) + 1 or len(self.body)
            text = self.body[start:end].strip()
            records = self._joined(text.replace(b"\n", b","), text.count(b"\n") + 1)
            if records is None:  # some lines are empty, or damaged
                lines = _FILLED_LINE.findall(text)
                records = self._joined(b",".join(lines), len(lines))
            if records is None:
                self._find_damage(start, end)
            yield records
            start = end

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
        return self.body[:offset].count(b"\n") + 1
