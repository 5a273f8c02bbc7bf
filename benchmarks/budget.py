"""Whether the memory budget is true both ways, for ordinary requests and queries at 512 MiB.

The largest request that is served must stay within the budget, on a server that has served all
those before it. The smallest that is refused must truly need two thirds of the budget, on a new
server that has more. A monitor's query grows by its range.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial

import httpx

from app.capacity.admission import Admission
from app.decoding.payload import Payload
from app.http.writing import json_response
from app.operations.operation import OPERATIONS
from app.operations.validation import validate
from app.settings import Settings
from benchmarks.budget_cases import CASES, Case, fits
from benchmarks.budget_queries import QUERIES, Query, fill_monitor
from benchmarks.servers import Server, running
from benchmarks.timing import print_table
from tests.server.support import Gauge

_BUDGET = 512 << 20
_ENOUGH = 768 << 20  # with far more, a server keeps more of what it has freed
_STEP = 1.02  # between the largest that is served and the smallest that is refused
_MIB = 1 << 20
_HEADER = ["request", "format", "rows served", "MB", "peak MiB", "refused at MiB", "aim"]

IsServed = Callable[[Server, int], bool]  # with so many rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the requests' titles")
    wanted = parser.parse_args().only

    def is_wanted(title: str) -> bool:
        return any(part in title for part in wanted)

    cases = [each for each in CASES if is_wanted(f"{each.title}, {each.form}")]
    queries = [each for each in QUERIES if is_wanted(f"{each.title}, monitor")]
    with tempfile.TemporaryDirectory() as folder:
        store = f"sqlite:///{folder}/monitors.db"
        with running("scoreline", memory_bytes=_BUDGET, database_url=store) as server:
            lines = [_of_request(server, case, store) for case in cases if not case.has_store]
            beside = [case for case in cases if case.has_store]
            if queries or beside:
                fill_monitor(server)
            lines += [_of_query(server, query, store) for query in queries]
            lines += [_of_request(server, case, store) for case in beside]
    print_table(_HEADER, lines)


def _of_request(server: Server, case: Case, store: str) -> list[object]:
    sizes = {}

    def is_served(server: Server, n_rows: int) -> bool:
        if case.has_store:
            httpx.get(f"{server.url}/v1/monitors", timeout=60).raise_for_status()
        body = case.body(n_rows)
        sizes[n_rows] = len(body)
        return fits(httpx.post(f"{server.url}/v1/{case.path}", content=body, timeout=600))

    served, *figures = _weigh(server, is_served, _expected_rows(case), store)
    return [case.title, case.form, f"{served:,}", round(sizes[served] / 1e6), *figures]


def _of_query(server: Server, query: Query, store: str) -> list[object]:
    served, *figures = _weigh(server, query.is_served, query.n_rows, store, query.is_paged)
    return [query.title, "monitor", f"{served:,}", "", *figures]


def _weigh(
    server: Server, is_served: IsServed, guess: int, store: str, is_paged: bool = False
) -> tuple[int, int, int | str, str]:
    """The rows served, their peak, that of a few more, and the verdict."""
    server.forget_peak()
    if is_paged:  # no number of rows is refused
        is_met = is_served(server, guess) and server.peak() <= _BUDGET
        return guess, server.peak() // _MIB, "never", _verdict(is_met)
    served, refused = _boundary(partial(is_served, server), guess)
    peak = server.peak()
    with running("scoreline", memory_bytes=_ENOUGH, database_url=store) as roomy:
        assert is_served(roomy, refused)
        needed = roomy.peak()
    is_met = peak <= _BUDGET and needed >= _BUDGET * 2 / 3
    return served, peak // _MIB, needed // _MIB, _verdict(is_met)


def _verdict(is_met: bool) -> str:
    return "met" if is_met else "missed"


def _boundary(is_served: Callable[[int], bool], guess: int) -> tuple[int, int]:
    """The rows served and refused. Steps grow away from the guess, and then the gap is halved."""
    found = {is_served(guess): guess}
    step = _STEP
    while len(found) < 2:
        n_rows = int(found[True] * step if True in found else found[False] / step + 1)
        found[is_served(n_rows)] = n_rows
        step *= step
    while found[False] > found[True] * _STEP:
        n_rows = round((found[True] * found[False]) ** 0.5)
        found[is_served(n_rows)] = n_rows
    return found[True], found[False]


def _expected_rows(case: Case) -> int:
    """Along the line through what two small requests reserve, which spares many large ones."""
    admission = Admission(Settings(memory_bytes=_BUDGET, workers=1))
    if case.has_store:
        admission.make_room_for_store()
    most = admission.memory.most
    small = _reserved(case, 2 * case.probe)
    large = _reserved(case, 4 * case.probe)
    return int(case.probe * (4 + 2 * (most - large) / (large - small)))


def _reserved(case: Case, n_rows: int) -> int:
    path, _, query = case.path.partition("?")
    operation = OPERATIONS[path]
    body = case.body(n_rows)
    budget = Gauge()
    validated = validate(Payload(body, "", "", query), operation.request, budget)
    json_response(validated.run(operation.run, budget), budget)
    return len(body) + budget.most


if __name__ == "__main__":
    main()
