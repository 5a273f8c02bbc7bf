"""The monitors' gauges."""

import asyncio
from threading import Event

import numpy as np
from prometheus_client.parser import text_string_to_metric_families

from app.monitors.gauges import _trailing_window
from tests.monitors.support import BINARY, DAY, REGRESSION, Monitor, now
from tests.server.support import Held


def gauges(service, name):
    return gauges_in(service.get("/metrics").text, name)


def gauges_in(text, name):
    """Values by their labels, which are in the order of the labels' names."""
    families = text_string_to_metric_families(text)
    samples = [
        s for each in families if each.name == f"scoreline_monitor_{name}" for s in each.samples
    ]
    return {tuple(v for _, v in sorted(each.labels.items())): each.value for each in samples}


def test_gauges_cover_the_trailing_window_and_omit_what_is_undefined(each_store):
    monitor, times = (
        Monitor(each_store, **BINARY, window="2d"),
        now() - DAY * np.array([3, 1, 1, 0]),
    )
    monitor.predict(id=[1, 2, 3, 4], timestamp=times, y_score=[1, 1, 0, 1], y_true=[0, 1, 1, None])
    figures = gauges(each_store, "metric")
    assert figures["accuracy_score", "model"] == 0.5
    assert ("roc_auc_score", "model") not in figures
    assert gauges(each_store, "samples") == {("model",): 2}
    assert gauges(each_store, "unlabelled") == {("model",): 1}
    assert 0 <= now() / 1000 - gauges(each_store, "last_label_timestamp_seconds")["model",] < 60
    monitor.label(id=[4], y_true=[0])
    assert gauges(each_store, "metric")["roc_auc_score", "model"] == 0.25


def test_only_the_largest_values_of_a_segment_have_gauges(service):
    shops = np.repeat(np.arange(50), np.arange(50))[::-1]
    Monitor(service, **REGRESSION, segments=["shop"]).predict(
        y_true=0 * shops, y_pred=shops, shop=shops
    )
    expected = {("model", "shop", str(shop)): shop for shop in range(30, 50)}
    assert gauges(service, "segment_samples") == expected
    assert gauges(service, "segment_metric")["mean_error", "model", "shop", "41"] == 41


def test_names_stay_text(each_store):
    name, segment, value = 'a"} 1\\ %s', "b'; --\"", 'c"\n\\{é'
    monitor = Monitor(each_store, name, **REGRESSION, segments=[segment])
    monitor.predict(y_true=[1], y_pred=[1], segments={segment: [value]})
    assert gauges(each_store, "segment_samples") == {(name, segment, value): 1}
    assert monitor.series(group_by=segment)[0][segment] == value


def test_a_window_past_the_limit_costs_only_its_own_figures(configure):
    service = configure(max_query_rows=2)
    Monitor(service, "large", **REGRESSION).predict(y_true=[1, 2, 3], y_pred=[1, 2, 3])
    Monitor(service, "small", **REGRESSION).predict(y_true=[1], y_pred=[1])
    Monitor(service, "empty", **BINARY)
    assert gauges(service, "window_measured") == {("empty",): 1, ("large",): 0, ("small",): 1}
    assert gauges(service, "samples") == {("empty",): 0, ("small",): 1}


def test_a_slow_window_costs_neither_the_counts_nor_smaller_monitors(service, monkeypatch):
    """The scrape's time runs out at the moment when the large monitor is reached."""
    timeouts = []
    answered = Event()
    timeout = asyncio.timeout

    def watched_timeout(seconds):
        timeouts.append((asyncio.get_running_loop(), timeout(seconds)))
        return timeouts[-1][1]

    def slow_window(connection, monitor, budget):
        if monitor.name == "large":
            loop, running = timeouts[0]
            loop.call_soon_threadsafe(running.reschedule, 0)
            answered.wait(20)
        return _trailing_window(connection, monitor, budget)

    Monitor(service, "large", **REGRESSION).predict(y_true=[1, 2, 3], y_pred=[1, 2, 3])
    Monitor(service, "small", **REGRESSION).predict(y_true=[1], y_pred=[1])
    monkeypatch.setattr("asyncio.timeout", watched_timeout)
    monkeypatch.setattr("app.monitors.gauges._trailing_window", slow_window)
    text = service.get("/metrics").text
    answered.set()
    assert "scoreline_store_up 1" in text
    assert gauges_in(text, "predictions") == {("large",): 3, ("small",): 1}
    assert gauges_in(text, "window_measured") == {("large",): 0, ("small",): 1}
    assert gauges_in(text, "samples") == {("small",): 1}


def test_slow_reads_do_not_cost_the_counts(tmp_path, monkeypatch):
    service = Held(database_url=f"sqlite:///{tmp_path}/scoreline.db")
    Monitor(service, **REGRESSION).predict(y_true=[1], y_pred=[1])
    monkeypatch.setattr("app.routes.prometheus._MONITORS_TIMEOUT", 1)
    text = service.during(["store_read"] * 6, lambda http: http.get("/metrics")).text
    assert gauges_in(text, "predictions") == {("model",): 1}
    assert gauges_in(text, "window_measured") == {("model",): 0}
