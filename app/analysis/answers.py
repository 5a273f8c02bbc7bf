"""What the analyses return. The OpenAPI document shows these types."""

from collections.abc import Mapping
from typing import Literal, NotRequired, TypeVar, cast

from typing_extensions import TypedDict

from app.core.results import Difference, Figure, Noted, Spread, Tallies
from app.core.rows import Rows
from app.prepare.groups import Key
from app.prepare.sample import Sample

A = TypeVar("A", bound="Answer")
C = TypeVar("C", bound="Counted")
M = TypeVar("M", bound=Mapping[str, object])

Status = Literal["passed", "failed", "inconclusive"]


class Counted(Noted):
    n_samples: int
    n_units: NotRequired[int]


class Answer(Counted, Tallies):
    n_dropped: NotRequired[int]


class MetricAnswer(Answer):
    metric: str


class MetricResult(Figure, MetricAnswer):
    """A metric's value. `values` are its parts per output, or per class as `labels` names them."""


class Figures(TypedDict):
    score: float | None
    metrics: dict[str, Figure]


class Group(Counted):
    key: Key


class Check(TypedDict):
    """A rule in one group, or overall. Its figures may be those of a difference, gap or ratio."""

    rule: str
    key: Key | None
    value: float | None
    lower: float | None
    upper: float | None
    status: Status


class Checked(TypedDict, total=False):
    passed: bool
    checks: list[Check]


class GroupEvaluation(Group, Figures):
    pass


class Evaluation(Answer, Figures, Checked):
    groups: NotRequired[list[GroupEvaluation]]
    across_groups: NotRequired[dict[str, Spread]]


class GroupComparison(Group):
    metrics: dict[str, Difference]


class Comparison(Answer, Checked):
    metrics: dict[str, Difference]
    groups: NotRequired[list[GroupComparison]]


def with_sample_notes(answer: A, sample: Sample) -> A:
    """Add what preparing the sample has to say: its notes, and how many rows it dropped."""
    answer["notes"] = sample.notes + answer["notes"]
    if sample.n_dropped is not None:
        answer["n_dropped"] = sample.n_dropped
    return with_units([extended(answer, sample.tallies)], sample.rows)[0]


def with_units(groups: list[C], rows: Rows) -> list[C]:
    """Add each group's `n_units`, if the rows are in units."""
    if rows.units is not None:
        for group, n_units in zip(groups, rows.units.counts, strict=True):
            group["n_units"] = n_units
    return groups


def extended(answer: M, fields: Mapping[str, object]) -> M:
    """Add fields that no class can list, such as tables, whose formulas declare their types."""
    return cast(M, {**answer, **fields})
