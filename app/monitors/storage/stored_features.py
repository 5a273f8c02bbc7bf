"""The features of predictions, in blocks of their own that other queries never read.

A cell is a float. It holds a number, or NaN for a gap, or a NaN that carries the code of a text.
So a value is stored the same whatever else came in its batch, or comes later.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import Connection

from app.core.arrays import Bools, Floats, Ints
from app.core.budget import Budget
from app.core.columns import Coded, Column, Numeric
from app.monitors.storage import dictionary
from app.monitors.storage.blocks import WideningBlocks
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.sql_tables import feature_blocks
from app.prepare.values import read_value

_TEXT = 0x7FF9 << 48  # the bits of the NaN that stands for the text of code 0


class StoredFeatures(WideningBlocks):
    table = feature_blocks
    field = "cells"
    missing = np.nan

    def __init__(
        self, connection: Connection, monitor: Monitor, budget: Budget | None = None
    ) -> None:
        self._names = monitor.definition.features
        item = np.dtype([("address", "<i8"), ("cells", "<f8", (len(self._names),))])
        super().__init__(connection, monitor, usual_item_bytes=192, item=item, budget=budget)

    def at(self, addresses: Ints, names: Sequence[str]) -> Floats:
        """A row of cells for each name."""
        places = [self._names.index(name) for name in names]
        cells = np.full((len(names), len(addresses)), np.nan)
        if names:
            for index, found in self.find(addresses):
                cells[:, index] = found["cells"].T[places]
        return cells

    def put(self, addresses: Ints, columns: Mapping[str, Column], budget: Budget) -> None:
        items = np.empty(len(addresses), self.item)
        items["address"] = addresses
        items["cells"] = np.nan
        for name, column in columns.items():
            items["cells"][:, self._names.index(name)] = self._cells(name, column, budget)
        self.change(items)

    def _cells(self, name: str, column: Column, budget: Budget) -> Floats:
        if isinstance(column, Numeric):  # a NaN that was sent may carry any bits
            return np.where(np.isnan(column.array), np.nan, column.array)
        cells = np.array([_number(value) for value in column.values])
        places = [at for at in np.flatnonzero(np.isnan(cells)) if column.values[at] is not None]
        texts = [column.values[place] for place in places]
        codes = dictionary.encode(self.connection, self.monitor, name, texts, budget)
        cells.view(np.int64)[places] = _TEXT + codes
        return cells[column.codes]


def is_text(cells: Floats) -> Bools:
    return cells.view(np.int64) >= _TEXT


def text_codes(cells: Floats) -> Ints:
    return cells.view(np.int64)[is_text(cells)] - _TEXT


def as_numeric(cells: Floats) -> Numeric:
    """Text is NaN too, and so counts as missing."""
    return Numeric(cells)


def as_text(cells: Floats, texts: Sequence[str | None]) -> Coded:
    """`texts` are the feature's, by their codes. Numbers are spelt out."""
    bits, codes = np.unique(cells.view(np.int64), return_inverse=True)
    distinct = zip(bits.tolist(), bits.view(np.float64).tolist(), strict=True)
    spelt = Coded.of([texts[each - _TEXT] if each >= _TEXT else _spelt(n) for each, n in distinct])
    return Coded(spelt.codes[codes], spelt.values)


def _number(value: object) -> float:
    """NaN, unless the value is spelt just as its number would be."""
    number = read_value(value)
    is_number = isinstance(number, int | float) and _spelt(float(number)) == value
    return float(str(value)) if is_number else np.nan


def _spelt(number: float) -> str | None:
    value = read_value(number)
    return None if value is None else str(value)
