"""Which metrics an evaluation computes, and which of its options each of them gets."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from app.analysis.metric_names import named_metric
from app.analysis.question import Question
from app.core.catalog import Metric, Options
from app.core.dataset import Dataset
from app.core.errors import InvalidInput
from app.core.messages import listing
from app.core.metrics import CATALOG
from app.core.options import Handling
from app.core.scorer import Scorer

Kinds = Collection[type[Dataset]]  # the datasets that there are


@dataclass(frozen=True)
class Selection:
    scalars: list[Scorer]
    tables: list[Scorer]
    named: Collection[str]  # those that the request names, and so must get or be refused
    headline: Scorer | None  # gives `score`
    why_no_headline: str
    unasked_tables: list[Scorer]  # every evaluation shows these where it can


def select(offered: Sequence[Metric], kinds: Kinds, question: Question) -> Selection:
    options = question.options
    possible = [metric for metric in offered if not _missing_input(metric, kinds, options)]
    names = question.metrics or [each.name for each in possible if each.default and each.is_scalar]
    ruled = [rule.metric for rule in question.rules]
    wanted = dict.fromkeys(names + ruled)
    chosen = [
        _named_scorer(name, kinds, options, field="metrics" if name in names else "require")
        for name in wanted
    ]
    headline = next((metric for metric in possible if metric.headline), None)
    usual_tables = [metric for metric in possible if metric.default and not metric.is_scalar]

    # A slow headline takes options too, so that a request can make it quick.
    slow_headline = [headline] if headline and headline.slow else []
    takers = [scorer.metric for scorer in chosen] + usual_tables + slow_headline
    _refuse_unused(options, takers, offered)
    return Selection(
        scalars=[scorer for scorer in chosen if scorer.metric.is_scalar],
        tables=[scorer for scorer in chosen if not scorer.metric.is_scalar],
        named={*(question.metrics or ()), *ruled},
        headline=_scorer(headline, options) if headline else None,
        why_no_headline=_why_no_headline(offered),
        unasked_tables=[_scorer(each, options) for each in usual_tables if each.name not in wanted],
    )


def _why_no_headline(offered: Sequence[Metric]) -> str:
    first = next((metric for metric in offered if metric.headline), None)
    return f"There is no score: {first.name} needs {first.data.needs}." if first else ""


def _named_scorer(name: str, kinds: Kinds, options: Options, field: str) -> Scorer:
    metric, own_options = named_metric(name, CATALOG)
    options = {**options, **own_options}
    if missing := _missing_input(metric, kinds, options):
        raise InvalidInput(f"{name} needs {missing}.", field)
    return replace(_scorer(metric, options), alias=name if own_options else None)


def _missing_input(metric: Metric, kinds: Kinds, options: Options) -> str | None:
    if metric.data not in kinds:
        return f"{metric.data.needs} (in a comparison, for both models)"
    return metric.lacks(options) if metric.lacks else None


def _takes(metric: Metric, name: str, value: object) -> bool:
    """Metrics that share an option need not share all the names that it takes."""
    option = metric.shared_options.get(name)
    if option is None:
        return False
    return not isinstance(value, str) or value in option.choices


def _scorer(metric: Metric, options: Options) -> Scorer:
    for name, option in metric.shared_options.items():
        if option.is_required and name not in options:
            raise InvalidInput(f"{metric.name} needs {name}. Add it to the request.", name)
    taken = {name: value for name, value in options.items() if _takes(metric, name, value)}
    return Scorer(metric, taken)


def _refuse_unused(options: Options, chosen: list[Metric], offered: Sequence[Metric]) -> None:
    for name, value in options.items():
        if any(_takes(metric, name, value) for metric in chosen):
            continue
        takers = [metric for metric in offered if _takes(metric, name, value)]
        if not any(Handling.MAY_GO_UNUSED in each.options[name].handling for each in takers):
            names = listing(metric.name for metric in takers)
            detail = f"None of these metrics takes this {name}. Remove it, or ask for {names}."
            raise InvalidInput(detail, name)
