"""Each query's own figure, which the ranking metrics average. A 0/0 is NaN."""

import numpy as np

from app.core.arrays import Bools, Floats, Ints
from app.core.summaries.rankings import Rankings


def discounted_gain(rankings: Rankings, k: int | None) -> Floats:
    return rankings.add_to_rank(rankings.gains / np.log2(rankings.ranks + 1), k)


def normalised_gain(rankings: Rankings, k: int | None) -> Floats:
    """The best order has the relevant items that were not retrieved, too."""
    graded, grades = rankings.judgements
    best = -graded.within(np.sort, -grades)
    ranks = graded.offsets() + 1
    gains = best / np.log2(ranks + 1)
    ideal = graded.add(gains if k is None else gains * (ranks <= k))
    return discounted_gain(rankings, k) / ideal


def precision(rankings: Rankings, k: int) -> Floats:
    return rankings.add_to_rank(rankings.chances, k) / k


def recall(rankings: Rankings, k: int) -> Floats:
    return rankings.add_to_rank(rankings.chances, k) / rankings.n_relevant


def r_precision(rankings: Rankings) -> Floats:
    depths = rankings.n_relevant.take(rankings.queries)
    return rankings.add_to_rank(rankings.chances, depths) / rankings.n_relevant


def average_precision(rankings: Rankings, k: int | None) -> Floats:
    found: Floats = rankings.relevant_above + 1.0
    if rankings.has_ties:
        # Given a relevant item at a place, the others of its tie are spread evenly over the rest.
        others = (rankings.relevant_tied - 1) / np.maximum(rankings.n_tied - 1, 1)
        found = found + others * rankings.ties.offsets()
    return rankings.add_to_rank(rankings.chances * found / rankings.ranks, k) / rankings.n_relevant


def reciprocal_rank(rankings: Rankings, k: int | None) -> Floats:
    with np.errstate(under="ignore"):
        return rankings.add_to_rank(_first_hits(rankings) / rankings.ranks, k)


def hit(rankings: Rankings, k: int) -> Floats:
    if not rankings.has_ties:
        return np.minimum(rankings.add_to_rank(rankings.chances, k), 1)
    # Rounding must not make a certain hit look like a likely one.
    last_chances = rankings.last_tied_ranks() - rankings.relevant_tied + 1
    is_certain = rankings.places.add((rankings.chances > 0) & (last_chances <= k)) > 0
    with np.errstate(under="ignore"):
        return np.where(is_certain, 1, rankings.add_to_rank(_first_hits(rankings), k))


def coverage(rankings: Rankings) -> Floats:
    depths = np.zeros(len(rankings.places))
    filled = rankings.places.sizes > 0
    depths[filled] = rankings.ranks[rankings.places.bounds[1:][filled] - 1]
    return depths


def misordered_share(rankings: Rankings) -> Floats:
    irrelevant_as_high = rankings.last_tied_ranks() - _relevant_as_high(rankings)
    pairs = rankings.n_relevant * (rankings.n_retrieved - rankings.n_relevant)
    share: Floats = rankings.places.add(rankings.place_grades * irrelevant_as_high) / pairs
    return share


def label_precision(rankings: Rankings) -> Floats:
    shares = _relevant_as_high(rankings) / rankings.last_tied_ranks()
    return rankings.places.add(rankings.place_grades * shares) / rankings.n_relevant


def _relevant_as_high(rankings: Rankings) -> Floats:
    return rankings.relevant_above + rankings.relevant_tied


def _first_hits(rankings: Rankings) -> Floats:
    """The chance that each place holds its query's first relevant item."""
    ties = rankings.ties
    is_first_tie: Bools = rankings.relevant_above == 0
    if not rankings.has_ties:
        return rankings.chances * is_first_tie
    places_left: Ints = rankings.n_tied - ties.offsets()
    if_none_before = np.minimum(rankings.relevant_tied / places_left, 1)
    none_before = np.roll(ties.within(lambda misses: misses.cumprod(axis=1), 1 - if_none_before), 1)
    none_before[ties.starts] = 1
    first_hits: Floats = if_none_before * none_before * is_first_tie
    return first_hits
