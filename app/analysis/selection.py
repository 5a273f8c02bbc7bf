"""Which metrics an evaluation computes, and which of its options each of them gets."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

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
    unasked_tables: list[Scorer]  # every evaluation shows these where it can


def select(offered: Sequence[Metric], kinds: Kinds, question: Question) -> Selection:
    options = question.options
    possible = [metric for metric in offered if not _lack(metric, kinds, options)]
    if question.metrics is None:
        chosen = [metric for metric in possible if metric.default and metric.is_scalar]
    else:
        chosen = [
            _named(name, kinds, options, "metrics") for name in dict.fromkeys(question.metrics)
        ]
    ruled = {rule.metric: _named(rule.metric, kinds, options, "require") for rule in question.rules}
    chosen += [metric for metric in ruled.values() if metric not in chosen]
    headline = next((metric for metric in possible if metric.headline), None)
    usual_tables = [metric for metric in possible if metric.default and not metric.is_scalar]

    # A slow headline takes options too, so that a request can make it quick.
    slow_headline = [headline] if headline and headline.slow else []
    _refuse_unused(options, chosen + usual_tables + slow_headline, offered)
    return Selection(
        scalars=[_scorer(metric, options) for metric in chosen if metric.is_scalar],
        tables=[_scorer(metric, options) for metric in chosen if not metric.is_scalar],
        named={*(question.metrics or ()), *ruled},
        headline=_scorer(headline, options) if headline else None,
        unasked_tables=[_scorer(each, options) for each in usual_tables if each not in chosen],
    )


def _named(name: str, kinds: Kinds, options: Options, field: str) -> Metric:
    if lack := _lack(CATALOG[name], kinds, options):
        raise InvalidInput(f"{name} needs {lack}.", field)
    return CATALOG[name]


def _lack(metric: Metric, kinds: Kinds, options: Options) -> str | None:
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
