"""A class whose rows are all right or all wrong, or that two models get right alike.

It shows no spread, though it may hold most of the doubt: ten frauds that are all caught do not
show a recall of 1. So the metric is scored again, with the share that they could have missed.
"""

from dataclasses import replace
from typing import cast

import numpy as np

from app.core.arrays import Bools, Floats, Ints
from app.core.rows import Rows
from app.core.summaries.predictions import Predictions
from app.core.uncertainty.bounds import Bounds
from app.core.uncertainty.dealing import merge_equal
from app.core.uncertainty.draws import Draws, class_columns, has_one_label_per_row
from app.core.uncertainty.unanimous import unseen_interval, unseen_share


def widen_for_a_unanimous_class(all_bounds: list[Bounds], draws: Draws, level: float) -> None:
    """Of several such classes in a group, the rarest is taken."""
    waiting = [each for each in all_bounds if _depends_on_classes(each)]
    if not waiting:
        return
    models = [data for data in waiting[0].models if isinstance(data, Predictions)]
    is_unanimous = _unanimous_classes(*models)
    groups = is_unanimous.any(axis=1)
    if not groups.any():
        return
    by_class = draws.by_class(models[0])
    code = np.where(is_unanimous[:, : by_class.shape[1]], by_class, np.inf).argmin(axis=1)
    n = np.maximum(by_class[np.arange(len(code)), code] * draws.effective / draws.count, 1)
    share = unseen_share(n, level)
    cases = _cases(models, code, share)
    for bounds in waiting:
        changes = np.array([_value(bounds, case) - bounds.value for case in cases]) / share
        changes[~np.isfinite(changes)] = 0
        down = np.maximum(-changes.min(axis=0), 0)
        up = np.maximum(changes.max(axis=0), 0)
        bounds.widen(groups & bounds.is_resampled, unseen_interval(bounds, down, up, n, level))


def _depends_on_classes(bounds: Bounds) -> bool:
    data = bounds.models[0]
    has_classes = has_one_label_per_row(data) and data.n_parts > 1
    return has_classes and not bounds.scorer.metric.is_mean and bool(bounds.is_resampled.any())


def _unanimous_classes(ours: Predictions, theirs: Predictions | None = None) -> Bools:
    """Groups by true classes."""
    counts = ours.counts
    if theirs is None:
        all_one_way: Bools = (counts.tp == 0) != (counts.fn == 0)
        return all_one_way
    agreed: Bools = counts.actual > 0
    disputed = np.flatnonzero(ours.hits != theirs.hits)
    agreed[ours.rows.group[disputed], ours.y_true[disputed]] = False
    return agreed


def _cases(models: list[Predictions], code: Ints, share: Floats) -> list[list[Predictions]]:
    """The models if the missed rows favoured the first, and if they went against it."""
    rows = models[0].rows
    every_row = np.arange(len(rows))
    kept, merged_rows = merge_equal(rows, class_columns(models), every_row, models[0].budget)
    merged = [data.take(kept, merged_rows) for data in models]
    return [
        [_with_unseen(data, code, share, is_right=i == winner) for i, data in enumerate(merged)]
        for winner in (0, 1)
    ]


def _with_unseen(data: Predictions, code: Ints, share: Floats, *, is_right: bool) -> Predictions:
    """A share of each group's class moves to a new row. A wrong one gets the commonest rival."""
    rows = data.rows
    truth = data.y_true
    weights = rows.tally(truth, data.n_parts)
    is_own = np.arange(data.n_parts) == code[:, None]
    guess = code if is_right else np.where(is_own, -1, weights).argmax(axis=1)
    weight = cast(Floats, rows.weight) * (1 - rows.spread(share) * (truth == rows.spread(code)))
    weight = np.insert(weight, rows.starts, weights[is_own] * share)
    return replace(
        data,
        rows=Rows.of_sizes(rows.sizes + 1, weight),
        y_true=np.insert(truth, rows.starts, code),
        y_pred=np.insert(data.y_pred, rows.starts, guess),
    )


def _value(bounds: Bounds, models: list[Predictions]) -> Floats:
    scorer = bounds.scorer
    values = [scorer.metric.score(data, scorer.options).value for data in models]
    value: Floats = bounds.signs @ np.array(values)
    return value
