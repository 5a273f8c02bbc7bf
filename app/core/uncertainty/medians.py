"""Intervals for a median, read from the sorted rows. The jackknife is not valid for one.

The share of rows below the true median is uncertain as any mean is. Woodruff's bounds are the
quantiles at the ends of that share's interval. Those of several medians, as of two models or of
many outputs, are combined by how closely their shares move together.
"""

from dataclasses import dataclass

import numpy as np

from app.core.arrays import Floats, Ints
from app.core.rows import Rows
from app.core.sorting import sort_with_order
from app.core.uncertainty import student
from app.core.uncertainty.bounds import Bounds, Interval
from app.core.uncertainty.draws import Draws
from app.core.uncertainty.unanimous import settle_unanimous


@dataclass(frozen=True)
class _Term:
    """One median's part in the value. All but `sides` have a figure for each group."""

    sides: Floats  # each row's side of the median, scaled so that their mean has an error of 1
    to_lower: Floats  # how the term changes at the end of its interval that lowers the value
    to_upper: Floats
    step: Floats  # the usual distance between neighbouring values near the median


def settle_median(bounds: Bounds, draws: Draws, level: float) -> None:
    freedom = np.minimum(draws.effective - 1, draws.freedom)
    t = student.quantile(level, freedom)
    terms = _terms(bounds, draws, t)
    down = _combined([each.to_lower for each in terms], terms, draws)
    up = _combined([each.to_upper for each in terms], terms, draws)
    value = bounds.value
    p_value = None
    if bounds.is_paired:
        # Among tied values, two medians that move together can still fall a whole step apart.
        step = 1.000001 * np.max([each.step for each in terms], axis=0)
        down = np.hypot(down, step)
        up = np.hypot(up, step)
        statistic = np.where(value == 0, 0, t * value / np.where(value > 0, down, up))
        p_value = student.p_value(statistic, freedom)
    settle_unanimous(bounds, bounds.is_rounding(down + up), draws, level)
    bounds.settle(bounds.pending, "order_statistics", Interval(value - down, value + up, p_value))


def _terms(bounds: Bounds, draws: Draws, t: Floats) -> list[_Term]:
    n_terms = sum(len(scores.medians) for scores in bounds.scores)
    to_sort = 18 if draws.rows.weight is None else 56
    to_combine = 8 if n_terms > 1 else 0
    bounds.models[0].reserve_scratch((8 * n_terms + to_sort + to_combine) * len(draws.rows))
    terms = []
    for sign, scores in zip(bounds.signs, bounds.scores, strict=True):
        for median in scores.medians:
            bounds.models[0].budget.checkpoint()
            terms.append(_term(median.column, median.value, sign * median.share, draws, t))
    return terms


def _term(column: Floats, median: Floats, factor: float, draws: Draws, t: Floats) -> _Term:
    rows = draws.rows
    sides = _sides(rows, column, median)
    error = draws.error(sides)
    sides *= rows.spread(np.where(error > 0, 1 / error, 0))
    ordered, first, last = _middle_range(rows, column, t * error)
    to_first = factor * (ordered[first] - median)
    to_last = factor * (ordered[last] - median)
    changes = np.flatnonzero(ordered[1:] != ordered[:-1])
    n_steps = np.searchsorted(changes, last) - np.searchsorted(changes, first)
    step = np.abs(to_last - to_first) / np.maximum(n_steps, 1)
    if factor < 0:
        return _Term(-sides, to_last, to_first, step)
    return _Term(sides, to_first, to_last, step)


def _sides(rows: Rows, column: Floats, median: Floats) -> Floats:
    """Whether each row is above the median, centred. Ties go where they make the halves even."""
    above = column > rows.spread(median)
    not_below = column >= rows.spread(median)
    ties_go_up = rows.mean(above) + rows.mean(not_below) < 1
    is_high = above | (not_below & rows.spread(ties_go_up))
    sides: Floats = is_high - rows.spread(rows.mean(is_high))
    return sides


def _middle_range(rows: Rows, column: Floats, reach: Floats) -> tuple[Floats, Ints, Ints]:
    """The sorted column, and the first and last places within `reach` of half the weight."""
    beyond = np.maximum(0.5 - reach, 0) * rows.total
    if rows.weight is None:
        ordered = rows.within(np.sort, column)
        n_before = np.maximum(np.ceil(beyond) - 1, 0)
        n_after = n_before
    else:
        order, ordered, _ = sort_with_order(rows, column)
        weight = rows.weight[order]
        n_before = rows.add(rows.running(weight) < rows.spread(beyond))
        n_after = rows.add(rows.remaining(weight) + weight < rows.spread(beyond))
    first = rows.starts + n_before.astype(np.intp)
    last = rows.bounds[1:] - 1 - n_after.astype(np.intp)
    return ordered, first, last


def _combined(changes: list[Floats], terms: list[_Term], draws: Draws) -> Floats:
    """How far the terms' changes reach together."""
    largest: Floats = np.abs(changes).max(axis=0)
    if len(terms) == 1:
        return largest
    together = np.zeros(len(draws.rows))
    for change, term in zip(changes, terms, strict=True):
        together += term.sides * draws.rows.spread(np.abs(change) / largest)
    return np.where(largest > 0, largest * draws.error(together), 0)
