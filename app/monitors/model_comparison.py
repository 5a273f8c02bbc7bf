"""Two models of one monitor, on the ids that both scored."""

from app.analysis.answers import Comparison
from app.core.arrays import Array
from app.core.errors import InvalidInput
from app.core.messages import listing, quote
from app.monitors.labelling import with_labelling
from app.monitors.monitor_query import FILTER
from app.monitors.scoring import Scoring
from app.monitors.stored_rows import StoredRows, labelled
from app.prepare.groups import as_key, sorted_keys


def compare_models(rows: StoredRows, scoring: Scoring, model: str, baseline: str) -> Comparison:
    """A pair has the time, the segments and the weight of the model's row."""
    records, others = paired_records(rows, model, baseline)
    known = labelled(records)
    answer = scoring.compare(known, labelled(others), rows.labelled_keys(records), rows.budget)
    return with_labelling(answer, rows, records)


def paired_records(rows: StoredRows, model: str, baseline: str) -> tuple[Array, Array]:
    """Those of each model for the ids that both scored, in step."""
    _check_query(rows)
    ours = known_model(rows, model, "model")
    theirs = known_model(rows, baseline, "baseline")
    if ours == theirs:
        raise InvalidInput("This is the model itself. Name another.", "baseline")
    every = rows.read_all()
    return rows.paired(rows.of_model(every, ours), rows.of_model(every, theirs))


def _check_query(rows: StoredRows) -> None:
    segment = _model_segment(rows)
    if segment in rows.query.filters:
        raise InvalidInput("model and baseline choose the models. Remove it.", FILTER + segment)
    for option, names in (
        ("group_by", rows.query.group_by),
        ("resample_by", [rows.query.resample_by]),
    ):
        if segment in names:
            raise InvalidInput(f"A pair has both models. Remove {quote(segment)}.", option)


def _model_segment(rows: StoredRows) -> str:
    segment = rows.monitor.definition.model_segment
    if segment is None:
        detail = "This monitor holds one model. Set model_segment in its definition."
        raise InvalidInput(detail, "model")
    return segment


def known_model(rows: StoredRows, name: str, parameter: str) -> str:
    _model_segment(rows)
    models = rows.models()
    found = name if name in models else as_key(name)
    if found is None or found not in models:
        known = listing(sorted_keys(models)) or "none"
        raise InvalidInput(f"{quote(name)} is not a model. This monitor has {known}.", parameter)
    return found
