"""Each metric across the groups: its spread, and the gap and the ratio between its extremes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from app.analysis.figures import ScoresByName
from app.core import results
from app.core.arrays import Floats
from app.core.dataset import Datasets, rows_of
from app.core.results import Note, Spread
from app.core.scorer import Scorer
from app.core.uncertainty.bounds import Confidence
from app.core.uncertainty.disparity import Disparity, disparities

_ONE_GROUP = "A gap or a ratio needs two groups in which the metric is defined."
_NO_RATIO = "A ratio across groups needs values that are not negative, and not all 0."
_SOME_GROUPS = "The gap and the ratio leave out the groups in which the metric is undefined."
_NO_BOUND = "Some group is too small or has no interval, so the gap has no upper bound."


class Across(NamedTuple):
    spreads: dict[str, Spread]
    notes: list[Note]
    n_groups: int  # with those in which a metric is undefined


def across_groups(
    scorers: list[Scorer], scores: ScoresByName, datasets: Datasets, confidence: Confidence | None
) -> Across:
    spreads = {scorer.name: _spread(scores[scorer.name].value) for scorer in scorers}
    compared = [scorer for scorer in scorers if spreads[scorer.name]["n_groups"] > 1]
    if confidence:
        _add_bounds(
            spreads, disparities(compared, scores, datasets, confidence) if compared else {}
        )
    return _with_notes(spreads, rows_of(datasets).n_groups)


def across_no_groups(scorers: list[Scorer], confidence: Confidence | None) -> Across:
    spreads = {scorer.name: _spread(np.empty(0)) for scorer in scorers}
    if confidence:
        _add_bounds(spreads, {})
    return _with_notes(spreads, 0)


def _with_notes(spreads: dict[str, Spread], n_groups: int) -> Across:
    if n_groups < 2:
        return Across(spreads, [results.note("no_gap", _ONE_GROUP)], n_groups)
    notes: list[Note] = [
        {"code": code, "message": message, "metric": name}
        for name, spread in spreads.items()
        for code, message in _caveats(spread, n_groups)
    ]
    return Across(spreads, notes, n_groups)


def _spread(values: Floats) -> Spread:
    defined = values[~np.isnan(values)].astype(np.longdouble)
    spread: Spread = {
        "mean": None,
        "std": None,
        "min": None,
        "max": None,
        "gap": None,
        "ratio": None,
        "n_groups": len(defined),
    }
    if not len(defined):
        return spread
    low = spread["min"] = float(defined.min())
    high = spread["max"] = float(defined.max())
    spread["mean"] = results.number(defined.mean().clip(low, high))
    if len(defined) > 1:
        spread["std"] = results.number((defined - defined[0]).std(ddof=1))
        spread["gap"] = results.number(high - low)
        spread["ratio"] = low / high if low >= 0 and high > 0 else None
    return spread


def _add_bounds(spreads: dict[str, Spread], by_metric: dict[str, Disparity]) -> None:
    for name, spread in spreads.items():
        found = by_metric.get(name, Disparity())
        has_ratio = spread["ratio"] is not None
        spread["gap_lower"] = results.number(found.gap_lower)
        spread["gap_upper"] = results.number(found.gap_upper)
        spread["ratio_lower"] = results.number(found.ratio_lower) if has_ratio else None
        spread["ratio_upper"] = results.number(found.ratio_upper) if has_ratio else None


def _caveats(spread: Spread, n_groups: int) -> Iterator[tuple[str, str]]:
    """Codes and messages. Where no group has a value, each group has the reason."""
    if spread["n_groups"] == 1:
        yield "no_gap", _ONE_GROUP
    if spread["n_groups"] < 2:
        return
    if spread["gap"] is None:
        yield "overflow", results.OUT_OF_RANGE
    elif spread.get("gap_upper", 0) is None:
        yield "no_gap_interval", _NO_BOUND
    if spread["ratio"] is None:
        yield "no_ratio", _NO_RATIO
    if spread["n_groups"] < n_groups:
        yield "partial_gap", _SOME_GROUPS
