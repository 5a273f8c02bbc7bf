"""What every table format offers."""

import re
from abc import ABC, abstractmethod
from typing import Any, Literal, NamedTuple

from app.core.arrays import Array
from app.core.budget import Budget
from app.core.columns import Coded, Lists
from app.core.messages import listing
from app.core.resources import TABLE_COLUMNS
from app.core.texts import Texts
from app.decoding.layout import Kind
from app.prepare.values import folded

# A column as a decoder hands it over: an array with NaN for gaps, codes, or the body's own items.
RawColumn = Array | Coded | Texts | Lists[Any] | list[Any]

_PLAIN = re.compile(r"[a-z0-9]++(_[a-z0-9]++)*+")
_WORD_BREAKS = re.compile(r"[\s_-]+")
_CELLS_FOR_A_COLUMN = 10  # the memory that one takes even if it is not read


class Pick(NamedTuple):
    """A column by its position, and what it is wanted as."""

    position: int
    kind: Kind | Literal["any"]


class Table(ABC):
    names: list[str]

    @abstractmethod
    def read(self, picks: list[Pick]) -> list[RawColumn]: ...

    def place(self, row: int) -> str:
        """Where the sender will find a row."""
        return f"Row {row + 1:,}"

    def columns_found(self) -> str:
        """A sentence for a sender who asked for a column that is not there."""
        return f"The columns are {listing(self.names)}."

    def advice_on(self, row: int, name: str) -> str:  # noqa: ARG002
        """What the format has to add to the refusal of a cell."""
        return ""

    def options_for(self, row: int, name: str) -> list[str]:  # noqa: ARG002
        """The options that this advice names."""
        return []


def plain_name(name: str) -> str:
    """A column's name, however its case and spaces were typed."""
    return name if _PLAIN.fullmatch(name) else _WORD_BREAKS.sub("_", folded(name))


def spend_on_columns(n_columns: int, budget: Budget) -> None:
    budget.spend(TABLE_COLUMNS, _CELLS_FOR_A_COLUMN * n_columns)
