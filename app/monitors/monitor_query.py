"""What a read of a monitor asks for: a range, filters, groups, and the options of `evaluate`."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from app.analysis.question import Question
from app.core.clock import END_OF_TIME
from app.core.errors import InvalidInput
from app.core.messages import listing, nearest, quote
from app.decoding.layout import Layout
from app.decoding.query import Parameters, read_option
from app.monitors.definition import Definition
from app.operations.families import FAMILIES, MONITORING
from app.prepare.data_options import DataOptions
from app.prepare.groups import as_key
from app.prepare.times import range_end
from app.schemas.monitor_queries import (
    CompareParameters,
    MetricParameters,
    RangeParameters,
    StoredRowOptions,
)
from app.schemas.requests import for_several_metrics, title

FILTER = "segment."


@dataclass(frozen=True)
class MonitorQuery:
    start: int
    end: int
    filters: dict[str, list[str]]  # each segment's texts, as given
    group_by: list[str]
    question: Question
    data_options: DataOptions
    resample_by: str | None = None  # a segment


def read_query(named: RangeParameters, every: Parameters, definition: Definition) -> MonitorQuery:
    """`named` has the parameters that the route declares, and `every` has all that were sent."""
    # A dashboard sends an empty value for a variable that has none, and for "All".
    given = {name: [text for text in texts if text.strip()] for name, texts in every.items()}
    others = {name: texts for name, texts in given.items() if texts and name not in named.names()}
    filters = {
        _segment(name.removeprefix(FILTER), definition, name): others.pop(name)
        for name in list(others)
        if name.startswith(FILTER)
    }
    asked = vars(named)  # routes differ in which of them they declare
    options = _options(named, others, definition)
    group_by = [_segment(name, definition, "group_by") for name in items(asked.get("group_by", ()))]
    units = asked.get("resample_by")
    units = units and _segment(units.strip(), definition, "resample_by")

    start = _time(named.start, "from", named.timezone) if named.start else 0
    end = _time(named.end, "to", named.timezone) if named.end else END_OF_TIME
    if start > end:
        raise InvalidInput("The range ends before it starts. Swap from and to.", "to")
    question = options.question(FAMILIES[definition.task].offered)
    groups = list(dict.fromkeys(group_by))
    return MonitorQuery(start, end, filters, groups, question, options.data_options(), units)


def trailing_query(
    definition: Definition, metrics: list[str], start: int, end: int
) -> MonitorQuery:
    """For the gauges: no filters and the usual options."""
    options = MONITORING[definition.task].options().data_options()
    return MonitorQuery(start, end, {}, [], Question(metrics), options)


def filter_values(text: str, known: Collection[str]) -> Iterator[str | None]:
    """A list with commas. Items that together spell one of the segment's values are that one."""
    items = text.split(",")
    longest = 1 + max((value.count(",") for value in known), default=0)
    start = 0
    while start < len(items):
        runs = (",".join(items[start : start + n]) for n in range(longest, 1, -1))
        found = next((run for run in runs if run in known), items[start])
        yield as_key(found if found in known else found.strip())
        start += 1 + found.count(",")


def _options(
    named: RangeParameters, others: Parameters, definition: Definition
) -> StoredRowOptions:
    schema_of = comparison_schema if isinstance(named, CompareParameters) else options_schema
    schema = schema_of(definition.task)
    layout: Layout = {}
    fields: dict[str, object] = {}
    if isinstance(named, MetricParameters):
        layout = schema.layout()
        fields = {"metrics": items(named.metrics) or None, "confidence": named.confidence}
    for name, texts in others.items():
        if name not in layout:
            filters = [FILTER + segment for segment in definition.segments]
            meant = FILTER + name if name in definition.segments else name
            hint = nearest(meant, [*named.names(), *filters, *sorted(layout)])
            raise InvalidInput(f"Unknown parameter {quote(name)}. {hint}", name)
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
