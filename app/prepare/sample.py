"""What preparation ends in, and analysis starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from app.core.budget import Budget
from app.core.columns import FeatureColumns
from app.core.dataset import Datasets, rows_of
from app.core.resources import SCRATCH
from app.core.results import Note, Tallies
from app.core.rows import Rows
from app.prepare.features import features_of
from app.prepare.frame import Frame
from app.prepare.groups import Groups, find_groups


@dataclass(frozen=True)
class Sample:
    """A model's datasets, and any baseline's, over the rows that count."""

    datasets: Datasets
    baseline: Datasets
    groups: Groups | None
    notes: list[Note]
    n_sent: int
    n_dropped: int | None
    features: FeatureColumns
    tallies: Tallies = field(default_factory=Tallies)

    @classmethod
    def of(
        cls,
        frame: Frame,
        budget: Budget,
        datasets: Datasets,
        baseline: Datasets | None = None,
        notes: Sequence[Note] = (),
    ) -> "Sample":
        groups = find_groups(frame, rows_of(datasets), budget)
        budget.release(SCRATCH)
        return cls(
            datasets,
            baseline or {},
            groups,
            list(notes),
            frame.n_sent,
            frame.n_dropped,
            features_of(frame),
        )

    @property
    def rows(self) -> Rows:
        return rows_of(self.datasets)

    @property
    def n_samples(self) -> int:
        return self.rows.counts[0]
