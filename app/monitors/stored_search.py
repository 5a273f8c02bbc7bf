"""Weak segments among a monitor's labelled rows, by its segments and its stored features."""

from dataclasses import dataclass, replace

from app.analysis.comparison import USUAL_LEVEL
from app.analysis.weak_segments import WeakSegments, weak_segments
from app.core.arrays import Array
from app.core.budget import Budget
from app.core.columns import Column, FeatureColumns
from app.core.errors import InvalidInput
from app.core.messages import listing, nearest, quote
from app.core.results import Note, note
from app.decoding.query import Parameters
from app.monitors.definition import Definition
from app.monitors.model_comparison import known_model, paired_records
from app.monitors.monitor_query import MonitorQuery, items, read_query
from app.monitors.provisional import why_provisional
from app.monitors.record_groups import RecordGroups
from app.monitors.scoring import NO_LABELS, Scoring
from app.monitors.stored_rows import StoredRows, labelled
from app.operations.families import FAMILIES
from app.prepare.features import to_feature
from app.prepare.groups import sorted_keys
from app.schemas.monitor_queries import ReportParameters, SearchParameters
from app.schemas.requests import check_searchable

_OF_A_SEARCH = ("metric", "features", "model", "baseline")
_FOR_REPORTS = ("metrics", "group_by", "bins", "require", "estimate")


def read_search_query(
    named: SearchParameters, every: Parameters, definition: Definition
) -> MonitorQuery:
    """That of a report on the one metric."""
    for name in _FOR_REPORTS:
        if any(every.get(name, ())):
            raise InvalidInput("This is for a report. A search takes metric and features.", name)
    family = FAMILIES[definition.task]
    assert family.search
    metric = named.metric or family.search.metric
    try:
        check_searchable(metric, family.searchable)
    except InvalidInput as fault:
        raise InvalidInput(fault.detail, "metric") from None
    level = named.confidence or USUAL_LEVEL
    shared = named.model_dump(by_alias=True, include=set(ReportParameters.model_fields))
    report = ReportParameters.model_validate(shared | {"metrics": [metric], "confidence": level})
    options = {name: texts for name, texts in every.items() if name not in _OF_A_SEARCH}
    query = read_query(report, options, definition)
    return replace(query, data_options=replace(query.data_options, macro_for_two=False))


@dataclass(frozen=True)
class StoredSearch:
    """All that a search needs of the store, so that it can run once the snapshot is closed."""

    rows: StoredRows
    records: Array
    baseline: Array | None  # the other model's records, in step
    features: FeatureColumns
    notes: list[Note]

    @classmethod
    def read(cls, rows: StoredRows, named: SearchParameters) -> "StoredSearch":
        names = _feature_names(rows, named.features)
        every, others = _records(rows, named)
        records = labelled(every)
        baseline = None if others is None else labelled(others)
        if not len(records):
            return cls(rows, records, baseline, {}, [])
        segments = rows.monitor.definition.segments
        stored = [name for name in names if name not in segments]
        columns = rows.features(records, stored) if stored else {}
        columns |= {name: _as_feature(rows, records, name) for name in names if name in segments}
        features = {name: columns[name] for name in names}
        return cls(rows, records, baseline, features, _remarks(rows, every))

    def run(self, scoring: Scoring, budget: Budget) -> WeakSegments:
        if not len(self.records):
            return {
                "metric": scoring.selection.scalars[0].name,
                "value": None,
                "n_samples": 0,
                "features": [],
                "segments": [],
                "notes": [note("no_rows", NO_LABELS)],
            }
        sample = replace(scoring.sample(self.records, {}, budget), features=self.features)
        if self.baseline is not None:
            theirs = scoring.sample(self.baseline, {}, budget).datasets
            baseline = {kind: replace(data, rows=sample.rows) for kind, data in theirs.items()}
            sample = replace(sample, baseline=baseline)
        family = FAMILIES[self.rows.monitor.definition.task]
        answer = weak_segments(family.searchable, sample, self.rows.query.question)
        answer["notes"] = self.notes + answer["notes"]
        return answer


def _remarks(rows: StoredRows, records: Array) -> list[Note]:
    (reason,) = why_provisional(rows.monitor, RecordGroups.of(records, {}), rows.budget)
    return [note("provisional", reason)] if reason else []


def _as_feature(rows: StoredRows, records: Array, segment: str) -> Column:
    """A segment is stored as text, but one of many numbers is searched as ranges."""
    return to_feature(rows.segment(records, segment), codes=True)


def _feature_names(rows: StoredRows, asked: list[str]) -> list[str]:
    definition = rows.monitor.definition
    known = [*definition.segments, *definition.features]
    listed = (name for text in asked for name in ([text] if text in known else items([text])))
    names = list(dict.fromkeys(listed))
    for name in names:
        if name not in known:
            hint = nearest(name, known) or f"This monitor has {listing(known) or 'none'}."
            raise InvalidInput(f"{quote(name)} is no segment or feature. {hint}", "features")
    used = definition.model_segment, rows.query.resample_by
    names = names or [name for name in known if name not in used]
    if not names:
        detail = "There is nothing to search by. Add segments or features to the definition."
        raise InvalidInput(detail, "features")
    return names


def _records(rows: StoredRows, named: SearchParameters) -> tuple[Array, Array | None]:
    """Those of one model, and those of any baseline for the same ids."""
    if named.baseline is not None:
        if named.model is None:
            raise InvalidInput("Name the model to hold against the baseline.", "model")
        return paired_records(rows, named.model, named.baseline)
    if named.model is not None:
        return rows.of_model(rows.read_all(), known_model(rows, named.model, "model")), None
    records = rows.read_all()
    _require_one_model(rows, records)
    return records, None


def _require_one_model(rows: StoredRows, records: Array) -> None:
    segment = rows.monitor.definition.model_segment
    models = rows.segment(records, segment).values if segment and len(records) else []
    if len(models) > 1:
        known = listing(sorted_keys(filter(None, models)))
        detail = f"These rows are of the models {known}. Choose one with model=NAME."
        raise InvalidInput(detail, "model")
