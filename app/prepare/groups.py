"""`group_by`: columns of keys become groups of rows, in sorted order."""

import math
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

from app.core.arrays import Ints, combine
from app.core.budget import Budget
from app.core.columns import Coded
from app.core.grouping import Grouping
from app.core.resources import COPIED_VALUES, GROUPED_VALUES, GROUPS, SCRATCH
from app.core.rows import Rows
from app.prepare.bins import binned, lower_end
from app.prepare.frame import Frame
from app.prepare.units import RESAMPLE_BY
from app.prepare.values import Value, read_value
from app.prepare.weights import WEIGHT

GROUP_BY = "group_by/"

Key = dict[str, str | None]  # None where a row has no key


@dataclass(frozen=True)
class Groups:
    keys: list[Key]
    grouping: Grouping

    def at_least(self, n_samples: int) -> "Groups | None":
        """The groups that are so large, if any is."""
        is_large = self.grouping.rows.n_samples >= n_samples
        if not is_large.any():
            return None
        if is_large.all():
            return self
        return Groups(list(compress(self.keys, is_large)), self.grouping.only(is_large))


def key_fields(frame: Frame) -> list[str]:
    return [field for field in frame.columns if field.startswith(GROUP_BY)]


def with_binned_keys(frame: Frame, n_bins: int | None) -> Frame:
    if n_bins is None:
        return frame
    weight = frame.array(WEIGHT).ravel() if WEIGHT in frame else None
    fields = frame.budget.paced(key_fields(frame))
    frame.budget.spend(COPIED_VALUES, frame.n_rows * len(key_fields(frame)))
    frame.budget.reserve(SCRATCH, 64 * frame.n_rows)
    return frame.with_columns({each: binned(frame.coded(each), n_bins, weight) for each in fields})


def with_text_keys(frame: Frame) -> Frame:
    fields = (field for field in frame.columns if field.startswith((GROUP_BY, RESAMPLE_BY)))
    columns = {field: frame.coded(field) for field in fields}
    spelt = {field: Coded(each.codes, as_keys(each.values)) for field, each in columns.items()}
    return frame.with_columns(spelt)


def find_groups(frame: Frame, rows: Rows, budget: Budget) -> Groups | None:
    if not (keys := _key_columns(frame)):
        return None
    n_reordered = sum(each is not None for each in (rows.weight, rows.origin, rows.unit))
    budget.spend(GROUPED_VALUES, (2 + n_reordered) * frame.n_rows)
    needs_sorting = math.prod(len(column.values) for column in keys.values()) > frame.n_rows // 4
    per_row = 56 + 8 * len(keys) if needs_sorting else 10 + 4 * len(keys)
    budget.reserve(SCRATCH, per_row * frame.n_rows)
    columns = {name: in_key_order(column) for name, column in budget.paced(keys.items())}
    examples, codes = combine([column.codes for column in columns.values()])
    budget.spend(GROUPS, len(examples))
    return Groups(keys_at(columns, examples), Grouping.by_codes(rows, codes))


def keys_at(columns: Mapping[str, Coded], index: Ints) -> list[Key]:
    keys: list[Key] = [{} for _ in range(len(index))]
    for name, column in columns.items():
        for key, code in zip(keys, column.codes[index].tolist(), strict=True):
            key[name] = column.values[code]
    return keys


def as_keys(cells: list[Any]) -> list[str | None]:
    """Integers and booleans get one spelling. Other text stays as it is: "1.10" is not "1.1"."""
    values = [cell if _has_plus(cell) else read_value(cell) for cell in cells]
    kinds = {type(value) for value in values if value is not None}
    if kinds and kinds <= {int, bool}:
        return list(map(_spelling, values))
    keeps_gap_words = not kinds or str in kinds  # among names, "NA" is one more
    return [_key(cell, value, keeps_gap_words) for cell, value in zip(cells, values, strict=True)]


def as_key(cell: Any) -> str | None:
    """One key on its own, as a monitor spells it: the rest of its batch has no say."""
    return as_keys([cell])[0]


def sorted_keys(keys: Iterable[str]) -> list[str]:
    """Numbers by value, and otherwise by code point."""
    ordered = sorted(set(keys))
    numbers = {key: value for key in ordered if isinstance(value := read_value(key), int | float)}
    return sorted(ordered, key=numbers.__getitem__) if len(numbers) == len(ordered) else ordered


def in_key_order(column: Coded) -> Coded:
    """Ranges go by their lower ends, and the missing key comes last."""
    keys: list[Any] = sorted_keys(key for key in column.values if key is not None)
    if all(lower_end(key) is not None for key in keys):
        keys.sort(key=lambda key: lower_end(key) or 0)
    if None in column.values:
        keys.append(None)
    return Coded(column.recoded(keys), keys)


def _key_columns(frame: Frame) -> dict[str, Coded]:
    return {field.removeprefix(GROUP_BY): frame.coded(field) for field in key_fields(frame)}


def _has_plus(cell: Any) -> bool:
    """As a key, "+44" is a dialling code and not the number 44."""
    return isinstance(cell, str) and cell.lstrip().startswith("+")


def _key(cell: Any, value: Value, keeps_gap_words: bool) -> str | None:
    if not isinstance(cell, str):
        return _spelling(value)
    if value is None and not keeps_gap_words:
        return None
    # Keys that look the same to a reader are one group.
    return unicodedata.normalize("NFC", cell.strip()) or None


def _spelling(value: Value) -> str | None:
    return None if value is None else str(value).lower()
