"""Dates are text, which is searched by its place in the calendar so that ranges can be found."""

import re

import numpy as np

from app.core.columns import Coded, Column, FeatureColumns, Numeric
from app.core.search.conditions import Condition, rows_meeting

_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_FEW_DATES = 12  # up to this many are searched as categories
MOST_DATES = 5000  # since a condition lists those of its range


def are_dates(column: Column) -> bool:
    if not isinstance(column, Coded) or column.values == [None]:
        return False
    return all(value is None or _DATE.match(value) for value in column.values)


def date_ranks(features: FeatureColumns) -> dict[str, Column]:
    """The columns of dates that are worth searching as ranges, as numbers in the same order."""
    return {
        name: _ranks(column)
        for name, column in features.items()
        if isinstance(column, Coded)
        and _FEW_DATES < len(column.values) <= MOST_DATES
        and are_dates(column)
    }


def on_dates(condition: Condition, ranks: FeatureColumns, features: FeatureColumns) -> Condition:
    """A range of ranks as the dates that lie in it. Any other condition stays as it is."""
    name = condition["feature"]
    if name not in ranks or "missing" in condition:
        return condition
    dates = features[name].take(np.flatnonzero(rows_meeting([condition], ranks)))
    assert isinstance(dates, Coded)
    return {"feature": name, "values": sorted(dates.values)}


def _ranks(dates: Coded) -> Numeric:
    places = {date: rank for rank, date in enumerate(sorted(filter(None, dates.values)))}
    ranks = np.array([places.get(date, np.nan) for date in dates.values], float)
    return Numeric(ranks[dates.codes])
