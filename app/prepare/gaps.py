"""Rows that lack a value are refused, or else dropped and counted. A feature may lack any."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from app.core.arrays import Bools, any_in_row
from app.core.columns import Coded
from app.core.errors import InvalidInput
from app.prepare.data_options import Missing
from app.prepare.features import FEATURES
from app.prepare.frame import Frame, path_of
from app.prepare.values import is_blank


def without_gaps(frame: Frame, missing: Missing, optional: Collection[str] = ()) -> Frame:
    """A gap is None among coded values, and NaN among numbers. `optional` fields may have some."""
    fields = (field for field in frame.columns if not field.startswith(FEATURES))
    found = {field: _gaps_in(frame, field) for field in fields}
    gaps = {field: gap for field, gap in found.items() if gap is not None and field not in optional}
    if missing == "drop":
        return _drop(frame, gaps)
    for field, gap in gaps.items():
        frame.refuse(gap, field, 'The value is missing. Fill it in, or set missing to "drop".')
    return frame


def without_blank_rows(frame: Frame) -> Frame:
    """Drop the rows that lack a value whatever the type of their labels turns out to be."""
    marked = {
        field: column.map(lambda value: None if is_blank(value) else value)
        for field, column in frame.columns.items()
        if isinstance(column, Coded) and not field.startswith(FEATURES)
    }
    return without_gaps(frame.with_columns(marked), "drop")


def _gaps_in(frame: Frame, field: str) -> Bools | None:
    column = frame.columns[field]
    if isinstance(column, Coded):
        if None not in column.values:
            return None
        return np.array([value is None for value in column.values])[column.codes]
    if np.isfinite(column.array).all():
        return None
    frame.refuse(np.isinf(column.array), field, "The value is infinite. Send a finite number.")
    return any_in_row(np.isnan(column.array))


def _drop(frame: Frame, gaps: dict[str, Bools]) -> Frame:
    kept = frame
    if gaps:
        complete = ~np.logical_or.reduce(list(gaps.values()))
        if not complete.any():
            first = next(iter(gaps))
            raise InvalidInput("Every row has a missing value, so none is left.", *path_of(first))
        kept = frame.where(complete)
    return replace(kept, n_dropped=(frame.n_dropped or 0) + frame.n_rows - kept.n_rows)
