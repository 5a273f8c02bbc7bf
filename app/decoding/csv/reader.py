"""CSV and TSV. pyarrow reads the cells; the csv module finds the line when something is wrong."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from app.core.budget import Budget
from app.core.columns import Coded
from app.core.errors import InvalidInput, Unreadable
from app.core.messages import quote
from app.core.resources import PARSED, VALUES
from app.decoding.arrow import id_columns
from app.decoding.arrow.to_numpy import coded, numbers, single_letters
from app.decoding.buffers import Buffer, use_threads
from app.decoding.csv.decimal_marks import (
    evident_mark,
    have_decimal_commas,
    plain_numbers,
    read_numbers,
    with_points,
)
from app.decoding.csv.empty_lists import refuse_rows_of_empty_lists
from app.decoding.csv.header import find_header, is_empty_row, unpadded
from app.decoding.csv.pieces import Lines, RowText
from app.decoding.csv.sheet import Sheet
from app.decoding.csv.strays import false_classes, second_header
from app.decoding.csv.totals import totals
from app.decoding.query import Mark, Query
from app.decoding.table import Pick, RawColumn, Table, plain_name
from app.prepare.values import NULL_WORDS, is_number

_SAMPLE = 8
_TAIL = 1 << 16
_FRACTION = re.compile(r"\s*-?\d*[.,]\d*[1-9]")
_NUMBER = re.compile(r"\s*-?\d+([.,]\d+)?([eE][-+]\d+)?\s*")
# Thousands and decimals, each with a mark of its own, so that it can be nothing else.
_AMOUNT = re.compile(r"-?[1-9]\d{0,2}([,.\s])\d{3}(\1\d{3})*(?!\1)[.,]\d+")
_CODE = re.compile(r"\s*(0\d|\+)")  # such as a postcode, or a dialling code


class Csv(Table):
    def __init__(self, body: Buffer, query: Query, budget: Budget) -> None:
        self.body = body
        self.query = query
        self.budget = budget
        self.header = find_header(body, query.names(), budget)
        self.separator = self.header.separator
        self.sample = [cells for _, cells in islice(self._rows(), _SAMPLE)]
        if not self.sample:
            raise InvalidInput(
                "There is a header and no row. If the file has rows, its line breaks were lost: "
                "with curl, use --data-binary in place of -d."
            )
        self.names = self._names()
        self._listed = _listed_classes(query)
        self._nulled: set[str] = set()  # the words in label columns that were read as gaps

    def read(self, picks: list[Pick]) -> list[RawColumn]:
        numeric = {pick.position for pick in picks if self._is_numeric(pick)}
        items = {pick for pick in picks if pick.kind == "items" and not self.header.is_padded}
        textual = {pick for pick in picks if not self._is_numeric(pick)}
        if self.query.options.get("label_separator") and len(textual) >= len(self.names):
            refuse_rows_of_empty_lists(self.body, self.header.end, self.separator)
        cells = self._cells(numeric, {pick.position for pick in textual})
        only_describes = picks[0].kind == "any"
        figures = self._numbers({at: cells[at] for at in numeric}, may_stay_text=only_describes)
        plain = self._plain_numbers(cells, textual)
        texts = self._texts(cells, textual - items - plain.keys())
        labels = {pick.position: texts[pick] for pick in sorted(texts) if pick.kind == "labels"}
        if not only_describes:
            self._refuse_strays(len(cells[picks[0].position]), figures, labels)
        for pick in textual:
            if pick.kind in ("labels", "ids"):
                texts[pick] = self._without_null_words(texts[pick], pick)
        read = plain | texts
        read |= {pick: id_columns.texts(cells[pick.position], self.budget) for pick in items}
        return [read[pick] if pick in read else figures[pick.position] for pick in picks]

    def place(self, row: int) -> str:
        line, _ = self._row(row)
        return f"Line {line:,}"

    def columns_found(self) -> str:
        has_numbers = any(map(is_number, self.names))
        below = zip(self.names, *self.sample, strict=False)
        if has_numbers or any(name and name in cells for name, *cells in below):
            return f"{super().columns_found()} If those are values, add a header above them."
        return super().columns_found()

    def advice_on(self, row: int, name: str) -> str:
        cell = self._row(row)[1][self.names.index(name)].strip()
        if cell not in self._nulled:
            return ""
        remedy = "send the rows as JSON" if self._listed is None else "list the classes in labels"
        return f"If {quote(cell)} is a class, {remedy}."

    def _locate(self, row: int, position: int) -> str:
        return f"{self.place(row)}, column {quote(self.names[position])}"

    def _row(self, row: int) -> tuple[int, list[str]]:
        """A row's line and cells. This reads all the rows above it."""
        return next(islice(self._rows(), row, None), (row + 1, [""] * len(self.names)))

    def _numbers(
        self, cells: dict[int, pa.ChunkedArray], *, may_stay_text: bool
    ) -> dict[int, RawColumn]:
        texts = {at: column for at, column in cells.items() if column.type != pa.float64()}
        try:
            parsed = read_numbers(
                texts, self.query.decimal, self._usual_mark(), self._locate, self.budget
            )
        except InvalidInput:
            if not may_stay_text:
                raise
            parsed = {at: self._unpadded(text) for at, text in texts.items()}
        return parsed | {at: numbers(cells[at]) for at in cells.keys() - texts.keys()}

    def _plain_numbers(
        self, cells: dict[int, pa.ChunkedArray], picks: set[Pick]
    ) -> dict[Pick, RawColumn]:
        either = (pick for pick in picks if pick.kind in ("feature", "times"))
        found = {pick: plain_numbers(cells[pick.position], self.budget) for pick in either}
        return {pick: column for pick, column in found.items() if column is not None}

    def _texts(self, cells: dict[int, pa.ChunkedArray], picks: set[Pick]) -> dict[Pick, Coded]:
        texts = {pick: self._unpadded(cells[pick.position]) for pick in picks}
        # Label columns share their classes, so they are numbers together or not at all.
        labels = [text for pick in picks if pick.kind == "labels" for text in texts[pick].values]
        labels_are_numbers = have_decimal_commas([*labels, *(self._listed or ())])
        for pick, column in texts.items():
            if pick.kind == "labels":
                are_numbers = labels_are_numbers
            else:
                may_be_numbers = (
                    pick.kind in ("groups", "feature", "features", "any") and self.separator != ","
                )
                are_numbers = may_be_numbers and have_decimal_commas(column.values)
            if are_numbers:
                texts[pick] = with_points(column)
        return texts

    def _without_null_words(self, column: Coded, pick: Pick) -> Coded:
        words = NULL_WORDS.intersection(column.values).difference(self._listed or ())
        if pick.kind == "labels":
            self._nulled |= words
        return column.map(lambda cell: None if cell in words else cell) if words else column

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

    def _is_numeric(self, pick: Pick) -> bool:
        firsts = [row[pick.position] for row in self.sample if pick.position < len(row)]
        if pick.kind == "any":
            return any(map(_FRACTION.match, firsts))
        if pick.kind in ("feature", "features") and any(map(_AMOUNT.fullmatch, firsts)):
            return True
        if pick.kind == "features":
            if self.separator == "," and self.query.decimal != ",":
                firsts = [cell for cell in firsts if "," not in cell]  # such as a list, "1,5"
            return any(map(_NUMBER.fullmatch, firsts)) and not any(map(_CODE.match, firsts))
        return pick.kind == "numbers"

    def _usual_mark(self) -> Mark | None:
        """Semicolons are what spreadsheets write where a point may set thousands apart."""
        return None if self.separator == ";" else "."

    def _likely_mark(self, numeric: set[int]) -> Mark | None:
        """The mark for pyarrow to try, if the first rows give one that it can take."""
        shown = evident_mark(row[at] for row in self.sample for at in numeric if at < len(row))
        mark = self.query.decimal or shown or self._usual_mark()
        return None if mark == self.separator else mark

    def _unpadded(self, text: pa.ChunkedArray) -> Coded:
        labels = coded(text, self.budget)
        if self.header.is_padded:
            labels = Coded(labels.codes, list(map(unpadded, labels.values)))
        return labels

    def _refuse_strays(
        self, n_rows: int, figures: dict[int, RawColumn], labels: dict[int, Coded]
    ) -> None:
        arrays = {at: each for at, each in figures.items() if isinstance(each, np.ndarray)}
        sheet = Sheet(
            self.names,
            n_rows,
            arrays,
            labels,
            self.sample,
            self._last_rows,
            lambda row: self._row(row)[1],
            self.budget,
        )
        strays = chain(
            totals(sheet),
            second_header(sheet),
            false_classes(sheet, self._listed, self._predicted()),
        )
        if stray := next(strays, None):
            raise InvalidInput(f"{self._locate(stray.row, stray.position)}: {stray.detail}")

    def _predicted(self) -> set[str]:
        """The plain names of the columns in which `unknown_predictions` would allow any text."""
        if "unknown_predictions" not in self.query.layout:
            return set()
        names = (self.query.mapping.get(field, [field]) for field in ("y_pred", "baseline_pred"))
        return set(map(plain_name, chain(*names)))

    def _last_rows(self) -> list[list[str]]:
        tail = self.body[max(self.header.end, len(self.body) - _TAIL) :]
        filled = tail.rstrip(b" \t\r\n" + self.separator.encode())
        lines = b"\n".join(filled.rsplit(b"\n", _SAMPLE)[-_SAMPLE:]).splitlines()[-_SAMPLE:]
        texts = (line.decode(errors="replace") for line in lines)
        rows = csv.reader(texts, delimiter=self.separator)
        return [cells[: len(self.names)] for cells in rows if not is_empty_row(cells)]

    def _cells(self, numeric: set[int], textual: set[int]) -> dict[int, pa.ChunkedArray]:
        """Most files pass at the first attempt. Others lose empty rows, and are read as text."""
        mark = self._likely_mark(numeric) if numeric.isdisjoint(textual) else None
        as_text = dict.fromkeys(numeric | textual, pa.string())
        typed = as_text | dict.fromkeys(numeric if mark else (), pa.float64())
        rows = RowText(self.body, self.header.end, self.separator, len(self.names), self.budget)
        if len(self.body) > self.budget.limits.max_cells:
            self.budget.check(VALUES, rows.n_lines() * len(as_text))
        table = self._parse(rows, typed, mark, rows.block_size)
        if table is None or all(map(_has_blank, table.columns)):
            table = None
            self.budget.release(PARSED)
            rows = rows.without_empty_rows()
            table = self._parse(rows, typed, mark, rows.block_size)
        if table is None:
            table = self._parse(rows, as_text, None, block=len(self.body))
        # Only a quote, rightly or wrongly, makes one row of several lines.
        if table is None or (self._has_quotes() and table.num_rows < rows.n_lines()):
            self._check_rows()
        if table is None:
            raise Unreadable("The body is not valid CSV. Check its quotes and line breaks.")
        self.budget.spend(VALUES, table.num_rows * len(numeric))  # labels reserve their codes
        return dict(zip(as_text, table.columns, strict=True))

    def _parse(
        self, rows: RowText, types: dict[int, pa.DataType], mark: Mark | None, block: int
    ) -> pa.Table | None:
        read_options = arrow_csv.ReadOptions(
            column_names=list(map(str, range(len(self.names)))),
            use_threads=use_threads(self.body, self.budget),
            block_size=min(block + 1, 1 << 30),
        )
        parse_options = arrow_csv.ParseOptions(
            delimiter=self.separator, newlines_in_values=self._has_quotes()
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

    def _has_quotes(self) -> bool:
        return self.body.find(b'"', self.header.end) >= 0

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
        lines = Lines(self.body, self.header.end, self.separator, self.budget)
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


def _listed_classes(query: Query) -> set[str] | None:
    """The classes that the request names. None where it has no way to, as for clusters."""
    if query.layout.get("labels") != "list":
        return None
    return {*query.options.get("labels", ()), query.options.get("pos_label") or ""}


def _has_blank(column: pa.ChunkedArray) -> bool:
    if column.type == pa.float64():
        return bool(column.null_count)
    if (letters := single_letters(column)) is not None:
        return bool(letters.min() <= ord(" "))
    return not numbers(pc.binary_length(pc.ascii_trim_whitespace(column))).all()
