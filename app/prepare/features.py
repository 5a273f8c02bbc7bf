"""`features`: named columns of numbers or text, in which any value may be missing.

Numbers are a `Numeric` with NaN for a gap. Anything else is a `Coded` of distinct texts and None.
"""

import re
from functools import partial
from types import NoneType
from typing import Any

import numpy as np

from app.core.columns import Coded, Column, Numeric
from app.core.errors import InvalidInput
from app.prepare.conversion import to_labels, to_named, to_numbers
from app.prepare.frame import Frame
from app.prepare.values import NULL_WORDS, is_blank, read_value

FEATURES = "features/"
MOST_FEATURES = 200

_MOST_CODES = 50
_NUMERAL = re.compile(r"[0-9]+(\.[0-9]+)?")
_GROUPED_NUMBER = re.compile(r"-?[0-9]{1,3}([,.\s][0-9]{3})+([.,][0-9]+)?")
_FEW_VALUES = 12  # so many are categories, whatever they spell
_JUDGED_VALUES = 50
_NAN = ("nan", "NaN")  # unlike "NA", these are nobody's name
# Among numbers. One such cell would otherwise make each number a category of its own.
_GAPS = NULL_WORDS | {"N/A", "n/a", "#N/A", "None", "-", "."}
_INFINITIES = {"inf": np.inf, "-inf": -np.inf, "infinity": np.inf, "-infinity": -np.inf}


def to_features(columns: Any, *, codes: bool = False) -> dict[str, Column]:
    return to_named(columns, partial(to_feature, codes=codes), MOST_FEATURES, example="age")


def to_finite_features(columns: Any) -> dict[str, Column]:
    """For rows that will be stored, and given back as JSON, which has no infinity."""
    features = to_features(columns)
    for name, column in features.items():
        if isinstance(column, Numeric) and (is_infinite := np.isinf(column.array)).any():
            detail = "The value is infinite. Send a finite number, or leave it empty."
            raise InvalidInput(detail, name, int(is_infinite.argmax()))
    return features


def to_feature(column: Any, *, codes: bool = False) -> Column:
    """`codes` keeps a few numerals as text. Only a whole column can show that they are few."""
    if isinstance(column, Numeric):
        column = column.array
    if _is_plain_numbers(column):
        return to_numbers(column)
    try:
        cells = to_labels(column)
    except InvalidInput as fault:
        detail = fault.detail.replace("label", "feature's value")
        raise InvalidInput(detail, *fault.path) from None
    if codes and _are_codes(cells.values):
        return _as_text(cells)
    return as_numbers(cells) or _as_text(cells)


def features_of(frame: Frame) -> dict[str, Column]:
    return {
        field.removeprefix(FEATURES): column
        for field, column in frame.columns.items()
        if field.startswith(FEATURES) and isinstance(column, Coded | Numeric)
    }


def is_number_or_gap(cell: Any) -> bool:
    """A code with a leading zero, such as 02139, is text."""
    return _number(cell) is not None


def are_spoilt_numbers(column: Column) -> bool:
    """Whether a column is text only for a few stray words, or for marks between thousands."""
    if not isinstance(column, Coded) or len(column.values) <= _FEW_VALUES:
        return False
    some = column.values[:: len(column.values) // _JUDGED_VALUES + 1]
    n_numbers = sum(bool(is_number_or_gap(v) or _GROUPED_NUMBER.fullmatch(str(v))) for v in some)
    are_codes = (is_number_or_gap(value) or str(value).isdigit() for value in column.values)
    return n_numbers >= 0.9 * len(some) and not all(are_codes)


def _is_plain_numbers(column: Any) -> bool:
    if isinstance(column, np.ndarray):
        return column.ndim == 1 and column.dtype.kind in "iuf"
    cells = column if isinstance(column, list) else [column]
    return set(map(type, cells)) <= {int, float, NoneType}


def _are_codes(cells: list[Any]) -> bool:
    """A few numerals sent as text name categories: "1" and "2", or versions "1.1" and "1.10"."""
    if len(cells) > _MOST_CODES:
        return False
    texts = [cell for cell in cells if not is_blank(cell)]
    if not all(isinstance(cell, str) and _NUMERAL.fullmatch(cell) for cell in texts):
        return False
    return all(map(str.isdigit, texts)) or len(set(map(float, texts))) < len(texts)


def as_numbers(cells: Coded) -> Numeric | None:
    """None if some cell is text, or a boolean."""
    if _is_plain_numbers(cells.values):
        return Numeric(to_numbers(cells.values).array[cells.codes])
    numbers = []
    for cell in cells.values:
        if (number := _number(cell)) is None:
            return None
        numbers.append(number)
    return Numeric(to_numbers(numbers).array[cells.codes])


def _number(cell: Any) -> float | None:
    """NaN for a gap, and None for text and booleans."""
    value = read_value(cell)
    if isinstance(value, str):
        word = value.strip()
        return np.nan if word in _GAPS else _INFINITIES.get(word.lower())
    if isinstance(value, bool):
        return None
    return np.nan if value is None else value


def _as_text(cells: Coded) -> Coded:
    texts = Coded.of(list(map(_text, cells.values)))
    if len(texts.values) == len(cells.values):
        return Coded(cells.codes, texts.values)
    return Coded(texts.codes[cells.codes], texts.values)


def _text(cell: Any) -> str | None:
    if is_blank(cell) or cell in _NAN:
        return None
    if not isinstance(cell, str):
        return str(cell).lower()
    return cell.lower() if cell in ("True", "TRUE", "False", "FALSE") else cell
