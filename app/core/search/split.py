"""The rows dealt at random into those that are searched and those that test what is found."""

from dataclasses import dataclass

import numpy as np

from app.core.arrays import Floats, Ints
from app.core.randomness import generator
from app.core.rows import Rows
from app.core.search.proposals import Searched

_SEARCHED_SHARE = 2 / 3  # finding a segment among many takes more rows than confirming it
_MOST_SEARCHED = 200_000  # rows: more would cost time, and serve the test better
_LEAST_WEIGHT = 4  # of a segment among the searched rows
_WINSORIZED_SHARE = 0.01  # each extreme loss would draw the search to its own row


@dataclass(frozen=True)
class Part:
    index: Ints  # its rows' places among all
    rows: Rows

    @classmethod
    def of(cls, rows: Rows, weight: Floats) -> "Part":
        """A row with no `weight` is in the other part."""
        index = np.flatnonzero(weight)
        own = None if rows.weight is None else weight[index]
        unit = None if rows.unit is None else rows.unit[index]
        return cls(index, Rows(np.array([0, len(index)]), own, rows.frequencies, unit=unit))


def split_rows(rows: Rows, random_state: int) -> tuple[Part, Part]:
    """The part to search, and the part to test on. A unit's rows stay together."""
    random = generator(random_state)
    share = min(_SEARCHED_SHARE, _MOST_SEARCHED / len(rows))
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    if rows.frequencies and rows.unit is None:
        searched = random.binomial(weight.astype(np.int64), share).astype(np.float64)
    else:
        weight = weight if rows.frequencies else weight / weight.max()
        n_draws = int(rows.unit_number.max()) + 1
        is_searched = random.permutation(n_draws) < max(share * n_draws, 1)
        searched = weight * is_searched[rows.unit_number]
    return Part.of(rows, searched), Part.of(rows, weight - searched)


def to_search(part: Part, losses: Floats, floor: float, least_share: float) -> Searched:
    """A row's excess is its loss less the mean loss, or less `floor` if that is higher."""
    weight = np.ones(len(part.index)) if part.rows.weight is None else part.rows.weight
    if not part.rows.frequencies:
        weight = weight / weight.max()
        weight = weight * (weight.sum() / (weight @ weight))
    searched = winsorized(losses[part.index], _WINSORIZED_SHARE)
    mean = np.average(searched, weights=weight)
    deviation = np.sqrt(np.average(np.square(searched - mean), weights=weight))
    excess = (searched - max(mean, floor)) / (deviation or 1)
    return Searched(part.index, weight, excess, max(_LEAST_WEIGHT, least_share * weight.sum()))


def winsorized(losses: Floats, share: float) -> Floats:
    """With that share of the unusual losses, the most extreme, pulled in to the next."""
    usual = np.median(losses)
    distances = np.abs(losses[losses != usual] - usual)
    if not len(distances):
        return losses
    reach = np.quantile(distances, 1 - share, method="lower")
    clipped: Floats = losses.clip(usual - reach, usual + reach)
    return clipped
