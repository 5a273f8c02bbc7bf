"""Notes on features that make a search for weak segments say less than it seems to."""

import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from app.core.arrays import Array, Floats
from app.core.columns import Coded, Column, FeatureColumns
from app.core.messages import listing
from app.core.results import Note, note
from app.core.search.proposals import MOST_PAIRED

_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_FEW_DATES = 12  # so many are well searched as categories
_COMPARED_ROWS = 5000


def feature_notes(
    features: FeatureColumns, found: Collection[str], outcomes: Sequence[Array]
) -> Iterator[Note]:
    """`found` are the features in segments. `outcomes` are the truth, predictions and losses."""
    if copies := [name for name in found if _restates_any(features[name], outcomes)]:
        yield note(
            "restates_outcome",
            f"The truth, a prediction or the loss can be read from {listing(copies)}. "
            "A column that was made from them hides real segments: leave it out of features.",
        )
    if dates := [name for name, column in features.items() if _are_many_dates(column)]:
        yield note(
            "dates_as_text",
            f"The dates in {listing(dates)} were searched as categories. "
            "To search ranges of them, send numbers such as 20260301.",
        )
    if len(features) > MOST_PAIRED:
        yield note(
            "some_pairs",
            f"Each feature was searched alone, and the {MOST_PAIRED} that showed most in pairs.",
        )


def _are_many_dates(column: Column) -> bool:
    if not isinstance(column, Coded) or len(column.values) <= _FEW_DATES:
        return False
    return all(value is None or _DATE.match(value) for value in column.values)


def _restates_any(column: Column, outcomes: Sequence[Array]) -> bool:
    rows = slice(None, None, len(column) // _COMPARED_ROWS + 1)
    numbers = (column.codes if isinstance(column, Coded) else column.array)[rows]
    return any(
        _orders(form, outcome[rows].ravel().astype(np.float64))
        for outcome in outcomes
        if outcome.size == len(column)
        for form in (numbers, np.abs(numbers))  # a residual has a sign, and its loss has none
    )


def _orders(numbers: Array, outcome: Floats) -> bool:
    """Whether the outcome follows from the numbers, and only rises with them or only falls."""
    order = np.argsort(numbers)
    ranked = outcome[order]
    is_step = ~np.isclose(ranked[1:], ranked[:-1], rtol=1e-6, atol=0)
    rises = (ranked[1:] > ranked[:-1])[is_step]
    is_apart = (numbers[order][1:] > numbers[order][:-1])[is_step]
    return bool(is_step.any() and is_apart.all() and (rises.all() or not rises.any()))
