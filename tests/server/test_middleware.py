import asyncio
import json

import httpx
import pytest

from tests.server.support import MSE, SMALL, refusal
from tests.support import Client

PREFLIGHT = {
    "access-control-request-method": "PUT",
    "access-control-request-headers": "authorization, idempotency-key",
}


def test_a_request_makes_one_line_with_nothing_that_was_sent(capsys):
    client, secret = Client(access_log=True), {"authorization": "Bearer hush"}
    response = client.post(f"{MSE}?hush=hush", json={"y_true": ["hush"]}, headers=secret)
    client.get("/hush")
    output = capsys.readouterr().out
    first, second = map(json.loads, output.splitlines())
    assert "hush" not in output
    assert first["request_id"] == response.headers["x-request-id"] != second["request_id"]
    assert (first["method"], first["route"], first["status"]) == ("POST", MSE, 422)
    assert (second["route"], second["status"]) == ("unmatched", 404)


@pytest.mark.parametrize(
    ("given", "is_kept"), [("a1-b_2.c", True), ('a"b', False), ("a" * 65, False)]
)
def test_a_proxys_request_id_is_kept(client, given, is_kept):
    response = client.get("/health/ready", headers={"x-request-id": given})
    assert (response.headers["x-request-id"] == given) == is_kept


def test_a_failure_is_a_problem_and_is_logged_without_its_message(capsys):
    app = Client(access_log=False).app

    @app.get("/fail")
    async def fail():
        raise KeyError("hush")

    async def call():
        transport = httpx.ASGITransport(app, raise_app_exceptions=False)
        async with httpx.AsyncClient(transport=transport) as http:
            return await http.get("http://localhost/fail")

    refusal(asyncio.run(call()), 500)
    output = capsys.readouterr().out
    assert "hush" not in output
    assert json.loads(output)["error"] == "KeyError"
    assert json.loads(output)["traceback"][-1].endswith("in fail")


def test_requests_are_counted_by_route_template():
    client = Client()
    for path in "/docs/favicon.png", "/docs/swagger-ui.css", "/a", "/b", MSE:
        client.get(path)
    client.request("PROPFIND", MSE)
    lines = client.app.state.traffic.exposition().splitlines()
    assert {line for line in lines if line.startswith("scoreline_http_requests_total")} == {
        'scoreline_http_requests_total{method="GET",route="/docs/{name}",status="200"} 2.0',
        'scoreline_http_requests_total{method="GET",route="unmatched",status="404"} 2.0',
        f'scoreline_http_requests_total{{method="GET",route="{MSE}",status="405"}} 1.0',
        f'scoreline_http_requests_total{{method="other",route="{MSE}",status="405"}} 1.0',
    }


def test_latencies_make_a_cumulative_histogram():
    traffic = Client(workers=2).app.state.traffic
    for worker, seconds in (0, 0.001), (1, 0.3), (1, 100):
        traffic.assign_worker(worker)
        traffic.count(MSE, "POST", 200, seconds)
    text, name = traffic.exposition(), "scoreline_http_request_duration_seconds"
    for bound, count in ("0.001", 1), ("0.25", 1), ("0.5", 2), ("60.0", 2), ("+Inf", 3):
        assert f'{name}_bucket{{le="{bound}",route="{MSE}"}} {count}.0\n' in text
    assert f'{name}_sum{{route="{MSE}"}} 100.301\n' in text


def test_cors_is_off_by_default(client):
    response = client.post(MSE, content=SMALL, headers={"origin": "https://a.example"})
    assert "access-control-allow-origin" not in response.headers


def test_cors_lets_in_the_listed_origins_alone():
    client = Client(cors_origins="https://A.example/, http://localhost:3000")
    listed, foreign = {"origin": "https://a.example"}, {"origin": "https://b.example"}
    assert client.request("OPTIONS", MSE, headers=listed | PREFLIGHT).status_code == 200
    refused = client.post(MSE, content=b"{", headers=listed)
    assert refused.headers["access-control-allow-origin"] == "https://a.example"
    assert "CORS_ORIGINS" in refusal(
        client.request("OPTIONS", MSE, headers=foreign | PREFLIGHT), 403
    )
    assert "access-control-allow-origin" not in client.get("/health/live", headers=foreign).headers
