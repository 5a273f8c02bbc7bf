"""Notes on features that make a search or a test of drift say less than it seems to."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from app.core.arrays import Array, Floats
from app.core.columns import Coded, Column, FeatureColumns
from app.core.messages import listing
from app.core.results import Note, note
from app.core.search.dates import MOST_DATES, are_dates
from app.core.search.proposals import MOST_PAIRED
from app.prepare.features import are_spoilt_numbers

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
            f"The times in {listing(dates)} are too many to search as ranges. Send whole days.",
        )
    yield from about_spoilt_numbers(features)
    if len(features) > MOST_PAIRED:
        yield note(
            "some_pairs",
            f"Each feature was searched alone, and the {MOST_PAIRED} that showed most in pairs.",
        )


def about_spoilt_numbers(features: FeatureColumns) -> Iterator[Note]:
    if names := [name for name, column in features.items() if are_spoilt_numbers(column)]:
        yield note(
            "numbers_as_text",
            f"The numbers in {listing(names)} were taken as categories, where much less can show. "
            "Remove the words among them, and any marks between thousands.",
        )


def _are_many_dates(column: Column) -> bool:
    return isinstance(column, Coded) and len(column.values) > MOST_DATES and are_dates(column)


def _restates_any(column: Column, outcomes: Sequence[Array]) -> bool:
    rows = slice(None, None, len(column) // _COMPARED_ROWS + 1)
    columns = (each.ravel() for each in outcomes if each.size == len(column))
    return any(_restates(column, rows, each[rows].astype(np.float64)) for each in columns)


def _restates(column: Column, rows: slice, outcome: Floats) -> bool:
    if isinstance(column, Coded):
        return _is_label_of(column.codes[rows], outcome)
    numbers = column.array[rows]
    sizes = np.abs(numbers)  # a residual has a sign, and its loss has none
    return (
        _is_label_of(numbers, outcome)
        or _is_monotone(numbers, outcome)
        or _is_monotone(sizes, outcome)
    )


def _is_label_of(categories: Array, outcome: Floats) -> bool:
    """Whether each category has one outcome, and they are too few for that to be chance.

    A column that is made of a truth and a prediction has at most a category for each pair.
    """
    _, firsts, codes = np.unique(categories, return_index=True, return_inverse=True)
    n_outcomes = len(np.unique(outcome))
    are_few = 1 < len(firsts) <= min(n_outcomes**2, len(outcome) / 2)
    return are_few and bool((outcome == outcome[firsts][codes]).all())


def _is_monotone(numbers: Array, outcome: Floats) -> bool:
    """Whether the outcome follows from the numbers, and only rises with them or only falls."""
    order = np.argsort(numbers)
    ranked = outcome[order]
    is_step = ~np.isclose(ranked[1:], ranked[:-1], rtol=1e-6, atol=0)
    rises = (ranked[1:] > ranked[:-1])[is_step]
    is_apart = (numbers[order][1:] > numbers[order][:-1])[is_step]
    return bool(is_step.any() and is_apart.all() and (rises.all() or not rises.any()))
