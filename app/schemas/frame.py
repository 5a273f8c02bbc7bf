"""A request's columns side by side: the rules about rows, which no column can check alone."""

from typing import Literal

import numpy as np

from app.core.arrays import Array, Bools, Ints, any_in_row, factorize
from app.core.errors import InvalidInput
from app.core.limits import Limits
from app.core.results import Note
from app.core.rows import Rows
from app.decoding.columns import Coded, Named

Missing = Literal["refuse", "drop"]

WEIGHT = "sample_weight"


class Frame:
    """A column is known by its field, or as `field/name` inside a field that holds several."""

    def __init__(self, columns: dict[str, Named | Coded], limits: Limits) -> None:
        self.limits = limits
        self.numbers = {k: v.array for k, v in columns.items() if isinstance(v, Named)}
        self.names = {k: v.names for k, v in columns.items() if isinstance(v, Named) and v.names}
        self.coded = {k: v for k, v in columns.items() if isinstance(v, Coded)}
        self.notes: list[Note] = []
        self.origin: Ints | None = None
        self.n_dropped: int | None = None
        self.n_rows = self.n_sent = self._common_length(list(columns))
        cells = sum(each.size for each in self.numbers.values()) + len(self.coded) * self.n_rows
        limits.check_values(cells)
        if WEIGHT in self.numbers:
            self.check_weights()

    def __contains__(self, field: str) -> bool:
        return field in self.numbers or field in self.coded

    def fault(self, field: str, row: int, detail: str) -> InvalidInput:
        sent = row if self.origin is None else int(self.origin[row])
        return InvalidInput(detail, *field.split("/", 1), sent)

    def refuse(self, faulty: Bools, field: str, detail: str) -> None:
        if faulty.any():
            raise self.fault(field, int(any_in_row(faulty).argmax()), detail)

    def settle_missing(self, missing: Missing) -> None:
        """Call once the labels are typed: only then is it known whether "NA" is a class."""
        gaps = {
            field: gap
            for field in (*self.coded, *self.numbers)
            if (gap := self._gaps(field)) is not None
        }
        if missing == "refuse":
            for field, gap in gaps.items():
                detail = 'The value is missing. Fill it in, or set missing to "drop".'
                self.refuse(gap, field, detail)
            return
        before = self.n_rows
        if gaps:
            complete = ~np.logical_or.reduce(list(gaps.values()))
            if not complete.any():
                raise InvalidInput(
                    "Every row has a missing value, so none is left.",
                    *next(iter(gaps)).split("/", 1),
                )
            self._keep(complete)
        self.n_dropped = (self.n_dropped or 0) + before - self.n_rows

    def drop_blank_rows(self) -> None:
        """Those missing under any type of labels, so that they have no say in that type."""
        for field, column in self.coded.items():
            values = [None if each != each or each == "" else each for each in column.values]
            self.coded[field] = Coded(column.codes, values)
        self.settle_missing("drop")

    def rows(self, *, frequencies: bool = False) -> Rows:
        weight = self.numbers.get(WEIGHT)
        if frequencies:
            if weight is None:
                raise InvalidInput(
                    "There are no counts. Send them as sample_weight.", "frequency_weights"
                )
            detail = "A frequency weight is a whole number of rows, below 2^53 in all."
            self.refuse(
                (weight != np.rint(weight)) | (weight.clip(0, 2**53).cumsum() >= 2**53),
                WEIGHT,
                detail,
            )
        return Rows(np.array([0, self.n_rows]), weight, frequencies, self.origin)

    def matrix(self, field: str) -> Array:
        """Rows first, a plain column as a matrix of one."""
        return self.numbers[field].reshape(self.n_rows, -1)

    def matrix_like(self, field: str, model: str) -> Array:
        matrix = self.matrix(field)
        width = self.matrix(model).shape[1]
        if matrix.shape[1] != width:
            detail = (
                f"A row has {matrix.shape[1]} values, and one of {model} has {width}. Match them."
            )
            raise InvalidInput(detail, field)
        return matrix

    def _common_length(self, fields: list[str]) -> int:
        lengths = {k: len(v) for k, v in (self.numbers | self.coded).items()}
        first, *others = fields
        for field in others:
            if lengths[field] != lengths[first]:
                raise InvalidInput(
                    f"This column has {lengths[field]:,} rows and {first} has {lengths[first]:,}. "
                    "Send one value for each row in both.",
                    *field.split("/", 1),
                )
        return lengths[first]

    def check_weights(self) -> None:
        """A row of weight 0 is no row, so nothing else about it is looked at."""
        if self.numbers[WEIGHT].size != self.n_rows:
            raise InvalidInput("Send one weight per row, not a matrix.", WEIGHT)
        weight = self.numbers[WEIGHT] = self.numbers[WEIGHT].ravel()
        if weight.min() > 0:
            return
        self.refuse(weight < 0, WEIGHT, "A weight cannot be negative.")
        if not weight.any():
            raise InvalidInput("Every weight is 0. Give at least one row some weight.", WEIGHT)
        self._keep(weight != 0)

    def _gaps(self, field: str) -> Bools | None:
        if field in self.coded:
            column = self.coded[field]
            if None not in column.values:
                return None
            return np.array([value is None for value in column.values])[column.codes]
        values = self.numbers[field]
        if np.isfinite(values).all():
            return None
        self.refuse(np.isinf(values), field, "The value is infinite. Send a finite number.")
        return any_in_row(np.isnan(values))

    def _keep(self, wanted: Bools) -> None:
        index = np.flatnonzero(wanted)
        self.origin = index if self.origin is None else self.origin[index]
        self.n_rows = len(index)
        self.numbers = {k: v.take(index, axis=0) for k, v in self.numbers.items()}
        for field, column in self.coded.items():
            used, codes = factorize(column.codes[index])
            self.coded[field] = Coded(codes, [column.values[code] for code in used.tolist()])
