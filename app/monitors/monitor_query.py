"""What a read of a monitor asks for: a range, filters, groups, and the options of `evaluate`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from app.analysis.question import Question
from app.core.clock import END_OF_TIME
from app.core.errors import InvalidInput
from app.core.messages import listing, nearest, quote
from app.core.uncertainty.bounds import USUAL_LEVEL
from app.decoding.layout import Layout
from app.decoding.query import Parameters, read_option
from app.monitors.definition import Definition
from app.operations.families import FAMILIES, MONITORING
from app.prepare.data_options import DataOptions
from app.prepare.times import range_end
from app.schemas.monitor_queries import (
    CompareParameters,
    MetricParameters,
    RangeParameters,
    ReportParameters,
    SearchParameters,
    StoredRowOptions,
)
from app.schemas.requests import check_searchable, for_several_metrics, title

FILTER = "segment."

_FOR_SEARCHES = ("metric", "features", "model", "baseline")
_FOR_REPORTS = ("metrics", "group_by", "bins", "require", "estimate")


@dataclass(frozen=True)
class MonitorQuery:
    start: int
    end: int
    filters: dict[str, list[str]]  # each segment's texts, as given
    group_by: list[str]
    question: Question
    data_options: DataOptions
    resample_by: str | None = None  # a segment


def read_query(
    declared: RangeParameters, given: Parameters, definition: Definition
) -> MonitorQuery:
    """`declared` has the parameters that the route declares, and `given` has all that were sent."""
    if isinstance(declared, SearchParameters):
        return _search_query(declared, given, definition)
    own = declared.names()
    # A dashboard sends an empty value for a variable that has none, and for "All".
    filled = {name: list(filter(str.strip, given[name])) for name in given}
    others = {name: filled[name] for name in filled if filled[name] and name not in own}
    filters = {
        _segment(name.removeprefix(FILTER), definition, name): others.pop(name)
        for name in list(others)
        if name.startswith(FILTER)
    }
    asked = vars(declared)  # routes differ in which of them they declare
    options = _options(declared, others, definition)
    group_by = [_segment(name, definition, "group_by") for name in items(asked.get("group_by", ()))]
    units = asked.get("resample_by")
    units = units and _segment(units.strip(), definition, "resample_by")

    start = _time(declared.start, "from", declared.timezone) if declared.start else 0
    end = _time(declared.end, "to", declared.timezone) if declared.end else END_OF_TIME
    if start > end:
        raise InvalidInput("The range ends before it starts. Swap from and to.", "to")
    question = options.question(FAMILIES[definition.task].offered)
    groups = list(dict.fromkeys(group_by))
    return MonitorQuery(start, end, filters, groups, question, options.data_options(), units)


def _search_query(
    declared: SearchParameters, given: Parameters, definition: Definition
) -> MonitorQuery:
    """That of a report on the one metric."""
    for name in _FOR_REPORTS:
        if any(given.get(name, ())):
            raise InvalidInput("This is for a report. A search takes metric and features.", name)
    family = FAMILIES[definition.task]
    assert family.search
    metric = declared.metric or family.search.metric
    try:
        check_searchable(metric, family.searchable)
    except InvalidInput as fault:
        raise InvalidInput(fault.detail, "metric") from None
    level = declared.confidence or USUAL_LEVEL
    shared = declared.model_dump(by_alias=True, include=set(ReportParameters.model_fields))
    report = ReportParameters.model_validate(shared | {"metrics": [metric], "confidence": level})
    options = {name: texts for name, texts in given.items() if name not in _FOR_SEARCHES}
    query = read_query(report, options, definition)
    return replace(query, data_options=replace(query.data_options, macro_for_two=False))


def trailing_query(
    definition: Definition, metrics: list[str], start: int, end: int
) -> MonitorQuery:
    """For the gauges: no filters and the usual options."""
    options = MONITORING[definition.task].options().data_options()
    return MonitorQuery(start, end, {}, [], Question(metrics), options)


def unknown_parameter(name: str, known: Sequence[str], definition: Definition) -> InvalidInput:
    """A segment's bare name, or `model`, is most likely meant as a filter."""
    segment = definition.model_segment if name == "model" and definition.model_segment else name
    meant = FILTER + segment if segment in definition.segments else name
    hint = nearest(meant, [*known, *(FILTER + each for each in definition.segments)])
    return InvalidInput(f"Unknown parameter {quote(name)}. {hint}", name)


def _options(
    declared: RangeParameters, others: Parameters, definition: Definition
) -> StoredRowOptions:
    schema_of = comparison_schema if isinstance(declared, CompareParameters) else options_schema
    schema = schema_of(definition.task)
    layout: Layout = {}
    fields: dict[str, object] = {}
    if isinstance(declared, MetricParameters):
        layout = schema.layout()
        fields = {"metrics": items(declared.metrics) or None, "confidence": declared.confidence}
    for name, texts in others.items():
        if name not in layout:
            raise unknown_parameter(name, [*declared.names(), *sorted(layout)], definition)
        fields[name] = read_option(name, texts, layout[name])
    return schema.parse(fields)


@cache
def options_schema(task: str) -> type[StoredRowOptions]:
    name = f"{title(task)}MonitorOptions"
    return for_several_metrics(name, MONITORING[task].options, FAMILIES[task].offered)


@cache
def comparison_schema(task: str) -> type[StoredRowOptions]:
    name = f"{title(task)}MonitorComparisonOptions"
    scalars = [metric for metric in FAMILIES[task].offered if metric.is_scalar]
    return for_several_metrics(
        name, MONITORING[task].comparison_options, scalars, has_baseline=True
    )


def items(texts: Iterable[str]) -> list[str]:
    return [item.strip() for text in texts for item in text.split(",") if item.strip()]


def column_names(texts: Iterable[str], known: Sequence[str], parameter: str) -> list[str]:
    """No column's name has a comma, so a comma always parts two names."""
    names = list(dict.fromkeys(items(texts)))
    for name in names:
        if name not in known:
            hint = nearest(name, known) or f"This monitor has {listing(known) or 'none'}."
            raise InvalidInput(f"{quote(name)} is not a column. {hint}", parameter)
    return names


def _time(text: str, name: str, timezone: str | None) -> int:
    try:
        return range_end(text, timezone)
    except InvalidInput as error:
        raise InvalidInput(error.detail, name) from None


def _segment(name: str, definition: Definition, parameter: str) -> str:
    if name not in definition.segments:
        known = listing(definition.segments) or "none"
        raise InvalidInput(f"{quote(name)} is not a segment. This monitor has {known}.", parameter)
    return name
