"""Stored records in groups: by the keys of their segments, and in a series by window too."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from app.core.arrays import Array, Bools, Ints, combine, count_codes, stable_order
from app.core.budget import Budget
from app.core.caching import cached
from app.core.codes import Codes, code_type
from app.core.columns import Coded
from app.core.resources import SCRATCH
from app.monitors.storage.stored_records import has_label
from app.prepare.groups import Key, in_key_order, keys_at
from app.prepare.weights import WEIGHT

_TO_NUMBER = 34  # bytes for each record, where its group is one of a few
_TO_SORT = 80
_FOR_A_GROUP = 600


@dataclass(frozen=True)
class RecordGroups:
    records: Array  # never empty
    codes: Codes  # each record's group, from 0 with none left out
    examples: Ints  # a record of each group
    keys: list[Key]
    budget: Budget

    @classmethod
    def of(
        cls,
        records: Array,
        segments: Mapping[str, Coded],
        budget: Budget,
        windows: Ints | None = None,
    ) -> "RecordGroups":
        n_windows = 1 if windows is None else int(np.ptp(windows)) + 1
        n_possible = n_windows * math.prod(len(each.values) for each in segments.values())
        needs_sorting = n_possible > len(records) // 4
        budget.reserve(SCRATCH, (_TO_SORT if needs_sorting else _TO_NUMBER) * len(records))
        columns = {name: in_key_order(column) for name, column in segments.items()}
        first = np.zeros(len(records), np.int8) if windows is None else windows
        examples, codes = combine([first, *(column.codes for column in columns.values())])
        narrow = code_type(len(examples))
        return budget.allocate(
            (narrow.itemsize + 1) * len(records) + _FOR_A_GROUP * len(examples),
            lambda: cls(
                records, codes.astype(narrow), examples, keys_at(columns, examples), budget
            ),
        )

    def __len__(self) -> int:
        return len(self.keys)

    @cached
    def has_label(self) -> Bools:
        return has_label(self.records)

    @cached
    def members(self) -> list[Ints]:
        """Each group's places among the records."""
        order = self.budget.allocate(8 * len(self.codes), lambda: stable_order(self.codes))
        return np.split(order, count_codes(self.codes, len(self)).cumsum()[:-1])

    def records_of(self, group: int) -> Array:
        if len(self) == 1:
            return self.records
        return taken(self.records, self.members[group], self.budget)

    def counts(self, *, frequency_weights: bool) -> list[list[int]]:
        """Each group's rows with a label, then its rows without."""
        self.budget.reserve(SCRATCH, 24 * len(self.records))
        weights = self.records[WEIGHT] if frequency_weights else None
        slots = self.codes + len(self) * ~self.has_label
        counts = np.bincount(slots, weights, 2 * len(self)).clip(0, 2**53)
        halves: list[list[int]] = np.rint(counts).astype(np.int64).reshape(2, -1).tolist()
        return halves


def taken(records: Array, index: Ints, budget: Budget) -> Array:
    return budget.allocate(len(index) * records.itemsize, lambda: records.take(index))


def chosen(records: Array, wanted: Bools, budget: Budget) -> Array:
    """A copy, unless all are wanted."""
    return records if wanted.all() else taken(records, np.flatnonzero(wanted), budget)


FrozenKey = tuple[tuple[str, str | None], ...]
NO_KEY: FrozenKey = ()  # of all rows as one group


def frozen(key: Key) -> FrozenKey:
    return tuple(key.items())
