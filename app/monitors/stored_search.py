"""Weak segments among a monitor's labelled rows, by its segments and its stored features."""

from dataclasses import dataclass, replace

from app.analysis.weak_segments import WeakSegments, weak_segments
from app.core.arrays import Array
from app.core.columns import Column, FeatureColumns
from app.core.errors import InvalidInput
from app.core.resources import VALUES
from app.core.results import Note, note
from app.monitors.caveats import LabelStatus, future_notes, label_status, search_with_caveats
from app.monitors.models import known_model, paired_records, require_models_apart
from app.monitors.monitor_query import column_names
from app.monitors.scoring import NO_LABELS, Scoring
from app.monitors.storage.stored_records import has_label
from app.monitors.stored_rows import StoredRows
from app.operations.families import FAMILIES
from app.prepare.features import to_feature
from app.prepare.sample import Sample
from app.schemas.monitor_queries import SearchParameters


@dataclass(frozen=True)
class StoredSearch:
    """All that a search needs of the store, so that it can run once the snapshot is closed."""

    rows: StoredRows
    scoring: Scoring
    sample: Sample | None  # of the labelled rows, if there are any
    labels: LabelStatus
    notes: list[Note]

    @classmethod
    def read(cls, rows: StoredRows, declared: SearchParameters) -> "StoredSearch":
        names = _feature_names(rows, declared.features)
        scoring = Scoring(rows.monitor, rows.query)
        records, others = _records(rows, declared)
        labels = label_status(rows, records)
        notes = future_notes(records)
        records = rows.where(records, has_label(records))
        sample = _sample(rows, scoring, records, others, names) if len(records) else None
        return cls(rows, scoring, sample, labels, notes)

    def run(self) -> WeakSegments:
        answer = self._search(self.sample) if self.sample else _nothing_found(self.scoring)
        answer["notes"] += self.notes
        return search_with_caveats(answer, self.labels)

    def _search(self, sample: Sample) -> WeakSegments:
        family = FAMILIES[self.rows.monitor.definition.task]
        return weak_segments(family.searchable, sample, self.rows.query.question)


def _sample(
    rows: StoredRows, scoring: Scoring, records: Array, others: Array | None, names: list[str]
) -> Sample:
    features = _features(rows, records, names)
    sample = replace(scoring.sample(records, {}, rows.budget), features=features)
    if others is None:
        return sample
    theirs = scoring.sample(others, {}, rows.budget)
    rows.budget.reserve(VALUES, 2 * rows.budget.reserved(VALUES))  # for both samples
    baseline = {kind: replace(data, rows=sample.rows) for kind, data in theirs.datasets.items()}
    return replace(sample, baseline=baseline)


def _nothing_found(scoring: Scoring) -> WeakSegments:
    return {
        "metric": scoring.selection.scalars[0].name,
        "value": None,
        "n_samples": 0,
        "features": [],
        "segments": [],
        "notes": [note("no_rows", NO_LABELS)],
    }


def _features(rows: StoredRows, records: Array, names: list[str]) -> FeatureColumns:
    segments = rows.monitor.definition.segments
    stored = [name for name in names if name not in segments]
    columns = rows.features(records, stored) if stored else {}
    columns |= {name: _as_feature(rows, records, name) for name in names if name in segments}
    return {name: columns[name] for name in names}


def _as_feature(rows: StoredRows, records: Array, segment: str) -> Column:
    """A segment is stored as text, but one of many numbers is searched as ranges."""
    keys = rows.segment(records, segment)
    return rows.budget.allocate(8 * len(keys), lambda: to_feature(keys, codes=True))


def _feature_names(rows: StoredRows, asked: list[str]) -> list[str]:
    definition = rows.monitor.definition
    known = [*definition.segments, *definition.features]
    names = column_names(asked, known, "features")
    used = definition.model_segment, rows.query.resample_by
    names = names or [name for name in known if name not in used]
    if not names:
        detail = "There is nothing to search by. Add segments or features to the definition."
        raise InvalidInput(detail, "features")
    return names


def _records(rows: StoredRows, declared: SearchParameters) -> tuple[Array, Array | None]:
    """Those of one model, and those of any baseline for the same ids."""
    if declared.baseline is not None:
        if declared.model is None:
            raise InvalidInput("Name the model to hold against the baseline.", "model")
        return paired_records(rows, declared.model, declared.baseline)
    if declared.model is not None:
        return rows.of_model(rows.read_all(), known_model(rows, declared.model, "model")), None
    records = rows.read_all()
    require_models_apart(rows, records, "Choose one with model=NAME.")
    return records, None
