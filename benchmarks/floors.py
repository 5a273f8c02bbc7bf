"""What a missed target is held against: the least that its request can take."""

from functools import partial
from typing import Any, NamedTuple

import polars as pl

from app.core.budget import Budget
from app.operations.operation import OPERATIONS
from benchmarks.bodies import Body
from benchmarks.peers.calls import rapidstats_has, with_rapidstats, with_scikit_learn
from benchmarks.servers import Server
from benchmarks.timing import Call, in_process, race, verdict
from benchmarks.workloads import Columns, Workload

NEAR = "near the floor"
OUT_OF_REACH = "out of reach"

_NEAR_THE_FLOOR = 1.2
_PATIENCE = 0.03


class Floor(NamedTuple):
    bare: float  # seconds to receive the body, parse it strictly and run the bare formula
    checked: float  # the same, with the least of checks and a line in the log

    @classmethod
    def of(cls, seconds: dict[str, float], formula: float) -> "Floor":
        """From a race that had `floor_calls` in it."""
        return cls(seconds["parse"] + formula, seconds["check"] + formula)

    def verdict(self, ours: float, aim: float) -> str:
        """`aim` is the seconds that the target allows."""
        if ours <= aim:
            return verdict(True)
        if ours <= _NEAR_THE_FLOOR * self.bare:
            return NEAR
        is_beyond_any = self.checked > max(aim, _NEAR_THE_FLOOR * self.bare)
        return OUT_OF_REACH if is_beyond_any else verdict(False)


def floor_calls(floor: Server, body: Body) -> dict[str, Call]:
    return {
        step: partial(floor.post, f"/{step}{body.query}", body.content, body.headers)
        for step in ("parse", "check")
    }


def formula_seconds(work: Workload, columns: Columns) -> float:
    """The quickest that there is, on arrays that are ready."""
    fields = columns | work.options
    if "group_by" in fields:
        fields["group_by"] = {"key": fields["group_by"]}
    calls = {
        "ours": _our_formula(work, fields),
        "peer": in_process(partial(with_scikit_learn, work.name, fields)),
    }
    if rapidstats_has(work.name, work.shape, weighted=work.variant == "weights"):
        series = {name: pl.Series(column) for name, column in columns.items()}
        calls["rapidstats"] = in_process(partial(with_rapidstats, work.name, fields | series))
    return min(race(calls, _PATIENCE)[0].values())


def _our_formula(work: Workload, fields: dict[str, Any]) -> Call:
    operation = OPERATIONS[work.route]
    body = operation.request.parse(fields)
    question = body.question(operation.metrics)

    # A sample caches its summaries, so each call needs a new one.
    prepare = partial(operation.family.prepare, body.columns(), body.data_options(), Budget())
    if operation.family.name == "ranking":  # its preparation is the sort, which any formula needs
        return in_process(lambda: operation.analyse(prepare(), question))
    return lambda: in_process(partial(operation.analyse, prepare(), question))()
