"""Weak segments among a monitor's labelled rows, by its segments and its stored features."""

from dataclasses import dataclass, replace

from app.analysis.weak_segments import WeakSegments, weak_segments
from app.core.arrays import Array
from app.core.budget import Budget
from app.core.columns import Column, FeatureColumns
from app.core.errors import InvalidInput
from app.core.results import Note, note
from app.monitors.caveats import LabelStatus, future_notes, label_status, search_with_caveats
from app.monitors.models import known_model, paired_records, require_models_apart
from app.monitors.monitor_query import column_names
from app.monitors.scoring import NO_LABELS, Scoring
from app.monitors.stored_rows import StoredRows, labelled
from app.operations.families import FAMILIES
from app.prepare.features import to_feature
from app.schemas.monitor_queries import SearchParameters


@dataclass(frozen=True)
class StoredSearch:
    """All that a search needs of the store, so that it can run once the snapshot is closed."""

    rows: StoredRows
    records: Array
    baseline: Array | None  # the other model's records, in step
    features: FeatureColumns
    labels: LabelStatus
    notes: list[Note]

    @classmethod
    def read(cls, rows: StoredRows, declared: SearchParameters) -> "StoredSearch":
        names = _feature_names(rows, declared.features)
        records, others = _records(rows, declared)
        known = labelled(records)
        baseline = None if others is None else labelled(others)
        features = _features(rows, known, names) if len(known) else {}
        labels = label_status(rows, records)
        return cls(rows, known, baseline, features, labels, future_notes(records))

    def run(self, budget: Budget) -> WeakSegments:
        scoring = Scoring(self.rows.monitor, self.rows.query)
        answer = self._search(scoring, budget) if len(self.records) else _nothing_found(scoring)
        answer["notes"] += self.notes
        return search_with_caveats(answer, self.labels)

    def _search(self, scoring: Scoring, budget: Budget) -> WeakSegments:
        sample = replace(scoring.sample(self.records, {}, budget), features=self.features)
        if self.baseline is not None:
            theirs = scoring.sample(self.baseline, {}, budget).datasets
            baseline = {kind: replace(data, rows=sample.rows) for kind, data in theirs.items()}
            sample = replace(sample, baseline=baseline)
        family = FAMILIES[self.rows.monitor.definition.task]
        return weak_segments(family.searchable, sample, self.rows.query.question)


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
    return to_feature(rows.segment(records, segment), codes=True)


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
