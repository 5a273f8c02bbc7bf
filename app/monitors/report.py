"""One range of time: what `evaluate` gives for its labelled rows, and what the others add."""

from contextlib import suppress
from typing import cast

from app.analysis.answers import Evaluation, Figures, GroupEvaluation, extended
from app.analysis.estimates import Estimates
from app.core.arrays import Array
from app.core.errors import InvalidInput, LimitExceeded
from app.core.metrics import CATALOG
from app.core.resources import RECORDS
from app.core.results import Figure, Note, note
from app.monitors.caveats import with_caveats
from app.monitors.estimation import Estimation, can_estimate, require_scores
from app.monitors.models import require_models_apart
from app.monitors.monitor_query import FILTER
from app.monitors.record_groups import RecordGroups, frozen
from app.monitors.scoring import NO_LABELS, Scoring
from app.monitors.storage.stored_records import has_label
from app.monitors.stored_rows import StoredRows
from app.prepare.groups import Key

_MOST_UNASKED_SCORES = 1_000_000  # counted once for each class that a row may have
_SEVERAL_MODELS = note(
    "several_models", "The rows are of several models, so only the groups have figures."
)


def report(rows: StoredRows, scoring: Scoring, wants_estimates: bool | None) -> Evaluation:
    if wants_estimates:
        require_scores(rows.monitor)
        if rows.query.data_options.bins:
            raise InvalidInput("Bins have no reference of their own. Remove one.", "estimate")
    records = rows.read_all()
    segment = rows.monitor.definition.model_segment
    remedy = f"Choose one with {FILTER}{segment}=NAME, or add {segment} to group_by."
    is_of_one_model = require_models_apart(rows, records, remedy)
    answer = scoring.report(records, rows.labelled_keys(records), rows.budget)
    if not is_of_one_model:
        answer = _without_overall_figures(answer, rows.binned_groups(records))
    if wants_estimates and len(records):
        _RangeEstimates(rows, scoring, records, is_asked=True).add_to(answer, is_of_one_model)
    elif wants_estimates is None and not has_label(records).all() and _is_cheap(rows, records):
        with suppress(LimitExceeded):  # what was not asked for must not cost the report
            _RangeEstimates(rows, scoring, records, is_asked=False).add_to(answer, is_of_one_model)
    return with_caveats(answer, rows, records)


class _RangeEstimates:
    """Those that were not asked for are added only if the reference allows some."""

    def __init__(
        self, rows: StoredRows, scoring: Scoring, records: Array, *, is_asked: bool
    ) -> None:
        self._rows = rows
        self._scoring = scoring
        self._records = records
        self._is_asked = is_asked

    def add_to(self, answer: Evaluation, is_of_one_model: bool) -> None:
        if is_of_one_model:
            _, estimates = self._estimate(self._rows.grouped_by([]))
            _add(answer, estimates, 0)
        if self._rows.query.group_by and not self._rows.query.data_options.bins:
            self._add_by_group(answer)

    def _add_by_group(self, answer: Evaluation) -> None:
        groups, estimates = self._estimate(self._rows.by_model())
        if estimates:
            _add_unlabelled_groups(answer, self._rows.groups(self._records))
            names = self._rows.query.group_by
            places = {tuple(map(key.get, names)): place for place, key in enumerate(groups.keys)}
            for group in answer["groups"]:
                _add(group, estimates, places[tuple(group["key"].values())])

    def _estimate(self, rows: StoredRows) -> tuple[RecordGroups, Estimates]:
        groups = rows.groups(self._records)
        estimation = Estimation(rows, self._scoring)
        if self._is_asked or any(map(estimation.is_calibrated, groups.keys)):
            rows.budget.spend(RECORDS, len(groups) * len(self._scoring.selection.scalars))
            return groups, estimation.estimates(groups)
        return groups, {}


def _is_cheap(rows: StoredRows, records: Array) -> bool:
    n_scores = len(records) * rows.monitor.inputs.n_scores**2
    return can_estimate(rows.monitor) and n_scores <= _MOST_UNASKED_SCORES


def _add(figures: Figures, estimates: Estimates, group: int) -> None:
    for name, by_group in estimates.items():
        measured: Figure = figures["metrics"].get(name, {"value": None})
        figures["metrics"][name] = extended(measured, by_group[group])


def _add_unlabelled_groups(answer: Evaluation, groups: RecordGroups) -> None:
    """Give a place to the groups that have no label at all."""
    n_labelled, _ = groups.counts(frequency_weights=False)
    added = [key for key, n in zip(groups.keys, n_labelled, strict=True) if not n]
    by_key = {frozen(key): _empty_group(key) for key in added}
    by_key |= {frozen(group["key"]): group for group in answer.get("groups", ())}
    answer["groups"] = [by_key[key] for key in map(frozen, groups.keys) if key in by_key]


def _empty_group(key: Key) -> GroupEvaluation:
    notes = [note("no_rows", NO_LABELS)]
    return {"key": key, "n_samples": 0, "score": None, "metrics": {}, "notes": notes}


def _without_overall_figures(pooled: Evaluation, groups: RecordGroups) -> Evaluation:
    """A figure of several models' rows is no model's, so the rules go by the groups alone."""
    answer = cast(Evaluation, {name: each for name, each in pooled.items() if name not in CATALOG})
    answer["score"] = None
    answer["metrics"] = {}
    answer["notes"] = [_SEVERAL_MODELS, *(each for each in pooled["notes"] if _is_general(each))]
    _add_unlabelled_groups(answer, groups)
    if "checks" in answer:
        by_group = dict.fromkeys(check["rule"] for check in answer["checks"] if check["key"])
        checks = [each for each in answer["checks"] if each["key"] or each["rule"] not in by_group]
        answer["checks"] = checks
        answer["passed"] = all(check["status"] == "passed" for check in checks)
    return answer


def _is_general(remark: Note) -> bool:
    return "metric" not in remark or remark["code"] == "left_out"
