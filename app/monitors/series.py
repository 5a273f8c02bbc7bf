"""Metrics over time. Windows are scored a few at once, so memory follows the largest of them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, TypedDict

import numpy as np

from app.analysis.answers import extended
from app.analysis.windows import WindowFigure, undefined
from app.core.arrays import Array, Ints, combine, factorize
from app.core.budget import Budget
from app.core.clock import as_datetime
from app.core.errors import InvalidInput
from app.core.resources import SERIES_POINTS
from app.monitors.scoring import NO_LABELS, Scoring
from app.monitors.stored_rows import StoredRows, labelled
from app.prepare.groups import in_key_order, keys_at
from app.prepare.times import duration
from app.prepare.weights import WEIGHT
from app.schemas.monitors import SeriesPoint

_PART_BYTES = 1 << 22  # of records at a time, unless a window is larger
_AUTO_WINDOWS = 100
_AUTO_STEPS = ["1m", "5m", "15m", "30m", "1h", "3h", "6h", "12h", "1d", "2d", "7d", "30d", "365d"]


class _Part(NamedTuple):
    """A range of whole windows, and about how many rows it has."""

    start: int
    end: int
    n_rows: int


class _Units(TypedDict, total=False):
    n_units: int


class Series:
    def __init__(
        self, rows: StoredRows, scoring: Scoring, step: int | None, budget: Budget
    ) -> None:
        if rows.query.question.rules:
            raise InvalidInput("Rules are for a range of time. Ask the report.", "require")
        if rows.query.data_options.bins or rows.query.question.min_group_size:
            option = "bins" if rows.query.data_options.bins else "min_group_size"
            raise InvalidInput("This option is for a range of time. Ask the report.", option)
        if tables := scoring.selection.tables:
            detail = f"{tables[0].name} is not one number. Ask the report for it."
            raise InvalidInput(detail, "metrics")
        self._rows = rows
        self._scoring = scoring
        self._budget = budget
        self._names = [scorer.name for scorer in scoring.selection.scalars]
        first, last = self._extent()
        self._step = step or _auto_step(last - first)
        budget.spend(SERIES_POINTS, self._most_windows(first, last) * len(self._names))

    def points(self) -> list[SeriesPoint]:
        points: list[SeriesPoint] = []
        parts = list(self._parts())
        for part in self._budget.paced(parts):
            records = self._rows.read(*part)
            if len(records):
                share = min(max(part.n_rows / self._rows.n_rows, 1 / len(parts)), 1)
                budget = self._budget.with_share_of_resampling(share)
                points += self._points(records, len(points), budget)
        return points

    def _points(self, records: Array, n_before: int, budget: Budget) -> Iterator[SeriesPoint]:
        """A point for each metric in each group: a window, or a window's rows of one key."""
        windows = records["timestamp"] // self._step
        columns = {name: in_key_order(each) for name, each in self._rows.keys(records).items()}
        examples, groups = combine([windows, *(column.codes for column in columns.values())])
        budget.spend(SERIES_POINTS, n_before + len(examples) * len(self._names))

        figures = self._figures(records, groups, budget)
        n_labelled, n_unlabelled = self._counts(records, groups, len(examples))
        units = self._units(records, groups, len(examples))
        starts = (windows[examples] * self._step).tolist()
        for group, key in enumerate(budget.paced(keys_at(columns, examples))):
            time = as_datetime(starts[group])
            for name in self._names:
                point: SeriesPoint = {
                    "time": time,
                    "metric": name,
                    **(figures[name].get(group) or undefined(NO_LABELS)),
                    "n_samples": n_labelled[group],
                    "n_unlabelled": n_unlabelled[group],
                    **units[group],
                }
                yield extended(point, key)

    def _figures(
        self, records: Array, groups: Ints, budget: Budget
    ) -> dict[str, dict[int, WindowFigure]]:
        """By metric and group, for the groups that have a labelled row."""
        has_label = ~np.isnan(records["y_true"])
        if not has_label.any():
            return {name: {} for name in self._names}
        scored, codes = factorize(groups[has_label])
        figures = self._scoring.figures(labelled(records), codes, budget)
        return {
            name: dict(zip(scored.tolist(), each, strict=True)) for name, each in figures.items()
        }

    def _counts(self, records: Array, groups: Ints, n_groups: int) -> list[list[int]]:
        """Each group's rows with a label, then its rows without."""
        weights = records[WEIGHT] if self._rows.query.data_options.frequency_weights else None
        slots = groups + n_groups * np.isnan(records["y_true"])
        counts = np.bincount(slots, weights, 2 * n_groups).clip(0, 2**53)
        halves: list[list[int]] = np.rint(counts).astype(np.int64).reshape(2, -1).tolist()
        return halves

    def _units(self, records: Array, groups: Ints, n_groups: int) -> list[_Units]:
        """Each group's units that have a labelled row, if the query names a segment for them."""
        segment = self._rows.query.resample_by
        if segment is None:
            return [{}] * n_groups
        is_unlabelled = np.isnan(records["y_true"])
        units = self._rows.monitor.segment_codes(records, segment)
        distinct, _ = combine([groups, units, is_unlabelled.astype(np.intp)])
        counted = distinct[~is_unlabelled[distinct]]
        return [{"n_units": n} for n in np.bincount(groups[counted], minlength=n_groups).tolist()]

    def _extent(self) -> tuple[int, int]:
        """The times of the first row and the last, as far as the tallies tell."""
        query = self._rows.query
        hours = self._rows.hours
        if not hours:
            return query.start, query.start
        return max(hours[0].first_time, query.start), min(hours[-1].last_time, query.end - 1)

    def _most_windows(self, first: int, last: int) -> int:
        """Windows with no rows are left out, so an hour has no more windows than rows."""

        def spanned(first: int, last: int) -> int:
            return last // self._step - first // self._step + 1

        hours = self._rows.hours
        by_hour = sum(min(spanned(hour.first_time, hour.last_time), hour.n_rows) for hour in hours)
        return min(spanned(first, last), by_hour)

    def _parts(self) -> Iterator[_Part]:
        hours = self._rows.hours
        enough = _PART_BYTES // self._rows.monitor.record.itemsize
        start = self._rows.query.start
        n_rows = 0
        for hour, following in pairwise(hours):
            n_rows += hour.n_rows
            cut = following.first_time // self._step * self._step
            if n_rows >= enough and cut > max(start, hour.first_time):
                yield _Part(start, cut, n_rows)
                start = cut
                n_rows = hour.n_rows if cut <= hour.last_time else 0  # an hour may span the cut
        if hours:
            yield _Part(start, self._rows.query.end, n_rows + hours[-1].n_rows)


def _auto_step(length: int) -> int:
    steps = list(map(duration, _AUTO_STEPS))
    return next((step for step in steps if length <= step * _AUTO_WINDOWS), steps[-1])
