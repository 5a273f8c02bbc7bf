"""What the routes ask of the monitors. Each call blocks, and is one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from sqlalchemy import Connection

from app.analysis.answers import Evaluation
from app.core.budget import Budget
from app.core.errors import NotFound
from app.core.messages import listing, quote
from app.core.resources import STORED_ROWS
from app.decoding.query import Parameters
from app.monitors import gauges
from app.monitors.batch import Batch
from app.monitors.definition import Definition
from app.monitors.monitor_query import read_query
from app.monitors.scoring import Scoring, possible_metrics
from app.monitors.scrape import Scrape
from app.monitors.series import Series
from app.monitors.storage import registry, segments
from app.monitors.storage.database import Database, DiskFull
from app.monitors.storage.housekeeping import Housekeeping
from app.monitors.storage.ingestion import Ingestion
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.write_queue import WriteQueue
from app.monitors.stored_rows import StoredRows, labelled
from app.prepare.groups import sorted_keys
from app.schemas.monitor_queries import ReportParameters, SeriesParameters
from app.schemas.monitors import MonitorPage, Receipt, SeriesPoint
from app.settings import Settings

_BYTES_TO_WRITE = 600  # for each row, beside copies of its values


class Store:
    def __init__(self, settings: Settings) -> None:
        database = Database(settings.database_url.get_secret_value())
        self.database = database
        self._housekeeping = Housekeeping(database)
        self._max_monitors = settings.max_monitors
        self._queue_of = lru_cache(settings.max_monitors)(lambda _id: WriteQueue(database))

    def define(self, name: str, definition: Definition) -> bool:
        """Whether the monitor is new."""
        with self.database.writing() as connection:
            registry.lock(connection, name)  # first, so that waiting for it holds up no other
            self.database.exclude_others(connection)
            return registry.define(connection, name, definition, self._max_monitors)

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

    def ingest(self, monitor: Monitor, batch: Batch, key: str | None, budget: Budget) -> Receipt:
        copies = 4 * sum(column.nbytes for column in batch.columns.values())
        budget.reserve(STORED_ROWS, batch.n_rows * _BYTES_TO_WRITE + copies)

        def write(connection: Connection) -> Receipt:
            locked = registry.expire(connection, monitor.current(connection, lock=True))
            return Ingestion(connection, locked, batch, budget).run(key)

        return self._queue_of(monitor.id).submit(write)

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
            return sorted_keys(segments.values(connection, monitor, segment))

    def series(
        self, name: str, named: SeriesParameters, every: Parameters, budget: Budget
    ) -> list[SeriesPoint]:
        with self._snapshot(name) as (connection, monitor):
            query = read_query(named, every, monitor.definition)
            scoring = Scoring(monitor, query)
            rows = StoredRows(connection, monitor, query, budget)
            return Series(rows, scoring, named.step_length(), budget).points()

    def report(
        self, name: str, named: ReportParameters, every: Parameters, budget: Budget
    ) -> Evaluation:
        with self._snapshot(name) as (connection, monitor):
            query = read_query(named, every, monitor.definition)
            scoring = Scoring(monitor, query)
            rows = StoredRows(connection, monitor, query, budget)
            records = labelled(rows.read_all())
        return scoring.report(records, rows.keys(records), budget)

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

    def _find(self, name: str) -> Monitor:
        if not self.database.is_absent:
            with self.database.looking_up() as connection:
                if found := registry.find(connection, name):
                    return found
        raise registry.not_found(name, self.monitors())
