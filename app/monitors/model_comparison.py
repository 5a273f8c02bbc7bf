"""Two models of one monitor, on the ids that both scored."""

from app.analysis.answers import Comparison
from app.core.errors import InvalidInput
from app.core.messages import listing, quote
from app.monitors.labelling import with_labelling
from app.monitors.monitor_query import FILTER
from app.monitors.scoring import Scoring
from app.monitors.stored_rows import StoredRows, labelled
from app.prepare.groups import as_key, sorted_keys


def compare_models(rows: StoredRows, scoring: Scoring, model: str, baseline: str) -> Comparison:
    """A pair has the time, the segments and the weight of the model's row."""
    _check_query(rows)
    ours = _known(rows, model, "model")
    theirs = _known(rows, baseline, "baseline")
    if ours == theirs:
        raise InvalidInput("This is the model itself. Name another.", "baseline")
    every = rows.read_all()
    records, others = rows.paired(rows.of_model(every, ours), rows.of_model(every, theirs))
    del every
    known = labelled(records)
    answer = scoring.compare(known, labelled(others), rows.labelled_keys(records), rows.budget)
    return with_labelling(answer, rows, records)


def _check_query(rows: StoredRows) -> None:
    segment = rows.monitor.definition.model_segment
    if segment is None:
        detail = "This monitor holds one model. Set model_segment in its definition."
        raise InvalidInput(detail, "model")
    if segment in rows.query.filters:
        raise InvalidInput("model and baseline choose the models. Remove it.", FILTER + segment)
    for option, names in (
        ("group_by", rows.query.group_by),
        ("resample_by", [rows.query.resample_by]),
    ):
        if segment in names:
            raise InvalidInput(f"A pair has both models. Remove {quote(segment)}.", option)


def _known(rows: StoredRows, name: str, parameter: str) -> str:
    models = rows.models()
    found = name if name in models else as_key(name)
    if found is None or found not in models:
        known = listing(sorted_keys(models)) or "none"
        raise InvalidInput(f"{quote(name)} is not a model. This monitor has {known}.", parameter)
    return found
