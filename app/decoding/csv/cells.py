"""A CSV file's cells. pyarrow reads them; the csv module finds the line when something is wrong."""

import csv
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from app.core.budget import Budget
from app.core.errors import InvalidInput, Unreadable
from app.core.resources import CSV_CHUNKS, VALUES
from app.decoding.arrow.to_numpy import filled_text
from app.decoding.buffers import Buffer
from app.decoding.csv.header import find_header, is_empty_row
from app.decoding.csv.pieces import RowLines, RowText
from app.decoding.query import Mark
from app.prepare.values import NULL_WORDS

_SAMPLE = 8
_TAIL = 1 << 16


class Cells:
    def __init__(self, body: Buffer, wanted: set[str], budget: Budget) -> None:
        self.body = body
        self.budget = budget
        self.header = find_header(body, wanted, budget)
        self.separator = self.header.separator
        self.sample = [cells for _, cells in islice(self._rows(), _SAMPLE)]
        if not self.sample:
            raise InvalidInput(
                "There is a header and no row. If the file has rows, its line breaks were lost: "
                "with curl, use --data-binary in place of -d."
            )
        self.names = self._names()

    def row(self, row: int) -> tuple[int, list[str]]:
        """A row's line and cells. This reads all the rows above it."""
        return next(islice(self._rows(), row, None), (row + 1, [""] * len(self.names)))

    def last_rows(self) -> list[list[str]]:
        tail = self.body[max(self.header.end, len(self.body) - _TAIL) :]
        filled = tail.rstrip(b" \t\r\n" + self.separator.encode())
        lines = b"\n".join(filled.rsplit(b"\n", _SAMPLE)[-_SAMPLE:]).splitlines()[-_SAMPLE:]
        texts = (line.decode(errors="replace") for line in lines)
        rows = csv.reader(texts, delimiter=self.separator)
        return [cells[: len(self.names)] for cells in rows if not is_empty_row(cells)]

    def columns(
        self, numeric: set[int], textual: set[int], mark: Mark | None
    ) -> dict[int, pa.ChunkedArray]:
        """Most files pass at the first attempt. Others lose empty rows, and are read as text."""
        as_text = dict.fromkeys([*numeric, *textual], pa.string())  # numbers are quickest to check
        typed = as_text | dict.fromkeys(numeric if mark else (), pa.float64())
        rows = RowText(self.body, self.header.end, self.separator, len(self.names), self.budget)
        if len(self.body) > self.budget.limits.max_cells:
            self.budget.check(VALUES, rows.n_lines() * len(as_text))
        table = self._parse(rows, typed, mark, rows.block_size)
        if table is None or all(map(_has_blank, table.columns)):
            table = None
            self.budget.release(CSV_CHUNKS)
            rows = rows.without_empty_rows()
            table = self._parse(rows, typed, mark, rows.block_size)
        if table is None:
            table = self._parse(rows, as_text, None, block=len(self.body))
        # Only a quote, rightly or wrongly, makes one row of several lines.
        if table is None or (rows.has_quotes and table.num_rows < rows.n_lines()):
            self._check_rows()
        if table is None:
            raise Unreadable("The body is not valid CSV. Check its quotes and line breaks.")
        self.budget.spend(VALUES, table.num_rows * len(numeric))  # labels reserve their codes
        if set(table.schema.types) == {pa.float64()}:  # a wide file has thousands of chunks
            table = table.combine_chunks()
        return dict(zip(as_text, table.columns, strict=True))

    def _names(self) -> list[str]:
        """The header's names, one for each cell of a row."""
        names = self.header.names
        width = len(self.sample[0])
        if any(len(cells) != width for cells in self.sample):
            return names
        extra_cells = [cell for cells in self.sample for cell in cells[len(names) :]]
        if is_empty_row([*names[width:], *extra_cells]):  # one of the two ends with a separator
            return (names + [""] * width)[:width]
        # R's write.table quotes the row names, and leaves no cell for them in the header.
        is_quoted = self.body[self.header.end : self.header.end + 1] == b'"'
        has_index = is_quoted and [cells[0] for cells in self.sample[:2]] == ["1", "2"]
        return ["", *names] if has_index and width == len(names) + 1 else names

    def _parse(
        self, rows: RowText, types: dict[int, pa.DataType], mark: Mark | None, block: int
    ) -> pa.Table | None:
        read_options = arrow_csv.ReadOptions(
            column_names=list(map(str, range(len(self.names)))),
            use_threads=rows.is_worth_threads,
            block_size=min(block + 1, 1 << 30),
        )
        parse_options = arrow_csv.ParseOptions(
            delimiter=self.separator, newlines_in_values=rows.has_quotes
        )
        convert_options = arrow_csv.ConvertOptions(
            check_utf8=False,
            column_types={str(at): each for at, each in types.items()},
            include_columns=list(map(str, types)),
            decimal_point=mark or ".",
            null_values=["", *NULL_WORDS],
        )

        def parse(piece: pa.Buffer) -> pa.Table | None:
            try:
                return arrow_csv.read_csv(
                    pa.BufferReader(piece), read_options, parse_options, convert_options
                )
            except pa.ArrowInvalid:
                return None

        return rows.parse(parse, len(types))

    def _check_rows(self) -> None:
        for line, cells in self._rows(strict=True):
            if len(cells) != len(self.names):
                advice = (
                    f"Quote any value that holds {self.separator!r}."
                    if len(cells) > len(self.names)
                    else "Complete the row, or remove it if it is a note."
                )
                raise Unreadable(
                    f"Line {line:,} has {len(cells):,} cell{'s' * (len(cells) > 1)}, and the "
                    f"header on line {self.header.last_line} has {len(self.names):,}. {advice}"
                )

    def _rows(self, *, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """The rows that are not empty, each with the number of its first line."""
        lines = RowLines(self.body, self.header.end, self.separator, self.budget)
        reader = csv.reader(lines, delimiter=self.separator, strict=strict)
        line = first = self.header.last_line + 1
        try:
            for cells in reader:
                lines.end_row()
                if not is_empty_row(cells):
                    yield line, cells
                line = first + reader.line_num
        except csv.Error as error:
            raise Unreadable(
                f"Line {line:,} has a quote that is not closed where its cell ends ({error}). "
                'Write a quote inside a cell as "".'
            ) from None


def _has_blank(column: pa.ChunkedArray) -> bool:
    if column.type == pa.float64():
        return bool(column.null_count)
    return any(map(_has_blank_text, filter(len, column.chunks)))


def _has_blank_text(chunk: pa.StringArray) -> bool:
    if (text := filled_text(chunk)) is None:
        return True
    return bool(text.min() <= ord(" ") and pc.any(pc.ascii_is_space(chunk)).as_py())
