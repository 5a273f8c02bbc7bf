"""An answer about a range of time says how far its labels have come, and claims no more."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar, cast

from app.analysis.answers import (
    Check,
    Comparison,
    Evaluation,
    GroupComparison,
    GroupEvaluation,
    extended,
)
from app.core.arrays import Array
from app.core.results import note
from app.monitors.provisional import why_provisional
from app.monitors.record_groups import FrozenKey, RecordGroups, frozen
from app.monitors.stored_rows import StoredRows

A = TypeVar("A", bound=Evaluation | Comparison)
F = TypeVar("F", bound=Evaluation | Comparison | GroupEvaluation | GroupComparison)
M = TypeVar("M", bound=Mapping[str, object])

_CLAIMS = ("lower", "upper", "p_value", "method")  # the ends of fields' names
_VERDICTS = ("verdict", "status")


class _Standing(NamedTuple):
    n_unlabelled: int = 0
    why_provisional: str | None = None


def with_labelling(answer: A, rows: StoredRows, records: Array) -> A:
    """`records` are all that the answer is about, with a label or without."""
    if not len(records):
        return _marked(answer, _Standing())
    standings = _standings(rows, RecordGroups.of(records, {}))
    answer = _marked(answer, standings[()])
    if "groups" in answer:
        standings |= _standings(rows, RecordGroups.of(records, rows.binned_keys(records)))
        groups = [_marked(each, standings[frozen(each["key"])]) for each in answer["groups"]]
        answer = extended(answer, {"groups": groups})
    doubtful = {key for key, standing in standings.items() if standing.why_provisional}
    if doubtful and (spreads := cast(Evaluation, answer).get("across_groups")):
        answer = extended(answer, {"across_groups": _all_withheld(spreads)})
    if doubtful and "checks" in answer:
        answer["checks"] = _withheld_checks(answer["checks"], doubtful)
        answer["passed"] = all(check["status"] == "passed" for check in answer["checks"])
    return answer


def _standings(rows: StoredRows, groups: RecordGroups) -> dict[FrozenKey, _Standing]:
    _, n_unlabelled = groups.counts(frequency_weights=rows.query.data_options.frequency_weights)
    reasons = why_provisional(rows.monitor, groups, rows.budget)
    return dict(zip(map(frozen, groups.keys), map(_Standing, n_unlabelled, reasons), strict=True))


def _marked(answer: F, standing: _Standing) -> F:
    reason = standing.why_provisional
    answer = extended(answer, {"n_unlabelled": standing.n_unlabelled, "provisional": bool(reason)})
    if reason is None:
        return answer
    notes = [note("provisional", reason), *answer["notes"]]
    return extended(answer, {"metrics": _all_withheld(answer["metrics"]), "notes": notes})


def _withheld_checks(checks: list[Check], doubtful: set[FrozenKey]) -> list[Check]:
    """A provisional group is part of the whole, so it puts the overall checks in doubt too."""
    return [
        _withheld(check) if check["key"] is None or frozen(check["key"]) in doubtful else check
        for check in checks
    ]


def _all_withheld(figures: Mapping[str, M]) -> dict[str, M]:
    return {name: _withheld(figure) for name, figure in figures.items()}


def _withheld(figure: M) -> M:
    """An estimate needs no label, so it keeps its bounds."""
    claims = (name for name in figure if name.endswith(_CLAIMS) and "estimate" not in name)
    verdicts = (name for name in figure if name in _VERDICTS)
    return extended(figure, dict.fromkeys(claims) | dict.fromkeys(verdicts, "inconclusive"))
