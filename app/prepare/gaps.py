"""Rows that lack a value are refused, or else dropped and counted. A feature may lack any."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from app.core.arrays import Array, Bools, any_in_row
from app.core.codes import looked_up
from app.core.columns import Coded, Lists, Numeric
from app.core.errors import InvalidInput
from app.prepare.data_options import IF_NO_CLASS, Missing
from app.prepare.features import FEATURES
from app.prepare.frame import Frame, path_of
from app.prepare.values import is_blank

_MISSING = 'The value is missing. Fill it in, or set missing to "drop".'
_NO_ANSWER = (
    f"The prediction is missing. {IF_NO_CLASS} "
    'Setting missing to "drop" leaves its row out, which flatters the model.'
)
_INFINITE = "The value is infinite. Send a finite number."


def without_gaps(frame: Frame, missing: Missing, optional: Collection[str] = ()) -> Frame:
    """A gap is None among coded values, and NaN among numbers. `optional` fields may have some."""
    fields = (field for field in frame.columns if not field.startswith(FEATURES))
    found = {field: _gaps_in(frame, field) for field in fields}
    gaps = {field: gap for field, gap in found.items() if gap is not None and field not in optional}
    if missing == "drop":
        return _drop(frame, gaps)
    for field, gap in gaps.items():
        if is_predicted_label(frame, field):
            frame.refuse(gap, field, _NO_ANSWER, "unknown_predictions")
        frame.refuse(gap, field, _MISSING, "missing")
    return frame


def without_blank_rows(frame: Frame) -> Frame:
    """Drop the rows that lack a value whatever the type of their labels turns out to be."""
    marked = {
        field: column.map(lambda value: None if is_blank(value) else value)
        for field, column in frame.columns.items()
        if isinstance(column, Coded) and not field.startswith(FEATURES)
    }
    return without_gaps(frame.with_columns(marked), "drop")


def is_predicted_label(frame: Frame, field: str) -> bool:
    return field in ("y_pred", "baseline_pred") and frame.is_coded(field)


def refuse_infinities(frame: Frame, field: str, values: Array) -> None:
    frame.refuse(np.isinf(values), field, _INFINITE)


def _gaps_in(frame: Frame, field: str) -> Bools | None:
    column = frame.columns[field]
    if isinstance(column, Coded):
        if None not in column.values:
            return None
        if column.values.count(None) == 1:
            is_gap: Bools = column.codes == column.values.index(None)
            return is_gap
        return looked_up(np.array([value is None for value in column.values]), column.codes)
    if isinstance(column, Lists):
        return _gaps_in_lists(frame, field, column)
    if not isinstance(column, Numeric) or np.isfinite(column.array).all():
        return None
    refuse_infinities(frame, field, column.array)
    return any_in_row(np.isnan(column.array))


def _gaps_in_lists(frame: Frame, field: str, lists: Lists[Any]) -> Bools | None:
    if not isinstance(lists.items, Numeric) or np.isfinite(lists.items.array).all():
        return lists.gaps
    frame.refuse(lists.spans.add(np.isinf(lists.items.array)) > 0, field, _INFINITE)
    has_gap = lists.spans.add(np.isnan(lists.items.array)) > 0
    return has_gap if lists.gaps is None else has_gap | lists.gaps


def _drop(frame: Frame, gaps: dict[str, Bools]) -> Frame:
    kept = frame
    if gaps:
        complete = ~np.logical_or.reduce(list(gaps.values()))
        if not complete.any():
            first = next(iter(gaps))
            raise InvalidInput("Every row has a missing value, so none is left.", *path_of(first))
        kept = frame.where(complete)
    return replace(kept, n_dropped=(frame.n_dropped or 0) + frame.n_rows - kept.n_rows)
