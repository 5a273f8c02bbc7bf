"""What an answer about a range of time adds: how far its labels have come, and any future rows.

A provisional answer loses its bounds, p-values and verdicts.
"""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar, cast

import numpy as np

from app.analysis.answers import (
    Check,
    Comparison,
    Evaluation,
    GroupComparison,
    GroupEvaluation,
    extended,
)
from app.analysis.question import Question
from app.analysis.weak_segments import WeakSegments
from app.core.arrays import Array
from app.core.clock import latest_present
from app.core.results import Note, note
from app.monitors.provisional import why_provisional
from app.monitors.record_groups import NO_KEY, FrozenKey, RecordGroups, frozen
from app.monitors.stored_rows import StoredRows
from app.schemas.responses import Labelling

A = TypeVar("A", bound=Evaluation | Comparison)
F = TypeVar("F", bound=Evaluation | Comparison | GroupEvaluation | GroupComparison)
M = TypeVar("M", bound=Mapping[str, object])

_CLAIMS = ("lower", "upper", "p_value", "method")  # the ends of fields' names
_VERDICTS = ("verdict", "status")


class LabelStatus(NamedTuple):
    n_labelled: int = 0
    n_unlabelled: int = 0
    why_provisional: str | None = None

    def fields(self) -> Labelling:
        return {"n_unlabelled": self.n_unlabelled, "provisional": bool(self.why_provisional)}


def with_caveats(answer: A, rows: StoredRows, records: Array) -> A:
    """`records` are all that the answer is about, with a label or without."""
    statuses = {NO_KEY: label_status(rows, records)}
    answer = _with_status(answer, statuses[NO_KEY])
    answer["notes"] += future_notes(records)
    if len(records) and "groups" in answer:
        statuses |= _statuses(rows, rows.binned_groups(records))
        groups = [_with_status(each, statuses[frozen(each["key"])]) for each in answer["groups"]]
        answer = extended(answer, {"groups": groups})
    doubtful = {key for key, status in statuses.items() if status.why_provisional}
    if doubtful and (spreads := cast(Evaluation, answer).get("across_groups")):
        answer = extended(answer, {"across_groups": _all_withheld(spreads)})
    if "checks" in answer:
        checks = _withheld_checks(answer["checks"], doubtful) if doubtful else answer["checks"]
        answer["checks"] = [*checks, *_unlabelled_checks(rows.query.question, statuses)]
        answer["passed"] = all(check["status"] == "passed" for check in answer["checks"])
    return answer


def search_with_caveats(answer: WeakSegments, status: LabelStatus) -> WeakSegments:
    """Provisional segments are leads: they keep their values, and nothing vouches for them."""
    answer = extended(answer, status.fields())
    if status.why_provisional:
        answer["segments"] = list(map(_withheld, answer["segments"]))
        notes = (each for each in answer["notes"] if each["code"] != "worse_overall")
        answer["notes"] = [note("provisional", status.why_provisional), *notes]
    return answer


def label_status(rows: StoredRows, records: Array) -> LabelStatus:
    if not len(records):
        return LabelStatus()
    return _statuses(rows, RecordGroups.of(records, {}, rows.budget))[NO_KEY]


def future_notes(records: Array) -> list[Note]:
    """A range with no end takes them in, though its reader may well mean "until now"."""
    n_future = np.count_nonzero(records["timestamp"] >= latest_present())
    detail = (
        f"{n_future:,} of the rows lie in the future. To leave them out, end the range with to."
    )
    return [note("future_rows", detail)] if n_future else []


def _statuses(rows: StoredRows, groups: RecordGroups) -> dict[FrozenKey, LabelStatus]:
    counts = groups.counts(frequency_weights=rows.query.data_options.frequency_weights)
    reasons = why_provisional(rows.monitor, groups, rows.budget)
    return dict(zip(map(frozen, groups.keys), map(LabelStatus, *counts, reasons), strict=True))


def _unlabelled_checks(
    question: Question, statuses: Mapping[FrozenKey, LabelStatus]
) -> list[Check]:
    """A group that has rows and no label must not pass a gate by its absence, nor may a gap."""
    least = question.min_group_size or 1
    keys = [
        dict(key)
        for key, status in statuses.items()
        if key != NO_KEY and not status.n_labelled and status.n_unlabelled >= least
    ]
    return [
        Check(rule=rule.text, key=key, value=None, lower=None, upper=None, status="inconclusive")
        for key in keys
        for rule in question.rules
    ]


def _with_status(answer: F, status: LabelStatus) -> F:
    reason = status.why_provisional
    answer = extended(answer, status.fields())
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
