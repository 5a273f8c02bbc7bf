"""Metrics of ranked lists. Each is the mean of a figure for each query."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from annotated_types import Gt
from typing_extensions import Doc

from app.core.arrays import Floats
from app.core.catalog import ERROR_RATE, LOSS, SHARE, Options, Scale, Section
from app.core.options import Handling, TopK, ZeroDivision, with_zero_division
from app.core.scores import Flag, Scores
from app.core.summaries import retrieval
from app.core.summaries.queries import Queries
from app.core.summaries.scored import mean_over_rows

section = Section("ranking")

Depth = Annotated[TopK, Handling.MAY_FOLLOW_THE_NAME]
Cutoff = Annotated[
    TopK | None,
    Doc("How many of the highest scores count. By default, all."),
    Handling.MAY_FOLLOW_THE_NAME,
]
LogBase = Annotated[float, Gt(1), Doc("The base of the logarithm in the discount.")]
IgnoreTies = Annotated[bool, Doc("scikit-learn's shortcut. It changes nothing here.")]

_NONE_RELEVANT = "No query has a relevant item."
_AT_TWO = {"k": 2}


def _lacks_k(options: Options) -> str | None:
    return None if "k" in options else "k, or a name that ends like @10"


@section.metric(Scale(-np.inf, np.inf, "higher"), is_mean=True)
def dcg_score(
    data: Queries,
    *,
    k: Cutoff = None,
    log_base: LogBase = 2,
    ignore_ties: IgnoreTies = False,  # noqa: ARG001
) -> Scores:
    """The relevance of the items in order of score, discounted by the logarithm of their rank."""
    return Scores(data.rows.mean(data.each(retrieval.discounted_gain, k) * np.log2(log_base)))


@section.metric(SHARE, default=True, headline=True, undefined=_NONE_RELEVANT, is_mean=True)
def ndcg_score(
    data: Queries,
    *,
    k: Cutoff = None,
    ignore_ties: IgnoreTies = False,  # noqa: ARG001
    zero_division: ZeroDivision = None,
) -> Scores:
    """The DCG as a share of the best order's."""
    detail = "NDCG needs relevances of 0 or more. Send 0 for what is not relevant."
    data.refuse_queries(data.rankings.has_negative_grades, detail)
    return _mean(data, data.each(retrieval.normalised_gain, k), zero_division)


@section.metric(SHARE, default=True, undefined=_NONE_RELEVANT, is_mean=True)
def mean_average_precision(
    data: Queries, *, k: Cutoff = None, zero_division: ZeroDivision = None
) -> Scores:
    """The MAP: the mean precision at each relevant item, which is 0 outside the top `k`."""
    return _mean(data, data.each(retrieval.average_precision, k), zero_division)


@section.metric(SHARE, default=True, is_mean=True)
def mean_reciprocal_rank(data: Queries, *, k: Cutoff = None) -> Scores:
    """The mean of 1 / the rank of the first item with a relevance above 0."""
    return _mean(data, data.each(retrieval.reciprocal_rank, k))


@section.metric(SHARE, default=True, lacks=_lacks_k, example=_AT_TWO, is_mean=True)
def precision_at_k(data: Queries, *, k: Depth) -> Scores:
    """The share of the top `k` places that hold an item with a relevance above 0."""
    return _mean(data, data.each(retrieval.precision, k))


@section.metric(
    SHARE, default=True, lacks=_lacks_k, undefined=_NONE_RELEVANT, example=_AT_TWO, is_mean=True
)
def recall_at_k(data: Queries, *, k: Depth, zero_division: ZeroDivision = None) -> Scores:
    """The share of the items with a relevance above 0 that are in the top `k`."""
    return _mean(data, data.each(retrieval.recall, k), zero_division)


@section.metric(SHARE, default=True, lacks=_lacks_k, example=_AT_TWO, is_mean=True)
def hit_rate_at_k(data: Queries, *, k: Depth) -> Scores:
    """The share of queries that have a relevant item in the top `k`."""
    return _mean(data, data.each(retrieval.hit, k))


@section.metric(SHARE, default=True, undefined=_NONE_RELEVANT, is_mean=True)
def r_precision(data: Queries, *, zero_division: ZeroDivision = None) -> Scores:
    """The precision in as many top places as the query has relevant items."""
    return _mean(data, data.each(retrieval.r_precision), zero_division)


@section.metric(LOSS, is_mean=True)
def coverage_error(data: Queries) -> Scores:
    """How far down the ranking one must go to cover every true label."""
    return Scores(data.rows.mean(_of_labels(data, retrieval.coverage)))


@section.metric(
    ERROR_RATE, undefined="No query has both a relevant and an irrelevant item.", is_mean=True
)
def label_ranking_loss(data: Queries, *, zero_division: ZeroDivision = None) -> Scores:
    """The share of pairs in which a false label scores at least as high as a true one."""
    return _mean_of_defined(data, _of_labels(data, retrieval.misordered_share), zero_division)


@section.metric(SHARE, undefined=_NONE_RELEVANT, is_mean=True)
def label_ranking_average_precision_score(
    data: Queries, *, zero_division: ZeroDivision = None
) -> Scores:
    """For each true label, the share of true ones among those that score at least as high."""
    return _mean_of_defined(data, _of_labels(data, retrieval.label_precision), zero_division)


def _of_labels(data: Queries, measure: Callable[..., Floats]) -> Floats:
    """The label-ranking metrics have no grades, and no rank for what was not retrieved."""
    rankings = data.rankings
    data.refuse_queries(rankings.has_grades, "This metric needs 0 or 1.")
    detail = "This metric needs a score for every relevant item. Use mean_average_precision."
    data.refuse_queries(rankings.n_found < rankings.n_relevant, detail)
    return data.each(measure)


def _mean(data: Queries, each: Floats, zero_division: ZeroDivision = None) -> Scores:
    """A query with no relevant item counts as 0, unless `zero_division` says otherwise."""
    rows = data.rows
    is_hopeless = data.rankings.n_relevant[data.query] == 0
    if not is_hopeless.any():
        return Scores(rows.mean(each))
    if zero_division == "skip":
        value = mean_over_rows(rows, each).value
        outcome = "left out"
    else:
        value = rows.mean(np.where(is_hopeless, zero_division or 0, each))
        outcome = f"counted as {zero_division or 0}"
    counts = rows.sum(is_hopeless) if rows.frequencies else rows.add(is_hopeless)
    flags = [
        Flag(
            counts == n, "no_relevant_item", f"Queries with no relevant item, {outcome}: {n:,.0f}."
        )
        for n in np.unique(counts[counts > 0]).tolist()
    ]
    return Scores(value, flags)


def _mean_of_defined(data: Queries, each: Floats, zero_division: ZeroDivision) -> Scores:
    return mean_over_rows(data.rows, with_zero_division(each, zero_division))
