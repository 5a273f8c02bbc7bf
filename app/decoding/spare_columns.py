"""The columns of a table that serve as `features` when the query names none."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from app.core.budget import Budget
from app.core.columns import Coded, Column
from app.core.errors import InvalidInput
from app.core.search.dates import are_dates
from app.decoding.costs import reserve_conversion
from app.decoding.layout import Layout
from app.decoding.table import RawColumn, plain_name
from app.prepare.features import are_spoilt_numbers, is_number_or_gap, to_feature

# Ids, and what pandas, R and Spark call a column of row numbers.
_ID_NAME = re.compile(r"(.*[_.])?(id|uuid|guid)|index|unnamed:_\d+|_index_level_\d+_|_c0|")
_CAMEL_CASE_ID = re.compile(r".*[a-z](Id|ID)")
# What the model said, or how that turned out. A plain "score" may well be a credit score.
_OUTCOME_NAME = re.compile(
    r"(.*[_.])?(pred|preds|predicted|predictions?|proba|logits?)([_.].*)?"
    r"|y_?(true|pred|score|prob|hat)|baseline_score|(prob|probability)(_\d+)?"
    r"|(abs_)?resid(uals?)?|(is_)?correct"
)
_FEWEST_ROWS = 20  # among fewer, any column may be without repeats
_DISTINCT_SHARE = 0.9


def spare_positions(names: Sequence[str], used: Collection[int], layout: Layout) -> list[int]:
    unused = (at for at in range(len(names)) if at not in used and not _is_id(names[at]))
    if _is_about_drift(layout):
        return list(unused)
    return [at for at in unused if not _OUTCOME_NAME.fullmatch(plain_name(names[at]))]


def usable_features(
    columns: Mapping[str, RawColumn], layout: Layout, budget: Budget
) -> dict[str, Column]:
    """Without the ids, and without what is neither numbers nor short text."""
    features = {}
    for name, column in columns.items():
        if isinstance(column, Coded) and _are_text_ids(column):  # before each value is looked at
            continue
        reserve_conversion(column, "features", budget)
        try:
            feature = to_feature(column, codes=True)
        except InvalidInput:
            continue
        if not (_are_ids(feature) or (_is_about_drift(layout) and are_dates(feature))):
            features[name] = feature
    return features


def _is_about_drift(layout: Layout) -> bool:
    """There a model's outputs are worth testing, and dates are not: they always change."""
    return "y_true" not in layout


def _is_id(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(plain_name(name)) or _CAMEL_CASE_ID.fullmatch(name))


def _are_ids(feature: Column) -> bool:
    if isinstance(feature, Coded):
        return _seldom_repeats(feature) and not are_spoilt_numbers(feature)
    numbers = feature.array
    if len(numbers) < _FEWEST_ROWS or not numbers[0].is_integer() or not np.isfinite(numbers).all():
        return False
    # Row numbers, perhaps shuffled or sampled: whole, close together, and each there once.
    is_dense = len(numbers) - 1 <= float(numbers.max()) - float(numbers.min()) < 2 * len(numbers)
    return is_dense and not (numbers % 1).any() and len(np.unique(numbers)) == len(numbers)


def _are_text_ids(column: Coded) -> bool:
    return _are_ids(column) and not all(map(is_number_or_gap, column.values))


def _seldom_repeats(column: Coded) -> bool:
    return len(column) >= _FEWEST_ROWS and len(column.values) > _DISTINCT_SHARE * len(column)
