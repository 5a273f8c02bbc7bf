"""CSV and TSV: which cells are numbers, labels or gaps, and which rows are no data."""

import re
from itertools import chain

import numpy as np
import pyarrow as pa

from app.core.budget import Budget
from app.core.columns import Coded
from app.core.errors import InvalidInput
from app.core.messages import quote
from app.decoding.arrow import id_columns
from app.decoding.arrow.to_numpy import coded, numbers
from app.decoding.buffers import Buffer
from app.decoding.csv.cells import Cells
from app.decoding.csv.decimal_marks import (
    evident_mark,
    have_decimal_commas,
    plain_numbers,
    read_numbers,
    with_points,
)
from app.decoding.csv.empty_lists import refuse_rows_of_empty_lists
from app.decoding.csv.header import unpadded
from app.decoding.csv.sheet import Sheet
from app.decoding.csv.strays import false_classes, second_header
from app.decoding.csv.totals import totals
from app.decoding.query import Mark, Query
from app.decoding.table import Pick, RawColumn, Table, plain_name
from app.prepare.values import NULL_WORDS, is_number

_FRACTION = re.compile(r"\s*-?\d*[.,]\d*[1-9]")
_NUMBER = re.compile(r"\s*-?\d+([.,]\d+)?([eE][-+]\d+)?\s*")
# Thousands and decimals, each with a mark of its own, so that it can be nothing else.
_AMOUNT = re.compile(r"-?[1-9]\d{0,2}([,.\s])\d{3}(\1\d{3})*(?!\1)[.,]\d+")
_CODE = re.compile(r"\s*(0\d|\+)")  # such as a postcode, or a dialling code


class Csv(Table):
    def __init__(self, body: Buffer, query: Query, budget: Budget) -> None:
        self.file = Cells(body, query.names(), budget)
        self.names = self.file.names
        self.query = query
        self.budget = budget
        self._listed = _listed_classes(query)
        self._nulled: set[str] = set()  # the words in label columns that were read as gaps

    def read(self, picks: list[Pick]) -> list[RawColumn]:
        textual = {pick for pick in picks if not self._is_numeric(pick)}
        numeric = {pick.position for pick in picks if pick not in textual}
        items = {pick for pick in picks if pick.kind == "items" and not self.file.header.is_padded}
        if self.query.options.get("label_separator") and len(textual) >= len(self.names):
            refuse_rows_of_empty_lists(self.file.body, self.file.header.end, self.file.separator)
        as_text = {pick.position for pick in textual}
        mark = self._likely_mark(numeric) if numeric.isdisjoint(as_text) else None
        cells = self.file.columns(numeric, as_text, mark)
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
        line, _ = self.file.row(row)
        return f"Line {line:,}"

    def columns_found(self) -> str:
        has_numbers = any(map(is_number, self.names))
        below = zip(self.names, *self.file.sample, strict=False)
        if has_numbers or any(name and name in cells for name, *cells in below):
            return f"{super().columns_found()} If those are values, add a header above them."
        if _begins_with_names(self.file.sample):
            remedy = f"If the names are on {self.place(0).lower()}, remove what is above it."
            return f"{super().columns_found()} {remedy}"
        return super().columns_found()

    def advice_on(self, row: int, name: str) -> str:
        cell = self.file.row(row)[1][self.names.index(name)].strip()
        if cell not in self._nulled:
            return ""
        remedy = "send the rows as JSON" if self._listed is None else "list the classes in labels"
        return f"If {quote(cell)} is a class, {remedy}."

    def options_for(self, row: int, name: str) -> list[str]:
        return ["labels"] if self._listed is not None and self.advice_on(row, name) else []

    def _locate(self, row: int, position: int) -> str:
        return f"{self.place(row)}, column {quote(self.names[position])}"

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
                    pick.kind in ("groups", "feature", "features", "any")
                    and self.file.separator != ","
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

    def _is_numeric(self, pick: Pick) -> bool:
        if pick.kind not in ("any", "feature", "features"):
            return pick.kind == "numbers"
        firsts = [row[pick.position] for row in self.file.sample if pick.position < len(row)]
        if pick.kind == "any":
            return any(map(_FRACTION.match, firsts))
        if any(map(_AMOUNT.fullmatch, firsts)):
            return True
        if self.file.separator == "," and self.query.decimal != ",":
            firsts = [cell for cell in firsts if "," not in cell]  # such as a list, "1,5"
        are_numbers = any(map(_NUMBER.fullmatch, firsts)) and not any(map(_CODE.match, firsts))
        return pick.kind == "features" and are_numbers

    def _usual_mark(self) -> Mark | None:
        """Semicolons are what spreadsheets write where a point may set thousands apart."""
        return None if self.file.separator == ";" else "."

    def _likely_mark(self, numeric: set[int]) -> Mark | None:
        """The mark for pyarrow to try, if the first rows give one that it can take."""
        shown = evident_mark(row[at] for row in self.file.sample for at in numeric if at < len(row))
        mark = self.query.decimal or shown or self._usual_mark()
        return None if mark == self.file.separator else mark

    def _unpadded(self, text: pa.ChunkedArray) -> Coded:
        labels = coded(text, self.budget)
        if self.file.header.is_padded:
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
            self.file.sample,
            self.file.last_rows,
            lambda row: self.file.row(row)[1],
            self.budget,
        )
        strays = chain(
            totals(sheet),
            second_header(sheet),
            false_classes(sheet, self._listed, self._predicted()),
        )
        if stray := next(strays, None):
            detail = f"{self._locate(stray.row, stray.position)}: {stray.detail}"
            raise InvalidInput(detail).offering(*stray.options)

    def _predicted(self) -> set[str]:
        """The plain names of the columns in which `unknown_predictions` would allow any text."""
        if "unknown_predictions" not in self.query.layout:
            return set()
        names = (self.query.mapping.get(field, [field]) for field in ("y_pred", "baseline_pred"))
        return set(map(plain_name, chain(*names)))


def _listed_classes(query: Query) -> set[str] | None:
    """The classes that the request names. None where it has no way to, as for clusters."""
    if query.layout.get("labels") != "list":
        return None
    return {*query.options.get("labels", ()), query.options.get("pos_label") or ""}


def _begins_with_names(rows: list[list[str]]) -> bool:
    """Whether words stand above numbers, as where a line of headings was taken for the header."""
    first, *below = rows
    has_numbers_below = any(is_number(cell) for cells in below for cell in cells)
    return has_numbers_below and all(cell.strip() and not is_number(cell) for cell in first)
