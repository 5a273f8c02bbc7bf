"""The files in deploy/, run by the real programs. Only their addresses and paths are replaced."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace

import httpx
import pytest
import yaml

from tests.monitors import grafana
from tests.monitors.support import DAY, REGRESSION, Monitor, eventually, now, ok, refusal
from tests.server.support import answer, connected
from tests.support import ROOT, free_port, program, serve

pytestmark = pytest.mark.system

DEPLOY = ROOT / "deploy"
ODD_NAME = 'a "quoted\\" name'
HOSTS = ["127.0.0.1", "127.0.0.2"]  # as in Docker, replicas differ in their address alone


@contextmanager
def running(command, port, **options):
    def answers():
        with suppress(httpx.TransportError):
            return http.get("/-/ready").status_code != 503

    with (
        subprocess.Popen(command) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, **options) as http,
    ):
        try:
            eventually(answers)
            yield http
        finally:
            process.terminate()


class Dns:
    """Stands for Docker's: the name `scoreline` has the addresses of the replicas that are up."""

    def __init__(self, folder, hosts):
        self.port = free_port()
        self.file = folder / "hosts"
        self.write(hosts)
        options = (
            "--no-daemon --conf-file --no-resolv --no-hosts --local=/#/ --bind-interfaces "
            f"--listen-address=127.0.0.1 --port={self.port} --addn-hosts={self.file}"
        )
        command = [program("dnsmasq", "/usr/sbin"), *options.split()]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        self.wait_until_read()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()

    def change(self, hosts):
        self.write(hosts)
        self.process.send_signal(signal.SIGHUP)
        self.wait_until_read()

    def write(self, hosts):
        self.file.write_text("".join(f"{host} scoreline\n" for host in hosts))

    def wait_until_read(self):
        assert any(f"read {self.file}" in line for line in self.process.stderr)


def nginx(folder, dns, replica_port):
    port = free_port()
    site = (DEPLOY / "nginx.conf").read_text()
    site = site.replace("127.0.0.11", f"127.0.0.1:{dns.port}")
    site = site.replace("scoreline:8000", f"scoreline:{replica_port}")
    site = site.replace("listen 8000", f"listen 127.0.0.1:{port}")
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    paths = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}} "
        f"http {{ access_log off; {paths} {site} }}"
    )
    command = [program("nginx", "/usr/sbin"), "-e", "stderr", "-c", folder / "nginx.conf"]
    return running(command, port, headers={"Authorization": "Bearer write"})


def prometheus(folder, addresses):
    port, config = free_port(), yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    (folder / "token").write_text("read")
    config["global"] = {"scrape_interval": "2s", "evaluation_interval": "2s"}
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    (job,) = config["scrape_configs"]
    job["authorization"]["credentials_file"] = str(folder / "token")
    job["static_configs"], job["dns_sd_configs"] = [{"targets": addresses}], []
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    options = f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/tsdb"
    return running(
        [program("prometheus"), *options, f"--web.listen-address=127.0.0.1:{port}"], port
    )


