"""What the routes ask of the monitors. Each call blocks, and is one transaction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import Connection

from app.analysis.answers import Comparison, Evaluation
from app.analysis.weak_segments import WeakSegments
from app.core.budget import Budget
from app.core.errors import NotFound, Refusal
from app.core.messages import listing, quote
from app.decoding.query import Parameters
from app.monitors import erasure, gauges
from app.monitors.batch import SentBatch
from app.monitors.batch_writing import write_batches
from app.monitors.export import Export
from app.monitors.models import compare_models
from app.monitors.monitor_query import read_query
from app.monitors.report import report
from app.monitors.row_selection import RowSelection
from app.monitors.scoring import Scoring, possible_metrics
from app.monitors.scrape import Scrape
from app.monitors.series import Series
from app.monitors.storage import dictionary, registry
from app.monitors.storage.database import Database, DiskFull, Snapshot
from app.monitors.storage.housekeeping import Housekeeping
from app.monitors.storage.monitor import Monitor
from app.monitors.stored_drift import StoredDrift
from app.monitors.stored_rows import StoredRows
from app.monitors.stored_search import StoredSearch
from app.monitors.timeline import Timeline
from app.prepare.groups import sorted_keys
from app.schemas.monitor_queries import (
    CompareParameters,
    DriftParameters,
    RangeParameters,
    ReportParameters,
    SearchParameters,
    SeriesParameters,
)
from app.schemas.monitors import DriftPoint, MonitorDefinition, MonitorPage, Receipt, SeriesPoint
from app.schemas.row_queries import ChosenRows, Erasure, ListedRows
from app.settings import Settings


class Store:
    def __init__(self, settings: Settings, cache_bytes: int) -> None:
        database = Database(settings.database_url.get_secret_value(), cache_bytes)
        self.database = database
        self._housekeeping = Housekeeping(database)
        self._max_monitors = settings.max_monitors
        self._rewrites = settings.rewrite_after_erasing

    def define(self, name: str, sent: MonitorDefinition) -> bool:
        """Whether the monitor is new."""
        with self.database.writing() as connection:
            # Waiting for the others with a monitor's lock in hand could be a deadlock.
            if not registry.lock(connection, name):
                self.database.exclude_others(connection)
            return registry.define(connection, name, sent, self._max_monitors)

    def delete(self, name: str) -> None:
        monitor = self._find(name)
        try:
            with self.database.writing() as connection:
                registry.remove(connection, monitor)
        except DiskFull:
            self.database.make_room()
            with self.database.writing() as connection:
                registry.forget(connection, monitor)
            self._housekeeping.recover()

    def monitors(self) -> list[Monitor]:
        if self.database.is_absent:
            return []
        with self.database.looking_up() as connection:
            found = registry.every(connection)
        self._housekeeping.run(found)
        return found

    def monitor(self, name: str) -> Monitor:
        found = self._find(name)
        self._housekeeping.run([found])
        return found

    def ingest(
        self, name: str, batches: Sequence[SentBatch], budget: Budget
    ) -> list[Receipt | Refusal]:
        """Each batch has its own outcome. Those that are sound share one flush to the disk."""
        return write_batches(self.database, self.monitor(name), batches, budget)

    def export(
        self, name: str, declared: ListedRows, given: Parameters, snapshot: Snapshot
    ) -> Export:
        found = self.monitor(name)
        with snapshot.reading() as connection:
            monitor = found.current(connection)
            selection = RowSelection.of(declared, given, monitor.definition)
            return Export.begin(connection, monitor, selection, declared)

    def erase(self, name: str, declared: ChosenRows, given: Parameters, budget: Budget) -> Erasure:
        monitor = self.monitor(name)
        chosen = RowSelection.of(declared, given, monitor.definition)
        erasure.check_is_deliberate(given)
        with self.database.writing() as connection:
            locked = registry.expire(connection, monitor.current(connection, lock=True))
            n_deleted = erasure.erase(connection, locked, chosen, budget)
        self.database.scrub(rewrite=self._rewrites)
        return {"n_deleted": n_deleted}

    def pages(self) -> list[MonitorPage]:
        if not self.monitors():
            return []
        with self.database.reading() as connection:
            return [registry.page(connection, each) for each in registry.every(connection)]

    def page(self, name: str) -> MonitorPage:
        with self._snapshot(name) as (connection, monitor):
            return registry.page(connection, monitor)

    def metrics(self, name: str) -> list[str]:
        return possible_metrics(self.monitor(name))

    def segment_values(self, name: str, segment: str) -> list[str]:
        with self._snapshot(name) as (connection, monitor):
            if not segment.strip():  # a dashboard's variable, where the monitor has no segments
                return []
            if segment not in monitor.definition.segments:
                known = listing(monitor.definition.segments) or "none"
                raise NotFound(f"{quote(segment)} is not a segment. This monitor has {known}.")
            return sorted_keys(dictionary.codes(connection, monitor, segment))

    def series(
        self, name: str, declared: SeriesParameters, given: Parameters, budget: Budget
    ) -> list[SeriesPoint]:
        with self._rows(name, declared, given, budget) as rows:
            return Series(rows.by_model(), Scoring(rows.monitor, rows.query), declared).points()

    def report(
        self, name: str, declared: ReportParameters, given: Parameters, budget: Budget
    ) -> Evaluation:
        with self._rows(name, declared, given, budget) as rows:
            return report(rows, Scoring(rows.monitor, rows.query), declared.estimate)

    def compare(
        self, name: str, declared: CompareParameters, given: Parameters, budget: Budget
    ) -> Comparison:
        with self._rows(name, declared, given, budget) as rows:
            scoring = Scoring(rows.monitor, rows.query)
            return compare_models(rows, scoring, declared.model, declared.baseline)

    def drift(
        self, name: str, declared: DriftParameters, given: Parameters, budget: Budget
    ) -> list[DriftPoint]:
        with self._rows(name, declared, given, budget) as rows:
            by_model = rows.by_model()
            drift = StoredDrift(by_model, declared.columns, declared.min_effect)
            return drift.points(Timeline(by_model, declared))

    def weak_segments(
        self, name: str, declared: SearchParameters, given: Parameters, budget: Budget
    ) -> WeakSegments:
        with self._rows(name, declared, given, budget) as rows:
            search = StoredSearch.read(rows, declared)
        return search.run()

    def scrape_counts(self, scrape: Scrape) -> None:
        """It waits for no housekeeping, which `scrape_windows` does."""
        if not self.database.is_absent:
            with self.database.reading() as connection:
                gauges.add_counts(scrape, connection)

    def scrape_windows(self, scrape: Scrape, budget: Budget) -> None:
        if self.monitors():
            with self.database.reading() as connection:
                gauges.add_windows(scrape, connection, budget)

    @contextmanager
    def _snapshot(self, name: str) -> Iterator[tuple[Connection, Monitor]]:
        monitor = self.monitor(name)
        with self.database.reading() as connection:
            yield connection, monitor.current(connection)

    @contextmanager
    def _rows(
        self, name: str, declared: RangeParameters, given: Parameters, budget: Budget
    ) -> Iterator[StoredRows]:
        with self._snapshot(name) as (connection, monitor):
            query = read_query(declared, given, monitor.definition)
            yield StoredRows(connection, monitor, query, budget)

    def _find(self, name: str) -> Monitor:
        if not self.database.is_absent:
            with self.database.looking_up() as connection:
                if found := registry.find(connection, name):
                    return found
        raise registry.not_found(name, self.monitors())
