"""A CSV file's rows a piece at a time, which bounds the parser's memory and lets it be stopped."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from app.core.budget import Budget
from app.core.caching import cached
from app.core.resources import CSV_CHUNKS, PARSED, SCRATCH, VALUES
from app.decoding.buffers import Buffer, count_byte, count_lines, line_spans
from app.decoding.csv.header import LINE

_WORTH_THREADS = 1 << 15  # bytes; without its pool, pyarrow starts a thread for each read
_BYTES_FOR_A_THREAD = 4 << 20
_BYTES_FOR_A_COLUMN = 7500  # that pyarrow reads
_BYTES_FOR_A_CHUNK = 500  # a column's part of one block, however short
_WORTH_A_CHUNK = 1 << 13  # bytes of a column's text
_SEARCHED_AT_ONCE = 1 << 20
_LONG_ROW = 1 << 16  # bytes


@dataclass(frozen=True)
class RowText:
    """The rows are `text[start:]`."""

    text: Buffer
    start: int
    separator: str
    width: int
    budget: Budget

    @cached
    def has_quotes(self) -> bool:
        return self.text.find(b'"', self.start) >= 0

    @property
    def is_worth_threads(self) -> bool:
        return self.budget.limits.threads > 1 and len(self.text) > _WORTH_THREADS

    @property
    def block_size(self) -> int:
        """A block for each thread, if it fits the cache and has rows to repay its columns."""
        share = min(len(self.text) // self.budget.limits.threads, 1 << 20)
        repaying = min(_WORTH_A_CHUNK * self.width, _BYTES_FOR_A_THREAD // 2)
        return max(share, repaying, _BYTES_FOR_A_CHUNK * self.width, 1 << 16)

    def parse(self, parser: Callable[[pa.Buffer], pa.Table | None], n_read: int) -> pa.Table | None:
        """`parser` reads `n_read` of the columns, and gives None for rows that it cannot take."""
        size = max(_BYTES_FOR_A_THREAD * self.budget.limits.threads, self.block_size)
        tables = []
        n_rows = 0
        for start, end in line_spans(self.text, self.start, size):
            table, n_lines = self._parse_span(parser, start, end, n_read)
            may_cut_a_cell = end < len(self.text) and not self._is_whole(start, end, table, n_lines)
            if may_cut_a_cell:
                table, _ = self._parse_span(parser, start, len(self.text), n_read)
            if table is None:
                return None
            n_rows += table.num_rows
            self.budget.check(VALUES, n_rows * n_read)
            self.budget.reserve(CSV_CHUNKS, _footprint(table))
            tables.append(table)
            if may_cut_a_cell:
                break
        return pa.concat_tables(tables) if tables else None

    def without_empty_rows(self) -> "RowText":
        cell = rb'(?:"[ \t]*+")?[ \t]*+'
        separator = re.escape(self.separator.encode())
        empty = re.compile(rb"[\r\n]%b(?:%b%b)*+(?![^\r\n])" % (cell, separator, cell))
        self.budget.reserve(PARSED, len(self.text))
        self.budget.reserve(SCRATCH, len(self.text))
        spans = self.budget.paced(line_spans(self.text, self.start, _SEARCHED_AT_ONCE))
        # Each line takes the break before it, and the last piece keeps its end.
        view = memoryview(self.text)
        pieces = (view[start - 1 : end - (end < len(view))] for start, end in spans)
        text = b"".join(empty.sub(b"", piece) for piece in pieces)
        return RowText(text, 0, self.separator, self.width, self.budget)

    def n_lines(self) -> int:
        return count_lines(self.text, self.start)

    def _parse_span(
        self, parser: Callable[[pa.Buffer], pa.Table | None], start: int, end: int, n_read: int
    ) -> tuple[pa.Table | None, int]:
        n_lines = count_lines(self.text, start, end)
        # The parser holds a copy of the text and an offset for each cell, then the values read.
        n_cells = min(n_lines * self.width, end - start)
        for_values = n_read * (8 * n_lines + _BYTES_FOR_A_COLUMN)
        self.budget.reserve(SCRATCH, 2 * (end - start) + 8 * n_cells + for_values)
        return parser(pa.py_buffer(self.text)[start:end]), n_lines

    def _is_whole(self, start: int, end: int, table: pa.Table | None, n_lines: int) -> bool:
        """Whether a piece surely ends with a row. Only in quotes is a line break part of a cell."""
        if not self.has_quotes or self.text.find(b'"', start, end) < 0:
            return True
        if table is None or table.num_rows != n_lines:
            return False
        last_line = self.text[max(self.text.rfind(b"\n", start, end - 1), start - 1) + 1 : end]
        try:
            next(csv.reader([last_line.decode()], delimiter=self.separator, strict=True))
        except csv.Error:
            return False
        return True


class RowLines:
    """Lines for the csv module, which holds a whole row at once, however many lines it has."""

    def __init__(self, text: Buffer, start: int, separator: str, budget: Budget) -> None:
        self._lines = LINE.finditer(text, start)
        self._view = memoryview(text)
        self._separator = separator.encode()
        self._budget = budget
        self._end = start
        self.end_row()

    def __iter__(self) -> Iterator[str]:
        for line in self._lines:
            self._end = line.end()
            if self._end - self._counted > _LONG_ROW:
                self._reserve()
            yield line[0].decode()

    def end_row(self) -> None:
        self._budget.checkpoint()
        self._row_start = self._end
        self._counted = self._end

    def _reserve(self) -> None:
        added = self._view[self._counted : self._end]
        self._budget.reserve(PARSED, 64 * count_byte(added, self._separator) + len(added))
        self._budget.reserve(SCRATCH, 10 * (self._end - self._row_start))
        self._counted = self._end


def _footprint(table: pa.Table) -> int:
    """Text is read into room for a whole block and then shrunk, which leaves holes in the heap."""
    size: int = table.get_total_buffer_size()
    of_numbers = 8 * table.num_rows * table.schema.types.count(pa.float64())
    n_chunks: int = table.num_columns * table.column(0).num_chunks
    return size + (size - int(of_numbers)) // 2 + _BYTES_FOR_A_CHUNK * n_chunks
