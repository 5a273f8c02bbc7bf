"""Drift of stored rows: their outputs, segments and features against the reference's."""

from collections.abc import Collection, Iterator, Sequence
from typing import cast

import numpy as np

from app.analysis.drift import FEW_ROWS, ColumnDrift, DriftTest, untested
from app.core.arrays import Array
from app.core.columns import Coded, Column
from app.core.drift.profiles import Profile, TextProfile
from app.core.resources import DRIFT_ROWS, SCRATCH, SERIES_POINTS
from app.monitors.monitor_query import column_names
from app.monitors.outputs import output_names, outputs
from app.monitors.record_groups import RecordGroups
from app.monitors.reference import Reference
from app.monitors.stored_rows import StoredRows
from app.monitors.timeline import Timeline
from app.prepare.groups import Key
from app.schemas.monitors import DriftPoint

_MOST_REFERENCE_VALUES = 5_000_000
_MOST_REFERENCE_ROWS = 250_000
_NO_REFERENCE = "The reference has no such rows. Set the monitor's reference to a range that has."
_NO_VALUES = "The reference has no value of it. Set the monitor's reference to a range that has."
_OVERLAP = "Some of these rows are in the reference, so a change shows less, or not at all."
_SMALL_REFERENCE = (
    f"The reference has under {FEW_ROWS} such rows, so only a large change can show. Set the "
    "monitor's reference to a range that has more."
)
_LATE_START = 20  # values that a run of gaps at the start should have had, if it were chance

Profiles = dict[str, Profile]  # by column


class StoredDrift:
    def __init__(
        self,
        rows: StoredRows,
        asked: Sequence[str],
        min_effect: float,
        most_rows: int = _MOST_REFERENCE_ROWS,
    ) -> None:
        self._rows = rows
        self._definition = rows.monitor.definition
        self.names = self._chosen(asked)
        self._test = DriftTest(max(len(self.names), 1), min_effect, rows.budget)
        most_rows = min(most_rows, _MOST_REFERENCE_VALUES // (len(self._definition.features) or 1))
        self.reference: Reference[Profiles] = Reference(rows, most_rows)

    def points(self, timeline: Timeline) -> list[DriftPoint]:
        budget = self._rows.budget
        budget.spend(SERIES_POINTS, timeline.most_windows() * len(self.names))
        points: list[DriftPoint] = []
        for groups, starts, _ in timeline:
            n_points = len(points) + len(groups) * len(self.names)
            budget.spend(SERIES_POINTS, n_points)
            for start, key, drifts in zip(starts, groups.keys, self.drifts(groups), strict=True):
                for drift in drifts:
                    point = cast(DriftPoint, {"time": start, **drift})
                    points.append(timeline.with_key(point, key))
        return points

    def drifts(self, groups: RecordGroups) -> list[list[ColumnDrift]]:
        """Each column in each group."""
        summaries = [self.reference.summary(key, self._profiles) for key in groups.keys]
        drifts: list[list[ColumnDrift]] = [[] for _ in summaries]
        # A feature is read as text or as numbers as its reference was, which may differ by model.
        for text in set(map(_text_columns, summaries)):
            columns = self._columns(groups.records, text)
            for group, profiles in enumerate(summaries):
                if _text_columns(profiles) == text:
                    drifts[group] = self._of_group(groups, group, columns, profiles)
        return drifts

    def _of_group(
        self,
        groups: RecordGroups,
        group: int,
        columns: dict[str, Column],
        profiles: Profiles | None,
    ) -> list[ColumnDrift]:
        members = groups.members[group]
        if profiles is None:
            return [untested(name, len(members), _NO_REFERENCE) for name in self.names]
        is_whole = len(groups) == 1
        drifts = [
            self._test.drift(name, profiles[name], column if is_whole else column.take(members))
            if profiles[name].has_values
            else untested(name, len(members), _NO_VALUES)
            for name, column in columns.items()
        ]
        overlaps = self._overlaps(groups.records["timestamp"][members], groups.keys[group])
        for drift in drifts:
            if overlaps:
                drift.setdefault("note", _OVERLAP)
            elif profiles[drift["column"]].n_rows < FEW_ROWS:
                drift.setdefault("note", _SMALL_REFERENCE)
        return drifts

    def _overlaps(self, times: Array, key: Key) -> bool:
        start, end = self.reference.range_of(key)
        return bool(((times >= start) & (times < end)).any())

    def _profiles(self, groups: RecordGroups) -> Iterator[Profiles]:
        self._rows.budget.check(DRIFT_ROWS, len(groups) * len(self.names))
        columns = self._columns(groups.records, None)
        for members in groups.members:
            by_time = members[groups.records["timestamp"][members].argsort(kind="stable")]
            yield {
                name: self._test.profile(_since_first_logged(column.take(by_time)))
                for name, column in columns.items()
            }

    def _columns(self, records: Array, text: Collection[str] | None) -> dict[str, Column]:
        segments = [name for name in self.names if name in self._definition.segments]
        features = [name for name in self.names if name in self._definition.features]
        columns = self._rows.features(records, features, text)
        columns |= {name: self._rows.segment(records, name) for name in segments}
        columns |= outputs(self._rows.monitor, records, self._rows.budget)
        self._rows.budget.release(SCRATCH)
        return {name: columns[name] for name in self.names}

    def _chosen(self, asked: Sequence[str]) -> list[str]:
        """Within a group, a segment that made the group cannot change."""
        definition = self._definition
        monitor = self._rows.monitor
        # Until the first batch, a monitor may turn out to hold either output.
        own = output_names(monitor) if monitor.inputs.names else ["y_score", "y_pred"]
        known = [*own, *definition.segments, *definition.features]
        usual = [name for name in known if name not in self._rows.query.group_by]
        return column_names(asked, known, "columns") or usual


def _text_columns(profiles: Profiles | None) -> frozenset[str]:
    named = (profiles or {}).items()
    return frozenset(name for name, each in named if isinstance(each, TextProfile))


def _since_first_logged(column: Column) -> Column:
    """A column that was added during the reference must not be held against its own absence."""
    if isinstance(column, Coded):
        has_value = np.array([value is not None for value in column.values])[column.codes]
    else:
        has_value = ~np.isnan(column.array)
    first = int(has_value.argmax())
    if first * has_value[first:].mean() < _LATE_START:
        return column
    return column.take(np.arange(first, len(column)))
