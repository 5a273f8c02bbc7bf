"""How a table's columns become a request's fields: by the query's names, or by their own."""

from collections import defaultdict
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np

from app.core.arrays import Array
from app.core.budget import Budget
from app.core.columns import Coded, Lists, Numeric
from app.core.errors import InvalidInput
from app.core.messages import listing, quote
from app.core.resources import PARSED
from app.decoding.decoded import Decoded
from app.decoding.layout import COLUMN_KINDS, NAMED_KINDS, Kind, Layout
from app.decoding.namesakes import ListOptions, doubtful_fields, needless_fields
from app.decoding.query import Query
from app.decoding.spare_columns import spare_positions, usable_features
from app.decoding.table import Pick, RawColumn, Table, plain_name
from app.prepare.features import MOST_FEATURES

_NEAR_MISS = 0.85
_ONE_OR_PLAIN = "Name one column of lists, or equally long plain columns."
_IN_A_MATRIX: dict[Kind, Kind] = {"labels": "numbers", "items": "keys", "item_lists": "keys"}


@dataclass(frozen=True)
class DecodedTable(Decoded):
    table: Table
    query: Query
    sources: dict[str, list[str]]

    def restate(self, fault: InvalidInput) -> InvalidInput:
        field, *steps = fault.path or ("",)
        if self.query.layout.get(str(field)) not in COLUMN_KINDS:
            return fault
        if field not in self.sources:
            remedy = f"Name its column in the query, as in ?{field}=NAME."
            detail = f"{fault.detail} {remedy} {self.table.columns_found()}"
            return InvalidInput(detail, *fault.path)
        return self._located(fault, str(field), steps).offering(*fault.options)

    def _located(self, fault: InvalidInput, field: str, steps: list[str | int]) -> InvalidInput:
        """`steps` may name one of the field's columns, then a row, then a cell of that row."""
        names = [step for step in steps if isinstance(step, str)] or self.sources[field]
        indices = [step for step in steps if isinstance(step, int)]
        if len(indices) > 1 and len(names) > 1:
            names = [names[indices[1]]]
        columns = f"column{'s' if len(names) > 1 else ''} {listing(names)}"
        if not indices:
            return InvalidInput(f"In {columns}: {fault.detail}", *fault.path)
        row = indices[0]
        advice = self.table.advice_on(row, names[0])
        detail = f"{self.table.place(row)}, {columns}: {fault.detail} {advice}"
        return InvalidInput(detail, *fault.path).offering(*self.table.options_for(row, names[0]))


def decode_table(table: Table, query: Query, options: ListOptions, budget: Budget) -> DecodedTable:
    """`options` are the query's, and those of a body that has any."""
    positions = _ColumnFinder(table).positions(query, options)
    doubtful = (doubtful_fields(query.layout, options) - query.mapping.keys()) & positions.keys()
    kinds = {field: query.kind_of(field) for field in positions}
    # Features are read as numbers or else as text, so no reader refuses them.
    kinds |= {field: "features" for field in doubtful if kinds[field] == "numbers"}
    picks = {
        field: [Pick(each, _wanted_as(kinds[field], len(found))) for each in found]
        for field, found in positions.items()
    }
    distinct = list(dict.fromkeys(pick for each in picks.values() for pick in each))
    columns = dict(zip(distinct, table.read(distinct), strict=True)) if distinct else {}
    for field, each in picks.items():
        are_stacked = len(each) > 1 and query.layout[field] not in NAMED_KINDS
        if are_stacked:  # after text has been spelt out
            n_copies = 1 if all(isinstance(columns[pick], np.ndarray) for pick in each) else 5
            budget.reserve(PARSED, 8 * n_copies * len(each) * len(columns[each[0]]))
    sources = {field: [table.names[each] for each in found] for field, found in positions.items()}
    fields = {
        field: _field(field, query.layout[field], sources[field], [columns[p] for p in each])
        for field, each in picks.items()
    }
    if (spare := query.field_for_spare_columns()) in fields:
        fields[spare] = usable_features(fields[spare], query.layout, budget)
        if not fields[spare]:  # so that the refusal tells how to name some
            del fields[spare], sources[spare]
    return DecodedTable(fields | query.options, table, query, sources, doubtful=doubtful)


