"""A monitor's definition as it is stored.

It was validated when it was made, and never is again: a stricter rule in a later release must
not lock anyone out of their rows.
"""

import json
from dataclasses import asdict, dataclass, field, replace
from operator import attrgetter
from typing import NamedTuple

from app.core.caching import cached
from app.core.classes import Classes, Label
from app.prepare.data_options import UnknownPredictions
from app.prepare.labels import Vocabulary
from app.schemas.monitors import USUAL_MODEL_SEGMENTS, MonitorDefinition, MonitorTask


class TimeRange(NamedTuple):
    start: int
    end: int  # exclusive


@dataclass(frozen=True)
class Definition:
    task: MonitorTask
    labels: list[Label] | None
    pos_label: Label | None
    threshold: float | None
    segments: list[str]
    retention_days: int | None
    window: str
    features: list[str] = field(default_factory=list)  # in the order of their stored cells
    model_segment: str | None = None
    reference: TimeRange | None = None
    label_delay: str | None = None
    unknown_predictions: UnknownPredictions | None = None
    added_segments: list[str] = field(default_factory=list)  # those that came after some rows

    @classmethod
    def of(cls, sent: MonitorDefinition, old: "Definition | None" = None) -> "Definition":
        """A name that the monitor has already may stay, even if a new one could not have it."""
        known = [*old.segments, *old.features] if old else []
        sent.check_names(known)
        fields = sent.model_dump(exclude={"model_segment", "reference"})
        reference = TimeRange(*sent.reference.times()) if sent.reference else None
        return cls(**fields, model_segment=_model_segment(sent, old), reference=reference)

    @classmethod
    def from_json(cls, text: str) -> "Definition":
        stored = cls(**json.loads(text))
        return replace(stored, reference=stored.reference and TimeRange(*stored.reference))

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, separators=(",", ":"))

    def conflicts_with(self, old: "Definition") -> list[str]:
        """The fields that would give another meaning to rows which were stored under `old`."""
        differs = {
            "task": self.task != old.task,
            "labels": repr(self.labels) != repr(old.labels),  # as text, where 1 is not true
            "pos_label": repr(self.pos_label) != repr(old.pos_label),
            "unknown_predictions": old.keeps_unknown and not self.keeps_unknown,
            "segments": not set(old.segments) <= set(self.segments),
            "features": not set(old.features) <= set(self.features),
        }
        return [name for name, does in differs.items() if does]

    def grown_from(self, old: "Definition") -> "Definition":
        """New segments and features are stored after those that the rows have."""
        added = [name for name in self.segments if name not in old.segments]
        features = list(dict.fromkeys(old.features + self.features))
        return replace(self, added_segments=old.added_segments + added, features=features)

    def reads_batches_as(self, other: "Definition") -> bool:
        """Whether a batch that was valid for an earlier definition of the monitor still is."""
        read_by = attrgetter("model_segment", "threshold", "unknown_predictions")
        return bool(read_by(self) == read_by(other))

    @property
    def keeps_unknown(self) -> bool:
        """Whether a prediction that is no class is stored, with the code after the last class."""
        return self.unknown_predictions is not None

    @cached
    def stored_segments(self) -> list[str]:
        """In the order of their codes in a record."""
        return sorted(set(self.segments) - set(self.added_segments)) + self.added_segments

    @cached
    def vocabulary(self) -> Vocabulary:
        """Of the listed classes alone: what a label means never depends on its batch."""
        assert self.labels
        return Vocabulary(type(self.labels[0]), self.labels)

    @cached
    def classes(self) -> Classes:
        labels = self.vocabulary.listed
        positive = None if self.pos_label is None else labels.index(self.pos_label)
        return Classes(labels, len(labels), positive)

    @cached
    def class_codes(self) -> dict[object, int]:
        return {label: code for code, label in enumerate(self.vocabulary.listed)}


def _model_segment(sent: MonitorDefinition, old: Definition | None) -> str | None:
    """Unless it is told, a monitor keeps the one it has, or takes a new segment of such a name."""
    if sent.model_segment is not None:
        return sent.model_segment or None
    if old and old.model_segment in sent.segments:
        return old.model_segment
    new = {name.lower(): name for name in sent.segments if not (old and name in old.segments)}
    return next((new[name] for name in USUAL_MODEL_SEGMENTS if name in new), None)
