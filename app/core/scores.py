"""What a formula returns: a value for each group of rows, and what there is to say about it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from app.core.arrays import Bools, Floats
from app.core.classes import Label
from app.core.results import Choices

if TYPE_CHECKING:
    from app.core.summaries.thresholds import Thresholds

RARE = 20  # rows, below which replicas do not show how a class or a bin biases a value


class Flag(NamedTuple):
    """A note for the groups where `applies` is true."""

    applies: Bools
    code: str
    message: str


class Median(NamedTuple):
    """A column's median in each group, and the share that it has in a metric's value."""

    column: Floats
    value: Floats
    share: float


class Means(NamedTuple):
    """Means over the rows, each groups by outputs, and how a metric's value follows from them."""

    values: tuple[Floats, ...]
    combine: Callable[..., Floats]


@dataclass
class Scores:
    value: Floats  # NaN where undefined
    flags: list[Flag] = field(default_factory=list)
    parts: Floats | None = None  # groups by outputs or classes
    labels: list[Label] | None = None  # of the parts
    parts_asked: bool = False  # an option asks for the parts, so each group shows its own too
    choices: Choices | None = None
    is_total: bool = False  # a sum over the rows, which the metric's range does not bound
    range: tuple[float, float] | None = None  # where the options narrow the metric's own
    ceiling: Floats | float = math.inf  # the most that these rows could give, where that is less
    size: Floats | None = None  # how large a row's part in it is, where the value does not show it

    # What the value is made of, where that allows a quicker or a better interval.
    trials: Floats | None = None  # it is a proportion of this much weight
    outcomes: Callable[[], Bools] | None = None  # it is the mean of these, one per row
    roc: "Thresholds | None" = None  # it is the area under this ROC curve
    medians: list[Median] = field(default_factory=list)  # it is the average of these
    means: Means | None = None  # it is a root or a ratio of these
    bias: Callable[[], Floats] | None = None  # what rare classes or bins may have added by chance
    if_wrong: Callable[[], Floats] | None = None  # its value, were every row a confident mistake
    least_variance: Callable[[], Floats] | None = None  # of one draw, which replicas may not show
