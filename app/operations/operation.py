"""The operations that take rows. Schemas are built on first use, which keeps start-up short."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from app.analysis.answers import Answer, Comparison, Evaluation, MetricAnswer, MetricResult
from app.analysis.comparison import compare
from app.analysis.evaluation import evaluate
from app.analysis.group_drift import Drift, drift_by_group
from app.analysis.measurement import measure, tabulate
from app.analysis.question import Question
from app.analysis.weak_segments import WeakSegments, weak_segments
from app.core.budget import Budget
from app.core.caching import cached
from app.core.catalog import Metric
from app.core.columns import Coded, Numeric
from app.core.scorer import Scorer
from app.operations.families import FAMILIES, Family, Search
from app.prepare.sample import Sample
from app.schemas import requests, responses
from app.schemas.data import Data
from app.schemas.requests import title

_MOST_QUICK_ITEMS = 300  # a slow metric costs the square of its points or classes


@dataclass(eq=False)
class Operation(ABC):
    family: Family
    action: str  # the last step of its path
    id: str
    description: str
    metrics: Sequence[Metric]
    data: type[Data]  # the fields that its schema has beside the metrics' options

    @property
    def path(self) -> str:
        return f"{self.family.name}/{self.action}"

    @cached
    def request(self) -> type[Data]:
        return self._request()

    @cached
    def response(self) -> type:
        """For the OpenAPI document. The tests hold every answer against it."""
        return self._response()

    def run(self, body: Data, budget: Budget) -> Answer:
        sample = self.family.prepare(body.columns(), body.data_options(), budget)
        return self.analyse(sample, body.question(self.metrics))

    def is_slow(self, body: Data) -> bool:
        """Whether a small body may still take long."""
        given = vars(body)
        if given.get("group_by") or given.get("confidence"):
            return True
        return self._has_slow_metrics and _most_items(body) > _MOST_QUICK_ITEMS

    @property
    def has_text(self) -> bool:
        return False

    def as_text(self, answer: Answer, body: Data) -> str:
        """The answer as plain text, for an operation that `has_text`."""
        raise NotImplementedError

    @cached
    def _has_slow_metrics(self) -> bool:
        return any(metric.slow for metric in self.metrics)

    def _request(self) -> type[Data]:
        name = f"{title(self.family.name)}{title(self.action)}Request"
        return requests.for_several_metrics(name, self.data, self.metrics)

    @abstractmethod
    def _response(self) -> type: ...

    @abstractmethod
    def analyse(self, sample: Sample, question: Question) -> Answer: ...


class Evaluate(Operation):
    def __init__(self, family: Family, data: type[Data]) -> None:
        description = "Many metrics from one upload, overall and for each group."
        name = f"evaluate_{family.name}"
        super().__init__(family, "evaluate", name, description, family.offered, data)

    def _response(self) -> type:
        return responses.evaluation_answer(self.family.name, self.metrics)

    def analyse(self, sample: Sample, question: Question) -> Evaluation:
        return evaluate(self.metrics, sample, question)


class Compare(Operation):
    def __init__(self, family: Family, data: type[Data]) -> None:
        description = (
            "Whether a model is better than a baseline on the same rows, metric by metric."
        )
        scalars = [metric for metric in family.offered if metric.is_scalar]
        super().__init__(family, "compare", f"compare_{family.name}", description, scalars, data)

    def _response(self) -> type:
        return Comparison

    def analyse(self, sample: Sample, question: Question) -> Comparison:
        return compare(self.metrics, sample, question)


class FindWeakSegments(Operation):
    def __init__(self, family: Family, search: Search) -> None:
        description = "Where the model does worse than on the other rows, or than a baseline does."
        name = f"weak_segments_{family.name}"
        super().__init__(family, "weak_segments", name, description, family.searchable, search.data)
        self.search = search

    def is_slow(self, body: Data) -> bool:  # noqa: ARG002
        return True

    def _request(self) -> type[Data]:
        name = f"{title(self.family.name)}WeakSegmentsRequest"
        return requests.for_search(name, self.data, self.metrics, self.search.metric)

    def _response(self) -> type:
        return WeakSegments

    def analyse(self, sample: Sample, question: Question) -> WeakSegments:
        return weak_segments(self.metrics, sample, question)


class OneMetric(Operation):
    def __init__(self, family: Family, metric: Metric) -> None:
        data = family.data[metric.data]
        super().__init__(family, metric.name, metric.name, metric.meaning, [metric], data)
        self.metric = metric

    @property
    def has_text(self) -> bool:
        return self.metric.as_text is not None

    def as_text(self, answer: Answer, body: Data) -> str:
        assert self.metric.as_text
        return self.metric.as_text(answer, body.question(self.metrics).options)

    def _request(self) -> type[Data]:
        has_interval = self.metric.is_scalar and self.family.has_intervals
        return requests.for_one_metric(self.metric, self.data, has_interval=has_interval)

    def _response(self) -> type:
        return MetricResult if self.metric.is_scalar else responses.table_answer(self.metric)

    def analyse(self, sample: Sample, question: Question) -> MetricAnswer:
        scorer = Scorer(self.metric, question.options)
        if self.metric.is_scalar:
            return measure(scorer, sample, question.confidence)
        return tabulate(scorer, sample)


class EvaluateDrift(Operation):
    def __init__(self, family: Family, data: type[Data]) -> None:
        description = "Which features differ from those of a reference group, in each other group."
        super().__init__(family, "evaluate", "evaluate_drift", description, [], data)

    def _request(self) -> type[Data]:
        return self.data

    def _response(self) -> type:
        return Drift

    def analyse(self, sample: Sample, question: Question) -> Drift:
        return drift_by_group(sample, **question.options)


def _operations_of(family: Family) -> Iterator[Operation]:
    if family.evaluation:
        yield Evaluate(family, family.evaluation)
    if family.comparison:
        yield Compare(family, family.comparison)
    if family.search:
        yield FindWeakSegments(family, family.search)
    for metric in family.metrics:
        yield OneMetric(family, metric)
    if family.drift:
        yield EvaluateDrift(family, family.drift)


def _most_items(body: Data) -> int:
    """The most points or classes that a request can hold."""
    sizes = [len(body.data_options().labels or ())]
    for field, column in body.columns().items():
        if isinstance(column, Coded):
            sizes.append(len(column.values))
        elif isinstance(column, Numeric):
            sizes.append(len(column) if field == "X" else column.array[0].size)
    return max(sizes)


OPERATIONS = {
    operation.path: operation
    for family in FAMILIES.values()
    for operation in _operations_of(family)
}
