"""`bins`: keys that are numbers become ranges of about equal weight, such as "[18, 25)"."""

import re
from itertools import pairwise

import numpy as np

from app.core.arrays import Floats
from app.core.columns import Coded
from app.core.cuts import even_shares, number_text, quantile_cuts, range_codes
from app.prepare.features import as_numbers
from app.prepare.values import read_number

_RANGE = re.compile(r"\[(-?(?:inf|[0-9.]+(?:e[-+][0-9]+)?)), [^,]+[)\]]")


def binned(keys: Coded, n_bins: int, weight: Floats | None) -> Coded:
    """Text stays as it is, and so do numbers with no more than `n_bins` values."""
    distinct = as_numbers(Coded(np.arange(len(keys.values)), keys.values))
    if distinct is None:
        return keys
    numbers = distinct.array
    present = np.unique(numbers[~np.isnan(numbers)])
    if len(present) <= n_bins:
        return keys
    if weight is not None:  # one that is not finite is refused later
        weight = np.nan_to_num(weight, nan=1, posinf=1)
    weights = np.bincount(keys.codes, None if weight is None else weight / weight.max())
    cuts = quantile_cuts(numbers, even_shares(n_bins), weights)
    ends = map(number_text, [present[0], *cuts, present[-1]])
    names = [f"[{low}, {high})" for low, high in pairwise(ends)]
    names[-1] = names[-1].replace(")", "]")
    return Coded.compact(range_codes(numbers, cuts)[keys.codes], [*names, None])


def lower_end(key: str) -> float | None:
    """Of a key that is a range."""
    found = _RANGE.fullmatch(key)
    return read_number(found[1]) if found else None
