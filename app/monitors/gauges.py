"""The monitors as Prometheus gauges: headline metrics over each one's trailing window."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

import numpy as np
from sqlalchemy import Connection

from app.analysis.label_bias import FEWEST_ROWS
from app.core.arrays import Array, count_codes
from app.core.budget import Budget
from app.core.clock import SECOND, as_datetime, latest_present, now
from app.core.codes import encode
from app.core.errors import LimitExceeded
from app.monitors.label_free_gauges import label_free_gauges, model_label
from app.monitors.monitor_query import trailing_query
from app.monitors.provisional import has_skewed_labels, label_delay
from app.monitors.scoring import Scoring, possible_metrics
from app.monitors.scrape import Gauge, Scrape
from app.monitors.storage import registry
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.stored_records import StoredRecords, has_label
from app.monitors.stored_rows import StoredRows
from app.operations.families import MONITORING
from app.prepare.times import duration
from app.schemas.monitors import MonitorPage

_MOST_SEGMENT_VALUES = 20  # of each segment: those with the most rows in the window


def add_counts(scrape: Scrape, connection: Connection) -> None:
    """The gauges that read no row."""
    for monitor in registry.every(connection):
        page = registry.page(connection, monitor)
        page["last_prediction_time"] = _last_past_time(connection, monitor, page)
        scrape.add_counts(monitor.name, page["n_predictions"], _counts(page))


def add_windows(scrape: Scrape, connection: Connection, budget: Budget) -> None:
    monitors = {each.name: each for each in registry.every(connection)}
    for name in scrape.unmeasured():
        if name in monitors and not scrape.is_finished:
            with suppress(LimitExceeded):
                scrape.add_window(name, _trailing_window(connection, monitors[name], budget))
            budget.release_all()


def _last_past_time(connection: Connection, monitor: Monitor, page: MonitorPage) -> datetime | None:
    """A row that is dated in the future would hide for good that predictions have stopped."""
    present = latest_present()
    last = page["last_prediction_time"]
    if last is None or last < as_datetime(present):
        return last
    hours = StoredRecords(connection, monitor).hours(0, present)
    return as_datetime(min(hours[-1].last_time, present)) if hours else None


def _counts(page: MonitorPage) -> Iterator[Gauge]:
    yield "predictions", {}, page["n_predictions"]
    yield "labelled_predictions", {}, page["n_labelled"]
    yield "unmatched_actuals", {}, page["n_unmatched_actuals"]
    for name, time in (
        ("prediction", page["last_prediction_time"]),
        ("label", page["last_label_time"]),
    ):
        yield f"last_{name}_timestamp_seconds", {}, time.timestamp() if time else None
    yield "window_seconds", {}, duration(page["window"]) / SECOND
    if (first := page["first_prediction_time"]) and (delay := page["label_delay"]):
        yield "labels_due_timestamp_seconds", {}, first.timestamp() + duration(delay) / SECOND


def _trailing_window(connection: Connection, monitor: Monitor, budget: Budget) -> Iterator[Gauge]:
    definition = monitor.definition
    possible = possible_metrics(monitor)
    metrics = [name for name in MONITORING[definition.task].gauges if name in possible]

    def trailing(delay: int) -> StoredRows:
        end = max(now() - delay, 0)
        start = max(end - duration(definition.window), 0)
        query = trailing_query(definition, metrics, start, end if delay else latest_present())
        return StoredRows(connection, monitor, query, budget).by_model()

    latest = trailing(0)
    scoring = Scoring(monitor, latest.query)
    delay = label_delay(definition)
    yield from _measured(trailing(delay) if delay else latest, scoring)
    with suppress(LimitExceeded):  # a reference may be past a limit where the window is not
        yield from label_free_gauges(latest, scoring)


def _measured(rows: StoredRows, scoring: Scoring) -> Iterator[Gauge]:
    records = rows.read_all()
    if not len(records):
        yield "samples", {}, 0
        yield "unlabelled", {}, 0
        return
    models = rows.groups(records)
    for group, key in enumerate(models.keys):
        for name, labels, value in _of_model(rows, scoring, models.records_of(group)):
            yield name, labels | model_label(key), value


def _of_model(rows: StoredRows, scoring: Scoring, records: Array) -> Iterator[Gauge]:
    """A provisional figure is left out, so that no alert can fire on it."""
    definition = rows.monitor.definition
    n_labelled = int(np.count_nonzero(has_label(records)))
    is_provisional = has_skewed_labels(rows.monitor, records, rows.budget)
    yield "samples", {}, n_labelled
    yield "unlabelled", {}, len(records) - n_labelled
    yield "provisional", {}, is_provisional
    if is_provisional or not n_labelled:
        return
    one_group = np.zeros(n_labelled, np.int8)
    for name, (figure,) in scoring.figures(records, one_group, rows.budget).items():
        yield "metric", {"metric": name}, figure["value"]
    for segment in definition.segments:
        if segment != definition.model_segment:
            yield from _by_segment(rows, scoring, records, segment)


def _by_segment(
    rows: StoredRows, scoring: Scoring, records: Array, segment: str
) -> Iterator[Gauge]:
    keys = rows.segment(records, segment)
    is_known = has_label(records)
    sizes = count_codes(keys.codes[is_known], len(keys.values))
    largest = np.argsort(-sizes, kind="stable")[:_MOST_SEGMENT_VALUES]
    is_shown = np.isin(keys.codes, largest)
    shown, groups = encode(keys.codes[is_shown & is_known])
    figures = scoring.figures(rows.where(records, is_shown), groups, rows.budget)
    is_mixed = count_codes(keys.codes, len(sizes)) - sizes >= FEWEST_ROWS
    for group, code in enumerate(shown):
        labels = {"segment": segment, "value": keys.values[code] or ""}
        yield "segment_samples", labels, sizes[code]
        if is_mixed[code] and has_skewed_labels(
            rows.monitor, rows.where(records, keys.codes == code), rows.budget
        ):
            continue
        for name, each in figures.items():
            yield "segment_metric", {**labels, "metric": name}, each[group]["value"]
