"""A monitor as a client sees it, a PostgreSQL of the tests' own, and the expected figures."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from urllib.parse import quote

import numpy as np
import psycopg
import pytest
from sklearn import metrics

from tests.support import free_port, program

HOUR, DAY = 3_600_000, 86_400_000
START = 1_767_225_600_000  # 2026-01-01
BINARY = {"task": "classification", "labels": [0, 1]}
REGRESSION = {"task": "regression"}


class Monitor:
    """`http` is a `Client` or an httpx client."""

    def __init__(self, http, name="model", **definition):
        self.http, self.path = http, f"/v1/monitors/{quote(name, safe='')}"
        if definition:
            ok(self.define(**definition))

    def define(self, **definition):
        return self.http.request("PUT", self.path, json=definition)

    def post(self, route, key=None, **fields):
        content = json.dumps(fields, default=lambda value: value.tolist())
        headers = {"Idempotency-Key": key} if key else {}
        return self.http.post(f"{self.path}/{route}", content=content, headers=headers)

    def predict(self, **fields):
        return ok(self.post("predictions", **fields))

    def label(self, **fields):
        return ok(self.post("actuals", **fields))

    def get(self, route="", **parameters):
        return self.http.get(f"{self.path}/{route}".rstrip("/"), params=parameters)

    def page(self):
        return ok(self.get())

    def series(self, **parameters):
        return ok(self.get("series", **parameters))

    def report(self, **parameters):
        return ok(self.get("report", **parameters))


def ok(response):
    assert response.is_success, response.text
    return response.json()


def refusal(response, status=422):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    return response.json()["detail"]


def rfc3339(time):
    return datetime.fromtimestamp(time / 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def now():
    return int(time.time() * 1000)


def eventually(check, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.1)
    return found


class Ledger:
    """What a monitor of scores should hold, kept in two dictionaries."""

    def __init__(self):
        self.predictions, self.actuals, self.settled = {}, {}, set()

    def predict(self, id, timestamp, y_score, y_true=None):
        self.predictions.update(zip(id, zip(timestamp, y_score, strict=True), strict=True))
        sent = zip(id, y_true or (), strict=bool(y_true))
        self.actuals.update((k, v) for k, v in sent if v is not None and k not in self.settled)

    def label(self, id, y_true):
        self.actuals.update(zip(id, y_true, strict=True))
        self.settled.update(id)

    def check(self, monitor):
        page, labelled = monitor.page(), self.actuals.keys() & self.predictions.keys()
        assert page["n_predictions"] == len(self.predictions)
        assert page["n_labelled"] == len(labelled)
        assert page["n_unmatched_actuals"] == len(self.actuals) - len(labelled)
        points = monitor.series(metrics="f1_score,roc_auc_score", step="1d")
        fields = "time", "metric", "n_samples", "n_unlabelled", "value"
        assert [tuple(point[name] for name in fields) for point in points] == list(self._daily())

    def _daily(self):
        rows = [(*row, self.actuals.get(id, np.nan)) for id, row in self.predictions.items()]
        times, scores, truth = np.array(rows).T
        for day in np.unique(times // DAY):
            within = times // DAY == day
            known = within & ~np.isnan(truth)
            for name, value in (
                ("f1_score", metrics.f1_score(truth[known], scores[known] >= 0.5)),
                ("roc_auc_score", metrics.roc_auc_score(truth[known], scores[known])),
            ):
                counts = known.sum(), (within & ~known).sum()
                yield rfc3339(day * DAY), name, *counts, pytest.approx(value, rel=1e-12)


def random_batch(random, ids, size, days=3):
    """Predictions, some with their truth, or actuals, for some of the ids."""
    fields = {"id": random.choice(ids, size, replace=False).tolist()}
    truth = random.integers(2, size=size).tolist()
    if random.random() < 0.4:
        return "label", fields | {"y_true": truth}
    # Few distinct hours, so that a repeat often stays in its own, and an hour takes many blocks.
    times = START + random.integers(days, size=size) * DAY + random.integers(2 * HOUR, size=size)
    fields |= {"timestamp": times.tolist(), "y_score": random.random(size).round(2).tolist()}
    return "predict", fields | {"y_true": [y if random.random() < 0.3 else None for y in truth]}


class Postgres:
    def __init__(self):
        self.bin = Path(program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).parent
        self.folder, self.port, self._names = tempfile.mkdtemp(), free_port(), count()
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--auth=trust", "--username=test", "--encoding=UTF8", "--no-sync")

    def start(self):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", f"{self.folder}/log")

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def url(self, database):
        return f"postgresql://test@127.0.0.1:{self.port}/{database}"

    def new_database(self, encoding="UTF8"):
        name = f"scoreline_{next(self._names)}"
        options = "" if encoding == "UTF8" else f"ENCODING {encoding} LOCALE 'C' TEMPLATE template0"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def _run(self, name, *arguments):
        command = [self.bin / name, "-D", f"{self.folder}/data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)
