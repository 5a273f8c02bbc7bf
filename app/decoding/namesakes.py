"""A table's columns that have a field's name by chance, such as a `scale` of "large" and "small".

The query may still name any column for its field, and then it is always read.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from app.core.budget import Budget
from app.core.columns import Lists, Numeric
from app.core.errors import InvalidInput
from app.decoding.costs import reserve_conversion
from app.decoding.layout import Layout
from app.prepare.conversion import to_numbers

ListOptions = Mapping[str, list[str]]

_MASE = "mean_absolute_scaled_error"
_OF_ID_LISTS = {"retrieved", "relevant", "relevance", "baseline_retrieved"}
_OF_LONG_TABLES = {"query", "item"}


def needless_fields(layout: Layout, found: Collection[str], options: ListOptions) -> set[str]:
    """Those that the request has no use for, given the fields that have a column."""
    if _is_ranking(layout):
        if "y_true" in found and "y_score" in found:
            return _OF_ID_LISTS if "query" in found else _OF_ID_LISTS | _OF_LONG_TABLES
        return _OF_LONG_TABLES if "retrieved" in found else {"relevance"}
    needless = set()
    if _has_unasked_scale(layout, options) and options.get("metrics"):
        needless.add("scale")
    if _has_forecasts(layout) and "y_pred" in found and not options.get("quantiles"):
        needless |= {"y_quantiles", "baseline_quantiles"}.difference(found)
    return needless


def doubtful_fields(layout: Layout, options: ListOptions) -> set[str]:
    """Those of which only the values tell whether the column is meant."""
    if _is_ranking(layout):
        return _OF_LONG_TABLES
    return {"scale"} if _has_unasked_scale(layout, options) else set()


def drop_namesakes(fields: dict[str, Any], doubtful: Collection[str], budget: Budget) -> None:
    for field in doubtful:
        if field == "scale":
            is_meant = _is_a_scale(fields[field], budget)
        else:
            is_meant = not _has_rows_of_items(fields.get("y_true"))
        if not is_meant:
            del fields[field]


def _is_ranking(layout: Layout) -> bool:
    return layout.get("retrieved") == "item_lists"


def _has_forecasts(layout: Layout) -> bool:
    return layout.get("scale") == "numbers" and "metrics" in layout


def _has_unasked_scale(layout: Layout, options: ListOptions) -> bool:
    asked = *options.get("metrics", ()), *options.get("require", ())
    return _has_forecasts(layout) and not any(_MASE in each for each in asked)


def _is_a_scale(column: Any, budget: Budget) -> bool:
    reserve_conversion(column, "numbers", budget)
    try:
        scale = to_numbers(column).array
    except InvalidInput:
        return False
    return bool((np.isfinite(scale) & (scale >= 0)).all())


def _has_rows_of_items(column: Any) -> bool:
    column = column.array if isinstance(column, Numeric) else column
    if isinstance(column, np.ndarray) and column.dtype != object:
        return column.ndim > 1
    if isinstance(column, list | np.ndarray):
        return not {list, np.ndarray}.isdisjoint(map(type, column))
    return isinstance(column, Lists)
