"""A monitor's definition as it is stored.

It was validated when it was made, and never is again: a stricter rule in a later release must
not lock anyone out of their rows.
"""

import json
from dataclasses import asdict, dataclass

from app.core.caching import cached
from app.core.classes import Classes, Label
from app.prepare.labels import Vocabulary
from app.schemas.monitors import MonitorTask


@dataclass(frozen=True)
class Definition:
    task: MonitorTask
    labels: list[Label] | None
    pos_label: Label | None
    threshold: float | None
    segments: list[str]
    retention_days: int | None
    window: str

    @classmethod
    def from_json(cls, text: str) -> "Definition":
        return cls(**json.loads(text))

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, separators=(",", ":"))

    @property
    def meaning(self) -> dict[str, str]:
        """The fields that say how stored rows are read. As text, where 1 is not true."""
        return {
            "task": self.task,
            "labels": repr(self.labels),
            "pos_label": repr(self.pos_label),
            "threshold": repr(self.threshold),
            "segments": repr(sorted(self.segments)),
        }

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
