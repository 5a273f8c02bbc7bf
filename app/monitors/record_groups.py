"""Stored records in groups: by the keys of their segments, and in a series by window too."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from app.core.arrays import Array, Bools, Ints, combine, stable_order
from app.core.caching import cached
from app.core.columns import Coded
from app.prepare.groups import Key, in_key_order, keys_at
from app.prepare.weights import WEIGHT


@dataclass(frozen=True)
class RecordGroups:
    records: Array  # never empty
    codes: Ints  # each record's group, from 0 with none left out
    examples: Ints  # a record of each group
    keys: list[Key]

    @classmethod
    def of(
        cls, records: Array, segments: Mapping[str, Coded], windows: Ints | None = None
    ) -> "RecordGroups":
        columns = {name: in_key_order(column) for name, column in segments.items()}
        first = np.zeros(len(records), np.intp) if windows is None else windows
        examples, codes = combine([first, *(column.codes for column in columns.values())])
        return cls(records, codes, examples, list(keys_at(columns, examples)))

    def __len__(self) -> int:
        return len(self.keys)

    @cached
    def has_label(self) -> Bools:
        has_label: Bools = ~np.isnan(self.records["y_true"])
        return has_label

    @cached
    def members(self) -> list[Ints]:
        """Each group's places among the records."""
        return np.split(stable_order(self.codes), np.bincount(self.codes).cumsum()[:-1])

    def counts(self, *, frequency_weights: bool) -> list[list[int]]:
        """Each group's rows with a label, then its rows without."""
        weights = self.records[WEIGHT] if frequency_weights else None
        slots = self.codes + len(self) * ~self.has_label
        counts = np.bincount(slots, weights, 2 * len(self)).clip(0, 2**53)
        halves: list[list[int]] = np.rint(counts).astype(np.int64).reshape(2, -1).tolist()
        return halves


FrozenKey = tuple[tuple[str, str | None], ...]
NO_KEY: FrozenKey = ()  # of all rows as one group


def frozen(key: Key) -> FrozenKey:
    return tuple(key.items())
