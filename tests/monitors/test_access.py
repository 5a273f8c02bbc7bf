"""Who may read and write the monitors."""

import pytest

from tests.monitors.support import REGRESSION, Monitor, ok, refusal
from tests.server.support import answer, connected

METRIC = {"y_true": [1], "y_pred": [1]}


def calls(service):
    """Every operation on monitors that the OpenAPI document has."""
    return [
        (method.upper(), path.format(name="model", segment="region"), operation)
        for path, operations in service.app.openapi()["paths"].items()
        if path.startswith("/v1/monitors")
        for method, operation in operations.items()
    ]


def bearer(token):
    return {"Authorization": f"Bearer {token}".encode()}


def test_with_a_token_set_every_route_needs_it(configure):
    service = configure(token="write", read_token="read")
    assert len(calls(service)) == 15
    for method, path, operation in calls(service):
        assert operation["security"] == [{"token": []}]
        for headers in ({}, bearer("writ"), bearer("é"), {"Authorization": "Basic write"}):
            response = service.request(method, path, headers=headers)
            refusal(response, 401)
            assert response.headers["www-authenticate"] == "Bearer"
        is_refused = service.request(method, path, headers=bearer("read")).status_code == 403
        assert is_refused == (method != "GET")
        assert service.request(method, path, headers=bearer("write")).status_code not in (401, 403)


def test_a_read_token_alone_opens_no_writes(configure):
    service = configure(read_token="read")
    refusal(Monitor(service).define(**REGRESSION), 401)
    refusal(service.request("PUT", "/v1/monitors/a", json=REGRESSION, headers=bearer("read")), 403)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "example.com"])
def test_without_a_token_a_public_address_serves_only_metrics(configure, host):
    service = configure(host=host)
    for method, path, _ in calls(service):
        assert "SCORELINE_TOKEN" in refusal(service.request(method, path), 403)
    assert service.result("regression/mean_squared_error", **METRIC)["value"] == 0


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8000"}, 200),
        ({"Host": "[::1]:8000", "Origin": "http://[::1]:8000"}, 200),
        ({"Origin": "https://listed.example"}, 200),
        ({"Host": "example.com"}, 403),
        ({"Host": "localhost.example.com"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "https://example.com"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_without_a_token_loopback_refuses_foreign_hosts_and_origins(configure, headers, status):
    service = configure(cors_origins=["https://listed.example"])
    assert service.get("/v1/monitors", headers=headers).status_code == status


@pytest.mark.parametrize(
    "header", ["Forwarded", "Via", "X-Real-IP", "X-Forwarded-For", "X-Forwarded-Proto"]
)
def test_what_came_through_a_proxy_needs_a_token(configure, header):
    service = configure()
    Monitor(service, "secret", **REGRESSION)
    proxied = {header: "127.0.0.1"}
    for method, path, _ in calls(service):
        assert header.lower() in refusal(service.request(method, path, headers=proxied), 403)
    assert "secret" not in service.get("/metrics", headers=proxied).text
    ok(service.post("/v1/regression/mean_squared_error", json=METRIC, headers=proxied))
    ok(configure(token="write").get("/v1/monitors", headers=proxied | bearer("write")))


@pytest.mark.parametrize("more", ["", "Connection: upgrade\r\nUpgrade: h2c\r\n"])
def test_the_http_version_of_a_plain_nginx_needs_a_token(live, more):
    with connected(live) as line:
        line.sendall(f"GET /v1/monitors HTTP/1.0\r\nHost: localhost\r\n{more}\r\n".encode())
        assert "HTTP/1.0" in refusal(answer(line), 403)


def test_the_gauges_of_monitors_need_the_same_access(configure):
    Monitor(configure(), "secret", **REGRESSION)
    assert "secret" in configure().get("/metrics").text
    assert "secret" not in configure().get("/metrics", headers={"Host": "example.com"}).text
    assert "secret" not in configure(host="0.0.0.0").get("/metrics").text
    service = configure(read_token="read")
    assert "secret" in service.get("/metrics", headers=bearer("read")).text
    refusal(service.get("/metrics", headers=bearer("wrong")), 401)
    anonymous = service.get("/metrics").text
    assert "scoreline_http_requests_total" in anonymous
    assert "secret" not in anonymous