class _ColumnFinder:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.names = table.names
        self.by_plain_name: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(self.names):
            self.by_plain_name[plain_name(name)].append(position)

    def positions(self, query: Query, options: ListOptions) -> dict[str, list[int]]:
        """The columns of each field. A parameter left empty gives its field none."""
        found = {field: self._mapped(field, values) for field, values in query.mapping.items()}
        # With y_score=y_pred, that column is no longer taken for y_pred.
        exclusive = (field for field in found if query.layout[field] not in NAMED_KINDS)
        taken = {at for field in exclusive for at in found[field]}
        spare = query.field_for_spare_columns()
        unmapped = [field for field in query.column_fields() if field not in (*found, spare)]
        present = {field for field, each in found.items() if each}
        present.update(field for field in unmapped if field in self.by_plain_name)
        needless = needless_fields(query.layout, present, options)
        unmapped = [field for field in unmapped if field not in needless]
        for field in unmapped:
            # A column x is one coordinate, and not the matrix X.
            if len(field) > 1 or field in self.names:
                found[field] = [each for each in self._find(field, field) if each not in taken]
        taken.update(*found.values())
        unused = {k: v[0] for k, v in self.by_plain_name.items() if taken.isdisjoint(v)}
        doubtful = doubtful_fields(query.layout, options)
        for field in unmapped:
            if unused and not found.get(field) and field not in doubtful:
                self._refuse_near_miss(field, unused)
        if spare:
            found[spare] = self._spare(spare, taken, query.layout)
        return {field: each for field, each in found.items() if each}

    def _spare(self, field: str, taken: set[int], layout: Layout) -> list[int]:
        names = [self.names[at] for at in spare_positions(self.names, taken, layout)]
        if len(names) > MOST_FEATURES:
            detail = f"The table has {len(names):,} other columns. Name up to {MOST_FEATURES}"
            raise InvalidInput(f"{detail} in the query, as in ?{field}=age,plan.", field)
        return [at for name in names for at in self._find(name, field) if at not in taken]

    def _mapped(self, field: str, values: list[str]) -> list[int]:
        positions = []
        for value in filter(None, values):
            positions += self._find(value, field) or self._listed(value, field)
        if len(set(positions)) < len(positions):
            raise InvalidInput("A column is named twice. Name each once.", field)
        return positions

    def _listed(self, names: str, field: str) -> list[int]:
        positions = []
        for name in names.split(","):
            if not (found := self._find(name, field)):
                detail = f"There is no column {quote(name)}. {self.table.columns_found()}"
                raise InvalidInput(detail, field)
            positions += found
        return positions

    def _find(self, name: str, field: str) -> list[int]:
        found = self.by_plain_name.get(plain_name(name), [])
        if len(found) > 1:
            found = [each for each in found if self.names[each] == name] or found
        if len(found) > 1:
            places = listing(each + 1 for each in found)
            detail = f"The columns {places} are all named {quote(name)}. Rename all but one."
            raise InvalidInput(detail, field)
        return found

    def _refuse_near_miss(self, field: str, unused: dict[str, int]) -> None:
        for near in get_close_matches(field, unused, n=1, cutoff=_NEAR_MISS):
            raise InvalidInput(
                f"The column {quote(self.names[unused[near]])} is nearly named {field}. "
                f"Name it in the query to use it, or add an empty {field}= to leave it out.",
                field,
            )


def _wanted_as(kind: Kind, n_columns: int) -> Kind:
    """Several columns of labels are a matrix of 0 and 1, and several of ids one of keys."""
    return _IN_A_MATRIX.get(kind, kind) if n_columns > 1 else kind


def _field(field: str, kind: Kind, names: list[str], columns: list[RawColumn]) -> Any:
    if not len(columns[0]):
        raise InvalidInput("The table has no rows. Send at least one.")
    if kind in NAMED_KINDS:
        return dict(zip(names, columns, strict=True))
    if len(columns) == 1 and (kind != "numbers" or names == [field]):
        return columns[0]
    if Lists in map(type, columns):
        raise InvalidInput(_ONE_OR_PLAIN, field)
    arrays = list(map(_as_array, columns))
    if len(arrays) == 1:
        return Numeric(arrays[0], names if arrays[0].ndim == 1 else None)
    if any(each.shape != (len(arrays[0]),) for each in arrays):
        raise InvalidInput(_ONE_OR_PLAIN, field)
    # numpy would turn booleans beside numbers into numbers, which is for the schema to decide.
    kinds = {each.dtype.kind for each in arrays}
    dtype = None if kinds <= set("iuf") or len(kinds) == 1 else object
    return Numeric(np.stack(arrays, axis=1, dtype=dtype), names)


def _as_array(column: RawColumn) -> Array:
    if isinstance(column, Coded):
        return _as_array(column.values)[column.codes]
    assert isinstance(column, list | np.ndarray)
    return np.fromiter(column, object, len(column)) if isinstance(column, list) else column
