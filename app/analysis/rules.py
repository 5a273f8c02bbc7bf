"""The rules of `require`, such as `log_loss<=baseline+0.02` and `recall_score.gap<=0.05`."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from app.analysis.metric_names import named_metric
from app.core.catalog import Metric
from app.core.errors import InvalidInput
from app.core.messages import quote

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_FIGURE = r"(?P<figure>(?P<metric>[\w@]+)(?:\.(?P<across>gap|ratio))?)"
_FIXED = rf"(?P<fixed>[-+]?{_NUMBER})"
_FROM_BASELINE = rf"baseline(?:\s*(?P<margin_sign>[-+ ])\s*(?P<margin>{_NUMBER}))?"
_RULE = re.compile(rf"\s*{_FIGURE}\s*(?P<operator>>=|<=)\s*(?:{_FIXED}|{_FROM_BASELINE})\s*")
_FORMS = (
    "Write it like roc_auc_score>=0.85, recall_score.gap<=0.05 or roc_auc_score>=baseline-0.01."
)


@dataclass(frozen=True)
class Rule:
    text: str
    metric: str
    is_floor: bool  # the figure has to be at least the bound, and otherwise at most
    bound: float
    is_relative: bool  # the figure is the model's value less the baseline's
    across: str | None  # "gap" or "ratio", if the figure is that across the groups
    caps_maximum: bool = False  # one row can break it, whatever other rows would show


def read_rule(text: str, metrics: Mapping[str, Metric], *, has_baseline: bool) -> Rule:
    """A bound outside the metric's range is refused, as is the wrong side of the baseline."""
    rule = _parse(text)
    metric, _ = named_metric(rule.metric, metrics)
    if not metric.is_scalar:
        raise InvalidInput(f"{metric.name} is not one number, so no rule can bound it.")
    if rule.across:
        _check_across(rule, metric)
        return rule
    if rule.is_relative:
        if not has_baseline:
            raise InvalidInput("There is no baseline here. Send this rule to compare.")
        _check_relative(rule, metric)
        return rule
    _check_fixed(rule, metric)
    return replace(rule, caps_maximum=metric.is_maximum and not rule.is_floor)


def _parse(text: str) -> Rule:
    parts = _RULE.fullmatch(text)
    if parts is None:
        raise InvalidInput(f"{quote(text)} is not a rule. {_FORMS}")
    sign = "-" if parts["margin_sign"] == "-" else "+"  # a query turns + into a space
    margin = sign + parts["margin"] if parts["margin"] else ""
    return Rule(
        text=parts["figure"] + parts["operator"] + (parts["fixed"] or f"baseline{margin}"),
        metric=parts["metric"],
        is_floor=parts["operator"] == ">=",
        bound=float(parts["fixed"] or margin or 0),
        is_relative=not parts["fixed"],
        across=parts["across"],
    )


def _check_fixed(rule: Rule, metric: Metric) -> None:
    low, high, _ = metric.scale
    if not (math.isfinite(rule.bound) and low <= rule.bound <= high):
        raise InvalidInput(
            f"{metric.name} lies between {low:g} and {high:g}, so {rule.bound:g} cannot bound it. "
            "Write a share as a fraction, such as 0.85."
        )


def _check_across(rule: Rule, metric: Metric) -> None:
    low, high, direction = metric.scale
    is_ratio = rule.across == "ratio"
    example = f"{metric.name}.ratio>=0.8" if is_ratio else f"{metric.name}.gap<=0.05"
    if rule.is_relative:
        raise InvalidInput(f"A {rule.across} takes a fixed bound. Write it like {example}.")
    if is_ratio and direction == "zero":
        detail = f"{metric.name} may have either sign, so its ratio means nothing."
        raise InvalidInput(f"{detail} Bound {metric.name}.gap.")
    if rule.is_floor != is_ratio:
        raise InvalidInput(f"Unequal groups would pass this rule. Write it like {example}.")
    top = 1 if is_ratio else high - low
    can_fail = (0 < rule.bound <= top) if is_ratio else (0 <= rule.bound < top)
    if not can_fail:
        raise InvalidInput(
            f"This {rule.across} lies between 0 and {top:g}, so a bound of {rule.bound:g} tests "
            f"nothing. Write it like {example}."
        )


def _check_relative(rule: Rule, metric: Metric) -> None:
    low, high, direction = metric.scale
    if direction == "zero":
        raise InvalidInput(
            f"{metric.name} is best near 0, so neither side of the baseline is better. "
            f"Bound it on both sides, as in {metric.name}>=-1 and {metric.name}<=1."
        )
    if direction and rule.is_floor != (direction == "higher"):
        example = ">=baseline-0.01" if direction == "higher" else "<=baseline+0.01"
        raise InvalidInput(
            f"A {direction} {metric.name} is better, so a worse model would pass this rule. "
            f"Write it like {metric.name}{example}."
        )
    if abs(rule.bound) >= high - low:
        raise InvalidInput(
            f"{metric.name} lies between {low:g} and {high:g}, so this margin is too wide. "
            "Write it as a fraction, such as 0.01."
        )
