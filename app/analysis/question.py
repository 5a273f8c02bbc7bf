"""What a request asks about its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from app.analysis.rules import Rule
from app.core.catalog import Options
from app.core.uncertainty.bounds import Confidence


@dataclass(frozen=True)
class Question:
    metrics: list[str] | None = None  # by default, the usual ones that the data allows
    options: Options = field(default_factory=dict)  # only those given: formulas have defaults
    confidence: Confidence | None = None
    rules: Sequence[Rule] = ()
    min_group_size: int | None = None
