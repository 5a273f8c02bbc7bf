"""Metrics of ranked lists. Each row is a query, and each column an item."""

from typing import Annotated

import numpy as np
from annotated_types import Gt
from typing_extensions import Doc

from app.core.arrays import Floats, any_in_row, row_sums
from app.core.catalog import ERROR_RATE, LOSS, SHARE, Scale, Section
from app.core.options import TopK, ZeroDivision
from app.core.scores import Flag, Scores
from app.core.summaries.queries import Queries
from app.core.summaries.scored import mean_over_rows

section = Section("ranking")

Cutoff = Annotated[TopK | None, Doc("How many of the highest scores count. By default, all.")]
LogBase = Annotated[float, Gt(1), Doc("The base of the logarithm in the discount.")]
IgnoreTies = Annotated[bool, Doc("scikit-learn's shortcut. Ties are averaged either way.")]

_NONE_RELEVANT = "No query has a relevant item."


@section.metric(Scale(-np.inf, np.inf, "higher"))
def dcg_score(
    data: Queries,
    *,
    k: Cutoff = None,
    log_base: LogBase = 2,
    ignore_ties: IgnoreTies = False,  # noqa: ARG001
) -> Scores:
    """The relevance of the items in order of score, discounted by the logarithm of their rank."""
    return Scores(data.rows.mean(_discounted(data.expected(data.ranked), k) * np.log2(log_base)))


@section.metric(SHARE, undefined=_NONE_RELEVANT)
def ndcg_score(
    data: Queries,
    *,
    k: Cutoff = None,
    ignore_ties: IgnoreTies = False,  # noqa: ARG001
    zero_division: ZeroDivision = None,
) -> Scores:
    """The DCG as a share of the best order's."""
    data.refuse(data.y_true < 0, "y_true", "NDCG needs relevances of 0 or more.")
    ideal = _discounted(np.ascontiguousarray(np.sort(data.y_true, axis=1)[:, ::-1]), k)
    return _mean(data, _discounted(data.expected(data.ranked), k) / ideal, zero_division)


@section.metric(SHARE)
def mean_reciprocal_rank(data: Queries, *, k: Cutoff = None) -> Scores:
    """The mean of 1 / the rank of the first item with a relevance above 0."""
    chance = data.chance_if_none_before(data.ranked > 0)[:, :k].astype(np.float64)
    with np.errstate(under="ignore"):
        chance[:, 1:] *= (1 - chance[:, :-1]).cumprod(axis=1)
        each = chance @ (1 / np.arange(1, chance.shape[1] + 1))
    hopeless = data.rows.max(~any_in_row(data.y_true > 0))
    flag = Flag(hopeless, "no_relevant_item", "A query with no relevant item counts as 0.")
    return Scores(data.rows.mean(each), [flag])


@section.metric(SHARE, example={"k": 2})
def precision_at_k(data: Queries, *, k: TopK) -> Scores:
    """The share of the top `k` places that hold an item with a relevance above 0."""
    return Scores(data.rows.mean(_found(data, k)) / k)


@section.metric(SHARE, undefined=_NONE_RELEVANT, example={"k": 2})
def recall_at_k(data: Queries, *, k: TopK, zero_division: ZeroDivision = None) -> Scores:
    """The share of the items with a relevance above 0 that are in the top `k`."""
    return _mean(data, _found(data, k) / row_sums(data.y_true > 0), zero_division)


@section.metric(LOSS)
def coverage_error(data: Queries) -> Scores:
    """How far down the ranking one must go to cover every true label."""
    lowest = np.where(data.relevant, data.y_score, np.inf).min(axis=1, keepdims=True)
    return Scores(data.rows.mean(row_sums(data.y_score >= lowest)))


@section.metric(ERROR_RATE, undefined="No query has both a relevant and an irrelevant item.")
def label_ranking_loss(data: Queries, *, zero_division: ZeroDivision = None) -> Scores:
    """The share of pairs in which a false label scores at least as high as a true one."""
    at = data.thresholds
    each = at.steps.add(at.positive * at.fp()) / (at.n_positive * at.n_negative)
    return _mean(data, each, zero_division)


@section.metric(SHARE, undefined=_NONE_RELEVANT)
def label_ranking_average_precision_score(
    data: Queries, *, zero_division: ZeroDivision = None
) -> Scores:
    """For each true label, the share of true ones among those ranked as high: the MAP."""
    return _mean(data, data.thresholds.average_precision(), zero_division)


def _discounted(gains: Floats, k: Cutoff) -> Floats:
    top = gains[:, :k]
    return top @ (1 / np.log2(np.arange(top.shape[1]) + 2))


def _found(data: Queries, k: int) -> Floats:
    return row_sums(data.expected(data.ranked > 0)[:, :k])


def _mean(data: Queries, each: Floats, zero_division: ZeroDivision) -> Scores:
    if zero_division is not None:
        each = np.where(np.isnan(each), zero_division, each)
    return mean_over_rows(data.rows, each)
