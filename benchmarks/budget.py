"""Whether the memory budget is true both ways, for ordinary requests at 512 MiB.

The largest request that is served must stay within the budget, on a server that has served all
those before it. The smallest that is refused must truly need two thirds of the budget, on a new
server that has more.
"""

import argparse
from collections.abc import Callable

import httpx

from app.capacity.admission import Admission
from app.decoding.payload import Payload
from app.http.writing import json_response
from app.operations.operation import OPERATIONS
from app.operations.validation import validate
from app.settings import Settings
from benchmarks.budget_cases import CASES, Case
from benchmarks.servers import Server, running
from benchmarks.timing import print_table
from tests.server.support import Gauge

_BUDGET = 512 << 20
_ENOUGH = 768 << 20  # with far more, a server keeps more of what it has freed
_STEP = 1.02  # between the largest that is served and the smallest that is refused
_MIB = 1 << 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the requests' titles")
    wanted = parser.parse_args().only
    cases = [each for each in CASES if any(part in f"{each.title}, {each.form}" for part in wanted)]
    header = ["request", "format", "rows served", "MB", "peak MiB", "refused at MiB", "aim"]
    with running("scoreline", memory_bytes=_BUDGET) as server:
        print_table(header, [_weigh(server, case) for case in cases])


def _weigh(server: Server, case: Case) -> list[object]:
    sizes = {}

    def is_served(n_rows: int) -> bool:
        body = case.body(n_rows)
        sizes[n_rows] = len(body)
        return _is_served(server, case, body)

    server.forget_peak()
    served, refused = _boundary(is_served, _expected_rows(case))
    peak = server.peak()
    with running("scoreline", memory_bytes=_ENOUGH) as roomy:
        assert _is_served(roomy, case, case.body(refused))
        needed = roomy.peak()
    is_met = peak <= _BUDGET and needed >= _BUDGET * 2 / 3
    figures = f"{served:,}", round(sizes[served] / 1e6), peak // _MIB, needed // _MIB
    return [case.title, case.form, *figures, "met" if is_met else "missed"]


def _is_served(server: Server, case: Case, body: bytes) -> bool:
    response = httpx.post(f"{server.url}/v1/{case.path}", content=body, timeout=600)
    if response.status_code == 413 and "SCORELINE_MEMORY_BYTES" in response.text:
        return False
    assert response.status_code == 200, response.text
    return True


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
    most = Admission(Settings(memory_bytes=_BUDGET, workers=1)).memory.most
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
