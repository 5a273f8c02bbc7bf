"""The names in `metrics` and in rules: a metric's own, or one with a cutoff, as ndcg_score@10."""

import re
from collections.abc import Mapping

from app.core.catalog import Metric, Options
from app.core.errors import InvalidInput
from app.core.messages import nearest, quote

CUTOFF = "[1-9][0-9]{0,8}"


def named_metric(name: str, metrics: Mapping[str, Metric]) -> tuple[Metric, Options]:
    """The metric, and the options that its name gives it."""
    own_name, at, cutoff = name.partition("@")
    metric = metrics.get(own_name)
    if metric is None:
        hint = nearest(own_name, metrics)
        raise InvalidInput(f"{quote(own_name)} is not a metric of this route. {hint}")
    if not at:
        return metric, {}
    if not metric.takes_cutoff:
        raise InvalidInput(f"{metric.name} takes no cutoff in its name. Remove the @ and the rest.")
    if not re.fullmatch(CUTOFF, cutoff):
        raise InvalidInput(f"A cutoff is a whole number from 1, as in {metric.name}@10.")
    return metric, {"k": int(cutoff)}
