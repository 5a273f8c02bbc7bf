"""The monitors as Prometheus gauges: headline metrics over each one's trailing window."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from sqlalchemy import Connection

from app.core.arrays import Array, factorize
from app.core.budget import Budget
from app.core.clock import MINUTE, SECOND, now
from app.core.columns import Coded
from app.core.errors import LimitExceeded
from app.monitors.monitor_query import trailing_query
from app.monitors.scoring import Scoring, possible_metrics
from app.monitors.scrape import Gauge, Scrape
from app.monitors.storage import registry
from app.monitors.storage.blocks import where
from app.monitors.storage.monitor import Monitor
from app.monitors.stored_rows import StoredRows, labelled
from app.operations.families import MONITORING
from app.prepare.times import duration
from app.schemas.monitors import MonitorPage

_MOST_SEGMENT_VALUES = 20  # of each segment: those with the most rows in the window
_CLOCK_SKEW = 5 * MINUTE


def add_counts(scrape: Scrape, connection: Connection) -> None:
    """The gauges that read no row."""
    for monitor in registry.every(connection):
        page = registry.page(connection, monitor)
        scrape.add_counts(monitor.name, page["n_predictions"], _counts(page))


def add_windows(scrape: Scrape, connection: Connection, budget: Budget) -> None:
    monitors = {each.name: each for each in registry.every(connection)}
    for name in scrape.unmeasured():
        if name in monitors and not scrape.is_finished:
            with suppress(LimitExceeded):
                scrape.add_window(name, _trailing_window(connection, monitors[name], budget))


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


def _trailing_window(connection: Connection, monitor: Monitor, budget: Budget) -> Iterator[Gauge]:
    definition = monitor.definition
    possible = possible_metrics(monitor)
    metrics = [name for name in MONITORING[definition.task].gauges if name in possible]
    start = max(now() - duration(definition.window), 0)
    query = trailing_query(definition, metrics, start, now() + _CLOCK_SKEW)
    rows = StoredRows(connection, monitor, query, budget)
    every = rows.read_all()
    records = labelled(every)
    yield "samples", {}, len(records)
    yield "unlabelled", {}, len(every) - len(records)
    if not len(records):
        return
    scoring = Scoring(monitor, query)
    one_group = np.zeros(len(records), np.intp)
    for name, (figure,) in scoring.figures(records, one_group, budget).items():
        yield "metric", {"metric": name}, figure["value"]
    for segment, keys in rows.keys(records).items():
        yield from _by_segment(scoring, records, segment, keys, budget)


def _by_segment(
    scoring: Scoring, records: Array, segment: str, keys: Coded, budget: Budget
) -> Iterator[Gauge]:
    sizes = np.bincount(keys.codes)
    largest = np.argsort(-sizes, kind="stable")[:_MOST_SEGMENT_VALUES]
    is_shown = np.isin(keys.codes, largest)
    shown, groups = factorize(keys.codes[is_shown])
    figures = scoring.figures(where(records, is_shown), groups, budget)
    for group, code in enumerate(shown):
        labels = {"segment": segment, "value": keys.values[code]}
        yield "segment_samples", labels, sizes[code]
        for name, each in figures.items():
            yield "segment_metric", {**labels, "metric": name}, each[group]["value"]
