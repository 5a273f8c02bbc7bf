"""Sorting each part of a column, such as a group of `Rows` or a list of `Spans`."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from app.core.arrays import Array, Bools, Floats, Ints
from app.core.spans import Spans

_FEW = 1000  # values, which are as quick to sort by index
_SIGN_BIT = -(2**63)


class Parts(Protocol):
    @property
    def bounds(self) -> Ints: ...
    def within(self, along_rows: Callable[[Array], Array], values: Array, /) -> Array: ...


class Sorted(NamedTuple):
    order: Ints  # where each value was
    values: Floats


def sort_with_order(parts: Parts, values: Floats, *, descending: bool = False) -> Sorted:
    """For finite values, about twice as fast as an argsort.

    Each value carries its place in its lowest bits. That leaves in doubt only the order of
    values that share all their other bits, and those are sorted again.
    """
    if len(values) <= _FEW or values.dtype != np.float64:
        order = _argsort(parts, values, descending)
        return Sorted(order, values.take(order))
    place_bits = (1 << len(values).bit_length()) - 1
    first = _SIGN_BIT if descending else 0
    keys = values.view(np.int64) & ~place_bits
    keys ^= np.arange(first, first + len(values))
    order = parts.within(sort_in_place, keys.view(np.float64)).view(np.int64)
    del keys
    order &= place_bits
    found = Sorted(order, values.take(order))
    if not is_sorted(parts, found.values, descending=descending):
        _sort_again(parts, found, _are_close(found.values, place_bits), descending)
    return found


def sort_in_place(values: Array) -> Array:
    values.sort()
    return values


def is_sorted(parts: Parts, values: Floats, *, descending: bool = False) -> bool:
    follows = np.ones(len(values) + 1, bool)
    compare = np.less_equal if descending else np.greater_equal
    compare(values[1:], values[:-1], out=follows[1:-1])
    follows[parts.bounds] = True
    return bool(follows.all())


def _argsort(parts: Parts, values: Floats, descending: bool) -> Ints:
    order = parts.within(np.argsort, -values if descending else values)
    if len(parts.bounds) > 2:
        order += parts.bounds[:-1].repeat(np.diff(parts.bounds))
    return order


def _are_close(values: Floats, place_bits: int) -> Bools:
    """Whether each value differs from a neighbour in no other bits."""
    bits = values.view(np.uint64)
    is_like_previous = np.zeros(len(values) + 1, bool)
    np.less_equal(bits[1:] ^ bits[:-1], place_bits, out=is_like_previous[1:-1])
    return is_like_previous[:-1] | is_like_previous[1:]


def _sort_again(parts: Parts, found: Sorted, is_in_doubt: Bools, descending: bool) -> None:
    places = np.flatnonzero(is_in_doubt)
    doubts = Spans(parts.bounds).where(places)
    moves = _argsort(doubts, found.values.take(places), descending)
    moves = places.take(moves)
    for column in found:
        column[places] = column.take(moves)
