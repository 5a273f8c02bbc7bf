"""Sorting each part of a column, such as a group of `Rows` or a list of `Spans`."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from app.core.arrays import Array, Bools, Floats, Ints
from app.core.spans import Spans

_FEW = 1000  # values, which are as quick to sort by index
_MOST_IN_DOUBT = 0.2  # of the values, which bounds the memory too
_SIGN_BIT = -(2**63)


class Parts(Protocol):
    @property
    def bounds(self) -> Ints: ...
    def within(self, along_rows: Callable[[Array], Array], values: Array, /) -> Array: ...


class Sorted(NamedTuple):
    order: Ints  # where each value was
    values: Floats
    is_new: Bools  # see `starts_of_ties`


def sort_with_order(parts: Parts, values: Floats, *, descending: bool = False) -> Sorted:
    """For finite values."""
    is_packable = len(values) > _FEW and values.dtype == np.float64
    if is_packable and (found := _sort_with_places(parts, values, descending)):
        return found
    order = _argsort(parts, values, descending)
    ordered = values.take(order)
    return Sorted(order, ordered, starts_of_ties(parts, ordered))


def sort_in_place(values: Array) -> Array:
    values.sort()
    return values


def is_sorted(parts: Parts, values: Floats, *, descending: bool = False) -> bool:
    follows = np.less_equal if descending else np.greater_equal
    first = values[: min(parts.bounds[1], _FEW)]  # these are mostly enough to show that it is not
    if not follows(first[1:], first[:-1]).all():
        return False
    return bool(_each_with_previous(follows, parts, values).all())


def starts_of_ties(parts: Parts, ordered: Floats) -> Bools:
    """Whether each value differs from the one before it in its part."""
    return _each_with_previous(np.not_equal, parts, ordered)


def _sort_with_places(parts: Parts, values: Floats, descending: bool) -> Sorted | None:
    """Each value carries its place in its lowest bits: about twice as fast as an argsort.

    That leaves in doubt only the order of values that share all their other bits. Those are
    sorted again, unless they are so many that it is better to begin anew.
    """
    place_bits = (1 << len(values).bit_length()) - 1
    first = _SIGN_BIT if descending else 0
    keys = values.view(np.int64) & ~place_bits
    keys ^= np.arange(first, first + len(values))
    order = parts.within(sort_in_place, keys.view(np.float64)).view(np.int64)
    del keys
    order &= place_bits
    ordered = values.take(order)
    is_new = _each_with_previous(np.less if descending else np.greater, parts, ordered)
    if is_new.all() or is_sorted(parts, ordered, descending=descending):
        return Sorted(order, ordered, is_new)
    doubts = np.flatnonzero(_are_close(ordered, place_bits))
    if len(doubts) > _MOST_IN_DOUBT * len(values):
        return None
    moves = doubts.take(_argsort(Spans(parts.bounds).where(doubts), ordered[doubts], descending))
    order[doubts] = order[moves]
    ordered[doubts] = ordered[moves]
    return Sorted(order, ordered, starts_of_ties(parts, ordered))


def _each_with_previous(compare: np.ufunc, parts: Parts, values: Floats) -> Bools:
    """True for the first of each part."""
    holds = np.empty(len(values) + 1, bool)
    compare(values[1:], values[:-1], out=holds[1:-1])
    holds[parts.bounds] = True
    return holds[:-1]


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