@pytest.fixture(scope="module")
def stack(postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deploy")
    settings = {"database_url": postgres.new_database(), "token": "write", "read_token": "read"}
    port = free_port()
    with (
        serve(folder, host=HOSTS[0], port=port, **settings),
        serve(folder, host=HOSTS[1], port=port, **settings),
        Dns(folder, HOSTS) as dns,
    ):
        addresses = [f"{host}:{port}" for host in HOSTS]
        with nginx(folder, dns, port) as front:
            command = [sys.executable, "-m", "app", "demo", "--url", str(front.base_url)]
            subprocess.run(
                command, cwd=ROOT, env=os.environ | {"SCORELINE_TOKEN": "write"}, check=True
            )
            Monitor(front, ODD_NAME, **REGRESSION).predict(y_true=[1], y_pred=[3])
            segmented = Monitor(front, "a&b #1", **REGRESSION, segments=[ODD_NAME])
            segmented.predict(y_true=[1], y_pred=[3], segments={ODD_NAME: ["50% & more"]})
            segments = {"version": ["v1", "v2"], "region": ["south", "north"]}
            two = Monitor(front, "two", **REGRESSION, segments=list(segments))
            two.predict(y_true=[1, 1], y_pred=[3, 4], segments=segments)
            with prometheus(folder, addresses) as scraper:
                yield SimpleNamespace(front=front, prometheus=scraper)


def promql(stack, query):
    answer = ok(stack.prometheus.get("/api/v1/query", params={"query": query}))
    return [float(each["value"][1]) for each in answer["data"]["result"]]


def test_the_alert_rules():
    command = [program("promtool"), "test", "rules", ROOT / "tests/monitors/alerts_test.yml"]
    subprocess.run(command, check=True)


def test_promtool_accepts_the_exposition(stack):
    text = stack.front.get("/metrics").text
    assert "scoreline_monitor_segment_metric" in text
    subprocess.run([program("promtool"), "check", "metrics"], input=text.encode(), check=True)


def test_prometheus_scrapes_both_replicas_behind_nginx(stack):
    error = f'scoreline_monitor_metric{{metric="mean_error", monitor={json.dumps(ODD_NAME)}}}'
    eventually(lambda: promql(stack, error) == [2, 2])
    served = 'sum by (instance) (scoreline_http_requests_total{route=~"/v1/monitors.*"})'
    assert len(promql(stack, served)) == 2
    eventually(lambda: promql(stack, 'scoreline:quality{monitor="demo", value="south"}'))


def test_the_demo_degrades_in_one_region(stack):
    demo = Monitor(stack.front, "demo")
    asked = {"metrics": "roc_auc_score", "group_by": "region", "from": now() - 6 * DAY}
    groups = demo.report(**asked)["groups"]
    areas = {each["key"]["region"]: each["metrics"]["roc_auc_score"]["value"] for each in groups}
    assert areas.pop("south") < min(areas.values()) - 0.2
    assert 0.9 < demo.page()["label_coverage"] < 0.95


def test_the_demo_has_a_fault_that_shows_before_its_labels(stack):
    demo = Monitor(stack.front, "demo")
    latest = {"from": now() - DAY}
    before = demo.report(to=now() - 20 * DAY)["metrics"]["accuracy_score"]["value"]
    accuracy = demo.report(**latest)["metrics"]["accuracy_score"]
    assert accuracy["value"] is None
    assert accuracy["estimate_upper"] < before - 0.05
    drift = ok(demo.get("drift", **latest, step="1000d"))
    assert [row["column"] for row in drift if row["drifted"]] == ["y_score", "income"]
    eventually(lambda: promql(stack, 'scoreline_monitor_drifted{column="income"} == 1'))


def test_nginx_follows_replicas_that_stop_return_and_move(tmp_path):
    def is_served():
        return front.get("/health/ready").is_success

    port = free_port()
    with Dns(tmp_path, HOSTS) as dns, ExitStack() as later:
        with serve(tmp_path, port=port):
            front = later.enter_context(nginx(tmp_path, dns, port))
            assert all(is_served() for _ in range(10))  # though the second replica is down
        response = front.post("/v1/regression/r2_score", json={})
        assert "No replica" in refusal(response, 503)
        assert response.headers["retry-after"]
        with serve(tmp_path, port=port):
            assert is_served()
            assert "proxy" in refusal(front.get("/v1/monitors"), 403)
        with serve(tmp_path, host="127.0.0.3", port=port):
            dns.change(["127.0.0.3"])
            eventually(is_served)


def test_nginx_passes_a_long_address_and_refuses_in_json(stack):
    demo = Monitor(stack.front, "demo")
    assert demo.series(**{"segment.region": ",".join(["south", *map(str, range(2000))])})
    refusal(stack.front.get("/v1/monitors", headers={"X-Long": "a" * 132_000}), 431)
    with connected(SimpleNamespace(url=str(stack.front.base_url))) as line:
        line.sendall(b"GET /%b HTTP/1.1\r\nHost: localhost\r\n\r\n" % (b"a" * 132_000))
        refusal(answer(line), 431)


def test_each_replica_has_a_memory_limit():
    overlay = yaml.load((DEPLOY / "compose.yml").read_text(), yaml.BaseLoader)
    assert overlay["services"]["scoreline"]["deploy"]["resources"]["limits"]["memory"]


@pytest.mark.parametrize(
    ("picked", "lines"),
    [
        ({"monitor": "demo"}, {"east", "north", "south", "west"}),
        ({"monitor": "demo", "segment": "plan", "value": "paid"}, {"free", "paid"}),
        ({"monitor": ODD_NAME, "metric": "mean_error"}, {"all"}),
        ({"monitor": "a&b #1", "metric": "mean_error", "value": "50% & more"}, {"50% & more"}),
        ({"monitor": "two", "metric": "mean_error", "model": "v2"}, {"north"}),
    ],
    ids=["default", "filtered", "no segments", "odd names", "two models"],
)
def test_every_panel_of_the_monitor_has_figures(stack, picked, lines):
    chosen = grafana.choices(stack.front, **picked)
    panels = {title: grafana.rows_of(stack.front, q, chosen) for title, q in queries("scoreline")}
    for title, rows in panels.items():
        assert rows, title
        for column in rows[0].keys() - (
            {"lower", "upper", "estimate"} if len(rows) == 1 else set()
        ):
            assert any(row[column] is not None for row in rows), (title, column)
    assert {row["segment"] for row in panels["$metric by $segment"]} == lines
    counts = panels["Labelled and unlabelled rows"]
    n_labelled = Monitor(stack.front, chosen["monitor"]).page()["n_labelled"]
    share = sum(row["labelled"] for row in counts) / n_labelled
    expected = {"paid": 0.3, "v2": 0.5}.get(picked.get("value") or picked.get("model"), 1)
    assert share == pytest.approx(expected, abs=0.02)


def test_every_panel_of_prometheus_has_figures(stack):
    for _, target in queries("prometheus"):
        query = grafana.interpolated(target["expr"], {"monitor": "demo"})
        eventually(lambda query=query: promql(stack, query))


def queries(source):
    panels = [each for each in grafana.DASHBOARD["panels"] if each["datasource"]["uid"] == source]
    assert panels
    return [(panel["title"], *panel["targets"]) for panel in panels]
