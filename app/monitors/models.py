"""The models of one monitor: keeping them apart, and pairing two on the ids that both scored."""

import sys
from itertools import chain, count, repeat

import numpy as np

from app.analysis.answers import Comparison
from app.core.arrays import Array, Ints
from app.core.budget import Holding
from app.core.errors import InvalidInput
from app.core.messages import listing, quote
from app.core.resources import SCRATCH
from app.monitors.caveats import with_caveats
from app.monitors.monitor_query import FILTER
from app.monitors.record_groups import taken
from app.monitors.scoring import Scoring
from app.monitors.segment_filter import MISSING
from app.monitors.stored_rows import StoredRows
from app.prepare.groups import as_key, sorted_keys

_TO_INDEX_AN_ID = 100  # bytes in a dictionary while it grows, beside the text


def require_models_apart(rows: StoredRows, records: Array, remedy: str) -> bool:
    """Whether the records are of one model. Several are refused, unless the groups part them."""
    segment = rows.monitor.definition.model_segment
    if segment is None or not len(records):
        return True
    models = rows.segment(records, segment).values
    if len(models) > 1 and segment not in rows.query.group_by:
        names = listing(sorted_keys(model or MISSING for model in models))
        raise InvalidInput(f"These rows are of several models: {names}. {remedy}", FILTER + segment)
    return len(models) == 1


def compare_models(rows: StoredRows, scoring: Scoring, model: str, baseline: str) -> Comparison:
    """A pair has the time, the segments and the weight of the model's row."""
    records, others = paired_records(rows, model, baseline)
    answer = scoring.compare(records, others, rows.labelled_keys(records), rows.budget)
    return with_caveats(answer, rows, records)


def paired_records(rows: StoredRows, model: str, baseline: str) -> tuple[Array, Array]:
    """Those of each model for the ids that both scored, in step."""
    _check_query(rows)
    ours = known_model(rows, model, "model")
    theirs = known_model(rows, baseline, "baseline")
    if ours == theirs:
        raise InvalidInput("This is the model itself. Name another.", "baseline")
    every = rows.read_all()
    return in_step(rows, rows.of_model(every, ours), rows.of_model(every, theirs))


def in_step(rows: StoredRows, records: Array, others: Array) -> tuple[Array, Array]:
    """Two models' records of the same ids. Both get the first one's label, if it has one."""
    places = _places_of_ids(rows, records, others)
    pair = rows.where(records, places >= 0), taken(others, places[places >= 0], rows.budget)
    ours, theirs = (each["y_true"] for each in pair)
    np.copyto(ours, theirs, where=np.isnan(ours))
    theirs[:] = ours
    return pair


def _places_of_ids(rows: StoredRows, records: Array, others: Array) -> Ints:
    """For each record, the place of its id among the others, or -1."""
    rows.budget.reserve(SCRATCH, 32 * len(records))
    holding = Holding(rows.budget)
    known: dict[str | None, int] = {}
    places = count()
    for ids in rows.ids(others):
        holding.add(sum(map(sys.getsizeof, ids)) + _TO_INDEX_AN_ID * len(ids))
        known.update(zip(ids, places, strict=False))
    known.pop(None, None)
    own_ids = chain.from_iterable(rows.ids(records))
    return np.fromiter(map(known.get, own_ids, repeat(-1)), np.intp, len(records))


def _check_query(rows: StoredRows) -> None:
    segment = _model_segment(rows)
    if segment in rows.query.filters:
        raise InvalidInput("model and baseline choose the models. Remove it.", FILTER + segment)
    detail = f"A pair has both models. Remove {quote(segment)}."
    if segment in rows.query.group_by:
        raise InvalidInput(detail, "group_by")
    if segment == rows.query.resample_by:
        raise InvalidInput(detail, "resample_by")


def _model_segment(rows: StoredRows) -> str:
    segment = rows.monitor.definition.model_segment
    if segment is None:
        detail = "This monitor holds one model. Set model_segment in its definition."
        raise InvalidInput(detail, "model")
    return segment


def known_model(rows: StoredRows, name: str, parameter: str) -> str | None:
    """None stands for the rows that name no model, such as those from before there were two."""
    _model_segment(rows)
    models = rows.models()
    found = name if name in models else as_key(name)
    if found in models:
        return found
    if name == MISSING:
        return None
    known = listing(sorted_keys(models)) or "none"
    raise InvalidInput(f"{quote(name)} is not a model. This monitor has {known}.", parameter)
