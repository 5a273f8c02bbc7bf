"""Metrics over time."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from app.analysis.answers import extended
from app.analysis.estimates import Estimated
from app.analysis.windows import WindowFigure, undefined
from app.core.arrays import combine
from app.core.codes import encode
from app.core.errors import InvalidInput
from app.core.resources import NUMBERS, RECORDS, SCRATCH, SERIES_POINTS
from app.monitors.estimation import Estimation
from app.monitors.monitor_query import MonitorQuery
from app.monitors.provisional import why_provisional
from app.monitors.record_groups import RecordGroups
from app.monitors.scoring import NO_LABELS, Scoring
from app.monitors.stored_rows import StoredRows
from app.monitors.timeline import Timeline, Windows
from app.prepare.groups import Key
from app.schemas.monitor_queries import SeriesParameters
from app.schemas.monitors import SeriesPoint


class Series:
    def __init__(self, rows: StoredRows, scoring: Scoring, declared: SeriesParameters) -> None:
        _refuse_what_needs_a_report(rows.query, scoring)
        self._rows = rows
        self._scoring = scoring
        self._budget = rows.budget
        self._names = [scorer.name for scorer in scoring.selection.scalars]
        self._timeline = Timeline(rows, declared)
        self._estimation = Estimation(rows, scoring) if declared.estimate else None
        self._budget.spend(SERIES_POINTS, self._timeline.most_windows() * len(self._names))

    def points(self) -> list[SeriesPoint]:
        points: list[SeriesPoint] = []
        for windows in self._timeline:
            self._budget.spend(SERIES_POINTS, len(points) + len(windows.groups) * len(self._names))
            points += self._points(windows)
            self._budget.release(RECORDS, NUMBERS)  # only the points stay
        return points

    def _points(self, windows: Windows) -> Iterator[SeriesPoint]:
        """A point for each metric in each group."""
        groups = windows.groups
        figures = self._figures(windows)
        estimates = self._estimation.estimates(groups) if self._estimation else {}
        reasons = why_provisional(self._rows.monitor, groups, self._budget)
        frequency_weights = self._rows.query.data_options.frequency_weights
        n_labelled, n_unlabelled = groups.counts(frequency_weights=frequency_weights)
        units = self._units(groups)
        reserved = Estimated.__optional_keys__ if estimates else ()
        for group, key in enumerate(self._budget.paced(groups.keys)):
            for name in self._names:
                figure = figures[name].get(group) or undefined(NO_LABELS)
                point: SeriesPoint = {
                    "time": windows.starts[group],
                    "metric": name,
                    "value": figure["value"],
                    "lower": None if reasons[group] else figure["lower"],
                    "upper": None if reasons[group] else figure["upper"],
                    "n_samples": n_labelled[group],
                    "n_unlabelled": n_unlabelled[group],
                    "provisional": reasons[group] is not None,
                }
                if units:
                    point["n_units"] = units[group]
                if remark := figure.get("note") or reasons[group]:
                    point["note"] = remark
                if estimates:
                    point = extended(point, estimates[name][group])
                yield self._timeline.with_key(_without_name_clash(point, key), key, reserved)

    def _figures(self, windows: Windows) -> dict[str, dict[int, WindowFigure]]:
        """By metric and group, for the groups that have a labelled row."""
        groups = windows.groups
        if not groups.has_label.any():
            return {name: {} for name in self._names}
        scored, codes = encode(groups.codes[groups.has_label])
        budget = self._budget.with_share_of_resampling(windows.share)
        figures = self._scoring.figures(groups.records, codes, budget)
        return {
            name: dict(zip(scored.tolist(), each, strict=True)) for name, each in figures.items()
        }

    def _units(self, groups: RecordGroups) -> list[int]:
        """Each group's units that have a labelled row, if the query names a segment for them."""
        segment = self._rows.query.resample_by
        if segment is None:
            return []
        units = self._rows.segment(groups.records, segment).codes
        self._budget.reserve(SCRATCH, 72 * len(units))
        distinct, _ = combine([groups.codes, units, groups.has_label.astype(np.intp)])
        counted = groups.codes[distinct[groups.has_label[distinct]]]
        counts: list[int] = np.bincount(counted, minlength=len(groups)).tolist()
        return counts


def _refuse_what_needs_a_report(query: MonitorQuery, scoring: Scoring) -> None:
    if query.question.rules:
        raise InvalidInput("Rules are for a range of time. Ask the report.", "require")
    if query.data_options.bins or query.question.min_group_size:
        option = "bins" if query.data_options.bins else "min_group_size"
        raise InvalidInput("This option is for a range of time. Ask the report.", option)
    if tables := scoring.selection.tables:
        detail = f"{tables[0].name} is not one number. Ask the report for it."
        raise InvalidInput(detail, "metrics")


def _without_name_clash(point: SeriesPoint, key: Key) -> SeriesPoint:
    """A stored monitor may have a segment named `provisional`, whose column keeps that name."""
    if "provisional" not in key:
        return point
    renamed = {"provisional": "is_provisional"}
    return cast(SeriesPoint, {renamed.get(name, name): each for name, each in point.items()})
