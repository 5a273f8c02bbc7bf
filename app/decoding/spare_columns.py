"""The columns of a table that serve as `features` when the query names none."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from app.core.budget import Budget
from app.core.columns import Coded, Column
from app.core.errors import InvalidInput
from app.decoding.costs import reserve_conversion
from app.decoding.table import RawColumn, plain_name
from app.prepare.features import is_number_or_gap, to_feature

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


def spare_positions(names: Sequence[str], used: Collection[int]) -> list[int]:
    return [at for at, name in enumerate(names) if at not in used and not _is_passed_over(name)]


def usable_features(columns: Mapping[str, RawColumn], budget: Budget) -> dict[str, Column]:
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
        if not _are_ids(feature):
            features[name] = feature
    return features


def _is_passed_over(name: str) -> bool:
    plain = plain_name(name)
    is_id = _ID_NAME.fullmatch(plain) or _CAMEL_CASE_ID.fullmatch(name)
    return bool(is_id or _OUTCOME_NAME.fullmatch(plain))


def _are_ids(feature: Column) -> bool:
    if isinstance(feature, Coded):
        return _seldom_repeats(feature)
    numbers = feature.array
    if len(numbers) < _FEWEST_ROWS or not np.isfinite(numbers).all():
        return False
    # Row numbers, perhaps shuffled or sampled: whole, close together, and each there once.
    is_dense = len(numbers) - 1 <= float(numbers.max()) - float(numbers.min()) < 2 * len(numbers)
    return is_dense and not (numbers % 1).any() and len(np.unique(numbers)) == len(numbers)


def _are_text_ids(column: Coded) -> bool:
    return _seldom_repeats(column) and not all(map(is_number_or_gap, column.values))


def _seldom_repeats(column: Coded) -> bool:
    return len(column) >= _FEWEST_ROWS and len(column.values) > _DISTINCT_SHARE * len(column)
