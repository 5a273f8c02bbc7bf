import json
import select
import socket
import time

import pytest

from tests.server.support import (
    MSE,
    SMALL,
    answer,
    connected,
    eventually,
    head,
    log_lines,
    refusal,
    rows,
)
from tests.support import serve

TIMEOUT = 0.5


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {"client_timeout": TIMEOUT, "max_body_bytes": 10_000_000, "memory_bytes": "1GiB"}
    with serve(tmp_path_factory.mktemp("impatient"), **settings) as server:
        yield server


@pytest.mark.parametrize("sent", [b"POST /v1/regr", head(100) + b"{", head(5_000_000)])
def test_a_stalled_request_times_out(server, sent):
    with connected(server) as line:
        line.sendall(sent)
        response = answer(line)
        assert "SCORELINE_CLIENT_TIMEOUT" in refusal(response, 408)
        assert line.recv(1) == b""
    named = response.headers["x-request-id"]
    (logged,) = eventually(lambda: [x for x in log_lines(server) if x.get("request_id") == named])
    assert logged["status"] == 408


@pytest.mark.parametrize("opening", [b"GET / HTTP/1.1\r\nX: ", head(100_000)])
def test_a_drip_does_not_keep_a_connection(server, opening):
    with connected(server) as line:
        line.sendall(opening)
        for _ in range(200):
            if select.select([line], [], [], 0.05)[0]:
                break
            line.sendall(b" ")
        else:
            pytest.fail("the connection stayed open")
        refusal(answer(line), 408)


def test_a_connection_that_says_nothing_is_closed(server):
    with connected(server) as line:
        assert line.recv(1) == b""


def test_a_steady_upload_may_outlast_the_timeout(server):
    body, piece = rows(10) + b" " * 9_000_000, 500_000
    with connected(server) as line:
        line.sendall(head(len(body)))
        for start in range(0, len(body), piece):
            time.sleep(TIMEOUT / 12)
            line.sendall(body[start : start + piece])
        assert answer(line).json()["value"] == 4


def test_an_answer_that_is_not_read_is_dropped(server):
    body = json.dumps({"y_true": list(range(2000)), "y_pred": list(range(2000))}).encode()
    path = "/v1/classification/confusion_matrix"
    with connected(server) as line:
        line.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
        line.sendall(head(len(body), path=path) + body)
        select.select([line], [], [], 20)
        time.sleep(4 * TIMEOUT)
        assert sum(map(len, iter(lambda: line.recv(1 << 20), b""))) < 2 * 2000**2


def test_a_body_past_the_limit_is_refused_before_it_is_sent(server):
    with connected(server) as line:
        line.sendall(head(10_000_001, "Expect: 100-continue"))
        assert line.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 413"
        assert "SCORELINE_MAX_BODY_BYTES" in refusal(answer(line), 413)


def test_a_body_of_unknown_length_is_read_and_limited(server):
    body = rows(700_000)
    pieces = (body[start : start + 5000] for start in range(0, len(body), 5000))
    assert server.http.post(MSE, content=pieces).json()["n_samples"] == 700_000
    refusal(server.http.post(MSE, content=iter([body] * 4)), 413)


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"hello\r\n\r\n", 400),
        (head(-1), 400),
        (b"CONNECT localhost:80 HTTP/1.1\r\n\r\n", 400),
        (b"GET / HTTP/1.1\r\nX: " + b"a" * 66_000, 431),
    ],
    ids=["not HTTP", "negative length", "tunnel", "long header"],
)
def test_broken_http_gets_a_problem(server, sent, status):
    with connected(server) as line:
        line.sendall(sent)
        refusal(answer(line), status)


def test_an_offer_of_http2_does_not_lose_the_body(server):
    offer = "Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAEAAEAA"
    with connected(server) as line:
        for _ in range(2):
            line.sendall(head(len(SMALL), *offer) + SMALL)
            assert answer(line).json()["value"] == 2


def test_an_abandoned_upload_gives_its_room_back(server):
    for _ in range(40):  # twice what the pool for bodies holds
        with connected(server) as line:
            line.sendall(head(10_000_000) + b"{")
    assert server.http.post(MSE, content=rows(700_000)).json()["value"] == 4
    assert not [each for each in log_lines(server) if each["level"] != "info"]


def test_a_raw_accent_in_the_address_is_told_to_be_encoded(live):
    with connected(live) as line:
        line.sendall(head(len(SMALL), path=f"{MSE}?y_true=prévu") + SMALL)
        assert "Percent-encode" in refusal(answer(line), 400)
