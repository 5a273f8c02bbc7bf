"""The shapes of answers. pydantic serialises and documents them as they stand."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NotRequired

import numpy as np
from typing_extensions import TypedDict

from app.core.arrays import Array
from app.core.classes import Averaging, Label

OUT_OF_RANGE = "A value is beyond the range of a 64-bit float."
_FEW = 30  # values, too few to repay numpy's calls

Count = int | float | None  # a sum of weights: null only if it overflows
Method = Literal[
    "wilson", "delong", "mcnemar", "jackknife", "sections", "order_statistics", "unanimous"
]
Verdict = Literal["better", "worse", "inconclusive"]


class Note(TypedDict):
    """Why a value is null, or which convention gave it. Among several metrics, it names one."""

    code: str
    message: str
    metric: NotRequired[str]


class Noted(TypedDict):
    notes: list[Note]


class Tallies(TypedDict, total=False):
    """How many rows an option treated in a way of their own."""

    n_unknown: int
    baseline_n_unknown: int
    n_noise: int


class Choices(TypedDict, total=False):
    average: Averaging | None
    pos_label: Label | None


class WithBounds(TypedDict, total=False):
    lower: float | None
    upper: float | None
    method: Method | None


class Figure(Choices, WithBounds):
    """A metric's value. `values` are its parts per output, or per class as `labels` names them."""

    value: float | None
    values: NotRequired[list[float | None]]
    labels: NotRequired[list[Label]]


class Difference(Choices):
    """Two models on the same rows. The bounds and the p-value are those of the difference."""

    value: float | None
    baseline: float | None
    difference: float | None
    lower: float | None
    upper: float | None
    p_value: float | None
    method: Method | None
    verdict: Verdict


class Spread(TypedDict):
    """A metric across the groups where it is defined: unweighted, `std` dividing by n - 1.

    `gap` is `max` minus `min`, and `ratio` is `min` over `max`.
    """

    mean: float | None
    std: float | None
    min: float | None
    max: float | None
    gap: float | None
    ratio: float | None
    n_groups: int
    gap_lower: NotRequired[float | None]
    gap_upper: NotRequired[float | None]
    ratio_lower: NotRequired[float | None]
    ratio_upper: NotRequired[float | None]


class CountMatrix(Sequence[list[int]]):
    """Rows of whole numbers. They stay an array, since a million cells are slow as lists."""

    def __init__(self, cells: Array) -> None:
        self.cells = np.ascontiguousarray(cells)

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: Any) -> Any:
        return self.cells[rows].tolist()

    def __iter__(self) -> Iterator[list[int]]:
        return (row.tolist() for row in self.cells)


def note(code: str, message: str) -> Note:
    return {"code": code, "message": message}


def overflow_notes(figures: Iterable[float | None]) -> list[Note]:
    """For sums and differences, which are null only when they overflow."""
    return [note("overflow", OUT_OF_RANGE)] if None in figures else []


def number(value: Any) -> float | None:
    """A float for JSON, where what is not finite is null."""
    plain = float(value)
    return plain if math.isfinite(plain) else None


def numbers(values: Array) -> list[Any]:
    """`number` for a whole array, as nested lists."""
    if values.ndim == 1 and len(values) < _FEW:
        return list(map(number, values.tolist()))
    if values.dtype == np.float64 and np.count_nonzero(np.isfinite(values)) == values.size:
        return values.tolist()  # type: ignore[no-any-return]
    with np.errstate(all="ignore"):
        plain = values.astype(np.float64, copy=False)
    listed: list[Any] = np.where(np.isfinite(plain), plain, None).tolist()  # type: ignore[call-overload]
    return listed


def counts(values: Array) -> list[Any]:
    """`numbers` for sums of weights, which read better as integers when they are whole."""
    if values.ndim == 1 and len(values) < _FEW:
        few = numbers(values)
        return list(map(int, few)) if all(map(_is_whole, few)) else few
    whole = _as_integers(values)
    listed: list[Any] = numbers(values) if whole is None else whole.tolist()
    return listed


def count_matrix(values: Array) -> Sequence[Sequence[Count]]:
    whole = _as_integers(values)
    return numbers(values) if whole is None else CountMatrix(whole)


def _is_whole(value: float | None) -> bool:
    return value is not None and value < 2**53 and value.is_integer()


def _as_integers(values: Array) -> Array | None:
    if values.max() < 2**53 and ((whole := values.astype(np.int64)) == values).all():
        return whole
    return None


def records(**columns: list[Any]) -> list[Any]:
    """Columns as a list of flat objects. Filling them column by column is three times as fast."""
    blank = dict.fromkeys(columns)
    rows = [blank.copy() for _ in next(iter(columns.values()))]
    for name, column in columns.items():
        for row, value in zip(rows, column, strict=True):
            row[name] = value
    return rows
