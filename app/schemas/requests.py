"""Each route's request schema: a plain class of data fields, plus options from the catalogue."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar, cast

from pydantic import AfterValidator, Field, WithJsonSchema, create_model

from app.analysis.metric_names import CUTOFF, named_metric
from app.analysis.rules import read_rule
from app.core.catalog import Metric, Option
from app.core.errors import InvalidInput
from app.core.messages import quote
from app.schemas.data import Asking, Compared, Data, Uncertain

A = TypeVar("A", bound=Asking)

_MOST_METRICS = 200  # cutoffs make the names endless
_MOST_RULES = 20  # a group's reservation of memory allows for this many checks


def for_one_metric(metric: Metric, data: type[Data], *, has_interval: bool) -> type[Data]:
    bases: Any = (Uncertain, data) if has_interval else (data,)
    fields = {name: _field(option) for name, option in metric.options.items()}
    name = f"{title(metric.name)}Request"
    schema = cast(type[Data], create_model(name, __base__=bases, **fields))
    schema.example = schema.example | dict(metric.example or {})
    return schema


def for_several_metrics(
    name: str, base: type[A], metrics: Sequence[Metric], *, has_baseline: bool = False
) -> type[A]:
    fields = _shared_option_fields(base, metrics)
    fields["metrics"] = _metrics_field(metrics)
    fields["require"] = _rules_field(
        metrics, has_baseline=has_baseline or issubclass(base, Compared)
    )
    return create_model(name, __base__=base, **fields)


def for_search(name: str, base: type[A], metrics: Sequence[Metric], usual: str) -> type[A]:
    """For weak segments, which take one of the metrics that judge each row."""
    known = AfterValidator(lambda metric: check_searchable(metric, metrics))
    annotation = Annotated[str, known, _one_of([metric.name for metric in metrics])]
    fields = _shared_option_fields(base, metrics)
    fields["metric"] = annotation, Field(usual, description="A metric that is a mean over rows.")
    return create_model(name, __base__=base, **fields)


def check_searchable(name: str, metrics: Sequence[Metric]) -> str:
    names = [metric.name for metric in metrics]
    if name not in names:
        detail = f"{quote(name)} is not a mean of how well each row is predicted."
        raise InvalidInput(f"{detail} Use one of {', '.join(names)}.")
    return name


def title(name: str) -> str:
    return name.title().replace("_", "")


def _shared_option_fields(base: type[Asking], metrics: Sequence[Metric]) -> dict[str, Any]:
    options: dict[str, Option] = {}
    # Where metrics share an option's name, a default metric has its widest form, and comes last.
    for metric in sorted(metrics, key=lambda metric: metric.default):
        options |= metric.shared_options
    return {
        option.name: _optional_field(option)
        for option in options.values()
        if option.name not in base.model_fields
    }


def _one_of(names: list[str]) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "enum": names})


def _metrics_field(metrics: Sequence[Metric]) -> Any:
    by_name = {metric.name: metric for metric in metrics}

    def known(name: str) -> str:
        named_metric(name, by_name)
        return name

    annotation = list[Annotated[str, AfterValidator(known), _allowed_names(metrics)]] | None
    description = "The metrics to compute. By default, the usual ones that the data allows."
    return annotation, Field(None, min_length=1, max_length=_MOST_METRICS, description=description)


def _allowed_names(metrics: Sequence[Metric]) -> WithJsonSchema:
    if not any(metric.takes_cutoff for metric in metrics):
        return _one_of([metric.name for metric in metrics])
    names = (each.name + f"(@{CUTOFF})?" * each.takes_cutoff for each in metrics)
    pattern = f"^({'|'.join(names)})$"
    return WithJsonSchema(
        {"type": "string", "pattern": pattern, "examples": [f"{metrics[0].name}@10"]}
    )


def _rules_field(metrics: Sequence[Metric], *, has_baseline: bool) -> Any:
    by_name = {metric.name: metric for metric in metrics}
    read = AfterValidator(lambda text: read_rule(text, by_name, has_baseline=has_baseline))
    annotation = list[Annotated[str, Field(max_length=200), read]] | None
    headline = next(metric.name for metric in metrics if metric.headline)
    example = f"{headline}>=baseline-0.01" if has_baseline else f"{headline}>=0.8"
    description = f"Rules such as {example}, which add `passed` and `checks` to the answer."
    return annotation, Field(None, min_length=1, max_length=_MOST_RULES, description=description)


def _field(option: Option) -> Any:
    if option.is_required:
        return option.annotation, Field(description=option.description)
    if option.default is None:
        return _optional_field(option)
    return option.annotation, Field(option.default, description=option.description)


def _optional_field(option: Option) -> Any:
    """A factory keeps "default: null" out of the schema of a plain number."""
    return option.annotation, Field(default_factory=lambda: None, description=option.description)
