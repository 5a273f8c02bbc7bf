"""A metric is declared once, by decorating its formula.

The formula's name is the metric's, its docstring the meaning, its first parameter the data
that it needs, and its keyword parameters the options. Routes, schemas, `evaluate` and the
reference docs all follow from that.
"""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar, Unpack, get_args, get_origin

import numpy as np
from typing_extensions import Doc, TypedDict

from app.core.arrays import Floats
from app.core.caching import cached
from app.core.classes import Classes
from app.core.dataset import Dataset
from app.core.options import Handling
from app.core.results import OUT_OF_RANGE
from app.core.scores import Flag, Scores

Direction = Literal["higher", "lower", "zero"]
Options = Mapping[str, Any]
Formula = TypeVar("Formula", bound=Callable[..., Any])


class Scale(NamedTuple):
    """A metric's true range, and which way is better."""

    low: float
    high: float
    direction: Direction | None

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.high - self.low)


LOSS = Scale(0, math.inf, "lower")
GAIN = Scale(0, math.inf, "higher")
SHARE = Scale(0, 1, "higher")
ERROR_RATE = Scale(0, 1, "lower")
CORRELATION = Scale(-1, 1, "higher")
SKILL = Scale(-math.inf, 1, "higher")
NO_SCALE = Scale(-math.inf, math.inf, None)


@dataclass(frozen=True)
class Option:
    """A keyword parameter of a formula."""

    name: str
    annotation: Any
    default: Any

    @property
    def is_required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def description(self) -> str | None:
        docs = (each for each in get_args(self.annotation) if isinstance(each, Doc))
        return next((doc.documentation for doc in docs), None)

    @cached
    def choices(self) -> list[str]:
        """The names that it may be given, if it takes names."""
        return _names_in(self.annotation)

    @cached
    def handling(self) -> set[Handling]:
        return {each for each in get_args(self.annotation) if isinstance(each, Handling)}


class Traits(TypedDict, total=False):
    """The optional fields of `Metric`, as a declaration may give them."""

    default: bool
    undefined: str
    is_maximum: bool
    is_mean: bool
    by_rank: bool
    inflated_by_noise: bool
    headline: bool
    selects_classes: bool
    needs_positive: bool
    lacks: Callable[[Options], str | None]
    is_matrix: bool
    by_row: bool
    as_text: Callable[[Any, Options], str]
    slow: bool
    example: Options


@dataclass(frozen=True)
class Metric:
    family: str
    formula: Callable[..., Any]
    scale: Scale
    default: bool = False  # `evaluate` includes it unasked
    undefined: str = OUT_OF_RANGE  # why its value may be null
    is_maximum: bool = False  # of a figure for each row, so more rows can only raise it
    is_mean: bool = False  # of a figure for each row, so a rare class counts no more than its rows
    by_rank: bool = False  # a negative row matters only by which positives outscore it
    inflated_by_noise: bool = False  # it is too high on average, and more so on fewer rows
    headline: bool = False  # the first such metric that the data allows is an evaluation's `score`
    selects_classes: bool = False  # `labels` may name only some of the classes
    needs_positive: bool = False  # it is refused without a positive class
    lacks: Callable[[Options], str | None] | None = None  # what other metrics' options deny it
    is_matrix: bool = False  # its table grows with the square of the classes
    by_row: bool = False  # its table has `values`, one for each row
    as_text: Callable[[Any, Options], str] | None = None  # writes its table as plain text
    slow: bool = False  # even a small body can take long, so it stays off the event loop
    example: Options | None = None  # what its family's example needs in order to run

    @property
    def name(self) -> str:
        return self.formula.__name__

    @property
    def meaning(self) -> str:
        return " ".join((self.formula.__doc__ or "").split())

    @cached
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.formula)

    @cached
    def data(self) -> type[Dataset]:
        kind: type[Dataset] = self.signature.parameters["data"].annotation
        return kind

    @cached
    def options(self) -> dict[str, Option]:
        _data, *keywords = self.signature.parameters.values()
        return {each.name: Option(each.name, each.annotation, each.default) for each in keywords}

    @cached
    def shared_options(self) -> dict[str, Option]:
        """Those that it takes in a request for several metrics."""
        return {
            name: option
            for name, option in self.options.items()
            if Handling.OWN_ROUTE_ONLY not in option.handling
        }

    @property
    def takes_cutoff(self) -> bool:
        """Whether its name may end in a `k` of its own, as ndcg_score@10 does."""
        return "k" in self.options and Handling.MAY_FOLLOW_THE_NAME in self.options["k"].handling

    @property
    def result(self) -> type:
        result: type = self.signature.return_annotation
        return result

    @cached
    def is_scalar(self) -> bool:
        """Whether it is one number per group, rather than a table or a curve."""
        return self.result is Scores

    def compute(self, data: Dataset, options: Options) -> Any:
        """Run the formula, and run it again in long doubles if float64 ran out of range."""
        classes: Classes | None = getattr(data, "classes", None)
        if classes and classes.unlisted and not self.selects_classes:
            raise classes.unlisted
        data.reserve_usual_scratch()
        try:
            with np.errstate(all="ignore", over="raise", under="raise"):
                return self.formula(data, **options)
        except FloatingPointError:
            pass  # leaving the handler frees the first attempt's arrays
        data.widened.reserve_usual_scratch()
        with np.errstate(all="ignore"):
            return self.formula(data.widened, **options)

    def score(self, data: Dataset, options: Options) -> Scores:
        """Compute a scalar metric: in its range, or else NaN with a reason."""
        scores: Scores = self.compute(data, options)
        low, high, _ = self.scale_of(scores)
        if scores.parts is not None:
            data.reserve_summary(scores.parts.nbytes)
            scores.parts = _within(scores.parts, low, high)
        value = scores.value
        if value.dtype != np.float64 or not all(low < each < high for each in value.tolist()):
            scores.value = _within(value, low, high)
            undefined = ~np.isfinite(value)
            overflowed = np.isnan(scores.value) & ~undefined
            scores.flags.append(Flag(undefined, "undefined", self.undefined))
            scores.flags.append(Flag(overflowed, "overflow", OUT_OF_RANGE))
        return scores

    def scale_of(self, scores: Scores) -> Scale:
        """The scale under the options that gave these scores."""
        if scores.is_total:
            return self.scale._replace(high=math.inf)
        return Scale(*scores.range, self.scale.direction) if scores.range else self.scale


def _names_in(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [name for each in get_args(annotation) for name in _names_in(each)]


def _within(values: Floats, low: float, high: float) -> Floats:
    with np.errstate(all="ignore"):
        values = values.astype(np.float64, copy=False)
    return np.where(np.isfinite(values), np.minimum(np.maximum(values, low), high), np.nan)


class Section:
    """The part of the catalogue that one module declares."""

    def __init__(self, family: str) -> None:
        self.family = family
        self.metrics: list[Metric] = []

    def metric(
        self, scale: Scale = NO_SCALE, **traits: Unpack[Traits]
    ) -> Callable[[Formula], Formula]:
        def declare(formula: Formula) -> Formula:
            self.metrics.append(Metric(self.family, formula, scale, **traits))
            return formula

        return declare
