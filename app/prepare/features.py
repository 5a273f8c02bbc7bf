"""`features`: named columns that are each numbers or text, and may have gaps."""

from typing import Any

import numpy as np

from app.core.arrays import Floats
from app.core.columns import Coded, Column, Numeric
from app.core.errors import InvalidInput
from app.prepare.conversion import named_columns, to_labels
from app.prepare.groups import as_keys
from app.prepare.values import NULL_WORDS, read_number

FEATURES = "features/"
MOST_FEATURES = 200


def to_features(columns: Any) -> dict[str, Column]:
    return named_columns(columns, to_feature, MOST_FEATURES, example="age")


def to_feature(column: Any) -> Column:
    """Numbers, with NaN for a gap, if every value is one. Otherwise distinct texts, and None."""
    is_plain_array = isinstance(column, np.ndarray) and column.ndim == 1 and column.size
    if is_plain_array and column.dtype.kind in "iuf":
        return _finite(column.astype(np.float64, copy=False))
    labels = to_labels(column)
    numbers = []
    for value in labels.values:
        number = np.nan if value in NULL_WORDS else read_number(value)
        if number is None:
            texts = Coded.of(as_keys(labels.values))
            return Coded(texts.codes[labels.codes], texts.values)
        numbers.append(number)
    return _finite(np.array(numbers)[labels.codes])


def _finite(numbers: Floats) -> Numeric:
    is_infinite = np.isinf(numbers)
    if is_infinite.any():
        detail = "The value is infinite. Send a finite number, or leave it empty."
        raise InvalidInput(detail, int(is_infinite.argmax()))
    return Numeric(numbers)
