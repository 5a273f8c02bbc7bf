"""What picks the rows of a segment, as data and in words."""

from collections.abc import Collection, Sequence
from functools import reduce
from typing import NotRequired

import numpy as np
from typing_extensions import TypedDict

from app.core.arrays import Bools
from app.core.columns import Coded, Column, FeatureColumns
from app.core.cuts import number_text


class Condition(TypedDict):
    """A range of numbers, some values of text, or `missing`. A gap is in no range."""

    feature: str
    at_least: NotRequired[float]
    below: NotRequired[float]
    values: NotRequired[list[str]]
    missing: NotRequired[bool]


def rows_meeting(conditions: Sequence[Condition], features: FeatureColumns) -> Bools:
    return reduce(np.logical_and, (_meets(each, features[each["feature"]]) for each in conditions))


def in_words(
    conditions: Sequence[Condition], features: FeatureColumns, dates: Collection[str] = ()
) -> str:
    """`dates` are the features whose values make a range."""
    return " and ".join(
        _words(each, features[each["feature"]], is_range=each["feature"] in dates)
        for each in conditions
    )


def _meets(condition: Condition, column: Column) -> Bools:
    if isinstance(column, Coded):
        wanted = set(condition.get("values", [None]))
        return np.array([value in wanted for value in column.values])[column.codes]
    if "missing" in condition:
        is_as_asked: Bools = np.isnan(column.array) == condition["missing"]
        return is_as_asked
    meets = column.array >= condition.get("at_least", -np.inf)
    return meets & (column.array < condition["below"]) if "below" in condition else meets


def _words(condition: Condition, column: Column, *, is_range: bool) -> str:
    name = condition["feature"]
    if "missing" in condition:
        return f"{name} is {'missing' if condition['missing'] else 'not missing'}"
    if isinstance(column, Coded):
        values = condition["values"]
        if is_range and len(values) > 1:
            return f"{values[0]} <= {name} <= {values[-1]}"
        return f"{name} = {values[0]}" if len(values) == 1 else f"{name} in ({', '.join(values)})"
    held = column.array[_meets(condition, column)]
    if held.min() == held.max():
        return f"{name} = {number_text(held[0])}"
    if "below" not in condition:
        return f"{name} >= {number_text(condition['at_least'])}"
    below = f"{name} < {number_text(condition['below'])}"
    return f"{number_text(condition['at_least'])} <= {below}" if "at_least" in condition else below
