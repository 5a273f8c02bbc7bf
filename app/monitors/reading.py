"""Reading a monitor: a query is planned from the blocks' tallies, then run on one snapshot."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from sqlalchemy import Connection

from app.core.arrays import Array, Ints, combine, stable_order
from app.core.errors import InvalidInput
from app.core.evaluation import Answer
from app.core.limits import Limits
from app.decoding.columns import Coded
from app.monitors import segments
from app.monitors.blocks import Blocks, Hour, where
from app.monitors.monitor import Monitor
from app.monitors.scoring import NO_LABELS, Scorer, decoded, undefined
from app.schemas.groups import sorted_keys
from app.schemas.monitor_queries import Query, filter_values
from app.schemas.monitors import SeriesPoint
from app.schemas.times import as_datetime, duration
from app.server.memory import reserve
from app.settings import Settings

_PART_BYTES = 1 << 22  # of records at a time, unless a window is larger
_BYTES_TO_GROUP = 48  # for each row; the core reserves what scoring takes
_BYTES_PER_POINT = 700
_AUTO_WINDOWS = 100
_AUTO_STEPS = ["1m", "5m", "15m", "30m", "1h", "3h", "6h", "12h", "1d", "2d", "7d", "30d", "365d"]


class Reading:
    """The rows that a query asks for, and its scorer."""

    def __init__(
        self, connection: Connection, monitor: Monitor, query: Query, settings: Settings
    ) -> None:
        self.monitor = monitor
        self.query = query
        self.settings = settings
        self.scorer = Scorer(monitor, query.options, settings.limits)
        self._blocks = Blocks(connection, monitor)
        self.hours = self._blocks.hours(query.start, query.end)
        self.n_rows = sum(hour.n_rows for hour in self.hours)
        settings.check("max_query_rows", self.n_rows, "rows", "Ask for a shorter range.")
        named = {*query.filters, *query.group_by}
        self._values = {name: segments.values(connection, monitor, name) for name in named}

    def report(self) -> Answer:
        records = self.records(self.query.start, self.query.end, self.n_rows)
        records = where(records, ~np.isnan(records["y_true"]))
        return self.scorer.report(records, self.keys(records) if len(records) else {})

    def records(self, start: int, end: int, n_rows: int) -> Array:
        """Those in a range of about `n_rows` that pass the filters."""
        reserve("stored rows", n_rows * (2 * self.monitor.record.itemsize + _BYTES_TO_GROUP))
        records = self._blocks.read(start, end)
        for name, texts in self.query.filters.items():
            values = self._values[name]
            wanted = {each for text in texts for each in filter_values(text, set(values))}
            is_wanted = np.array([value in wanted for value in values], bool)
            records = where(records, is_wanted[self._codes(records, name)])
        return records

    def keys(self, records: Array) -> dict[str, Coded]:
        """The columns of `group_by`, for one record or more."""
        names = self.query.group_by
        return {name: decoded(self._codes(records, name), self._values[name]) for name in names}

    def _codes(self, records: Array, segment: str) -> Array:
        return records["segments"][:, self.monitor.place_of(segment)]


class Series:
    """Scored a few windows at a time, so that memory follows the largest and not the range."""

    def __init__(self, reading: Reading, step: int | None) -> None:
        self.reading = reading
        self.query = reading.query
        self.names = [ask.metric.name for ask in reading.scorer.selection.asks]
        for ask in reading.scorer.selection.asks:
            if not ask.metric.is_scalar:
                detail = f"{ask.metric.name} is not one number. Ask the report for it."
                raise InvalidInput(detail, "metrics")
        first, last = self._extent()
        self.step = step or _auto_step(last - first)
        by_hour = (min(self._n_windows(h.first_time, h.last_time), h.n_rows) for h in reading.hours)
        self._check_points(min(self._n_windows(first, last), sum(by_hour)) * len(self.names))

    def points(self) -> list[SeriesPoint]:
        points: list[SeriesPoint] = []
        parts = list(self._parts())
        limits = self.reading.settings.limits
        for start, end, n_rows in parts:
            share = max(n_rows / self.reading.n_rows, 1 / len(parts))
            work = round(limits.max_bootstrap_work * min(share, 1))
            if len(records := self.reading.records(start, end, n_rows)):
                points += self._points(
                    records, replace(limits, max_bootstrap_work=work), len(points)
                )
        return points

    def _points(self, records: Array, limits: Limits, n_before: int) -> list[Any]:
        """A point for each metric in each group: a window, or a window's part with one key."""
        windows = records["timestamp"] // self.step
        keys = {name: sorted_keys(each) for name, each in self.reading.keys(records).items()}
        examples, groups = combine([windows, *(each.codes for each in keys.values())])
        self._check_points(n_before + len(examples) * len(self.names))
        labelled = _labelled_in_order(records, groups)
        sizes = np.bincount(groups[labelled], minlength=len(examples))
        n_samples, n_unlabelled = self._counts(records, groups, len(examples))
        figures = {}
        if sizes.any():
            _check_counts(self.reading.monitor, len(sizes), limits)
            figures = self.reading.scorer.figures(records.take(labelled), sizes[sizes > 0], limits)
        found = {name: iter(each) for name, each in figures.items()}
        return [
            {
                "time": as_datetime(int(windows[row]) * self.step),
                "metric": name,
                **(next(found[name]) if has_labels else undefined(NO_LABELS)),
                "n_samples": size,
                "n_unlabelled": rest,
                **{segment: each.values[each.codes[row]] for segment, each in keys.items()},
            }
            for row, has_labels, size, rest in zip(
                examples, sizes > 0, n_samples, n_unlabelled, strict=True
            )
            for name in self.names
        ]

    def _counts(self, records: Array, groups: Ints, n_groups: int) -> list[list[int]]:
        """Each group's rows with a label, and without."""
        slots = groups + n_groups * np.isnan(records["y_true"])
        counts = np.bincount(slots, self.reading.scorer.counts(records), 2 * n_groups)
        return [list(map(round, half)) for half in counts.clip(0, 2**53).reshape(2, -1).tolist()]

    def _n_windows(self, first: int, last: int) -> int:
        return last // self.step - first // self.step + 1

    def _extent(self) -> tuple[int, int]:
        hours = self.reading.hours or [Hour(0, self.query.start, self.query.start)]
        return max(hours[0].first_time, self.query.start), min(
            hours[-1].last_time, self.query.end - 1
        )

    def _parts(self) -> Iterator[tuple[int, int, int]]:
        """Ranges of whole windows that cover the query, and about how many rows each has."""
        hours = self.reading.hours
        start = self.query.start
        n_rows = 0
        enough = _PART_BYTES // self.reading.monitor.record.itemsize
        for hour, following in pairwise(hours):
            n_rows += hour.n_rows
            cut = following.first_time // self.step * self.step
            if n_rows >= enough and cut > max(start, hour.first_time):
                yield start, cut, n_rows
                start = cut
                n_rows = hour.n_rows if cut <= hour.last_time else 0
        if hours:
            yield start, self.query.end, n_rows + hours[-1].n_rows

    def _check_points(self, n_points: int) -> None:
        alternative = "Use a longer step, a shorter range, or fewer metrics or groups."
        self.reading.settings.check("max_series_points", n_points, "points", alternative)
        reserve("points", n_points * _BYTES_PER_POINT)


def _auto_step(length: int) -> int:
    steps = list(map(duration, _AUTO_STEPS))
    return next((step for step in steps if length <= step * _AUTO_WINDOWS), steps[-1])


def _labelled_in_order(records: Array, groups: Ints) -> Ints:
    labelled = np.flatnonzero(~np.isnan(records["y_true"]))
    own = groups[labelled]
    return labelled if (own[1:] >= own[:-1]).all() else labelled[stable_order(own)]


def _check_counts(monitor: Monitor, n_groups: int, limits: Limits) -> None:
    cells = 4 * n_groups * len(monitor.definition.labels or ())
    limits.check("max_cells", cells, "counts for the classes of all windows", "Use a longer step.")
