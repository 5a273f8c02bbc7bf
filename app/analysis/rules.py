"""The rules of `require`, such as `roc_auc_score>=0.85` and `log_loss<=baseline+0.02`."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from app.analysis.metric_names import named_metric
from app.core.catalog import Metric
from app.core.errors import InvalidInput
from app.core.messages import quote

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_RULE = re.compile(r"\s*(?P<name>[\w@]+)\s*(?P<sign>>=|<=)\s*(?P<bound>.*\S)\s*")
_FIXED = re.compile(rf"[-+]?{_NUMBER}")
_FROM_BASELINE = re.compile(rf"baseline(?:\s*(?P<sign>[-+ ])\s*(?P<margin>{_NUMBER}))?")
_FORMS = "Write it like roc_auc_score>=0.85, log_loss<=0.4 or roc_auc_score>=baseline-0.01."


@dataclass(frozen=True)
class Rule:
    text: str
    metric: str
    is_floor: bool  # the figure has to be at least the bound, and otherwise at most
    bound: float
    is_relative: bool  # the figure is the model's value less the baseline's


def read_rule(text: str, metrics: Mapping[str, Metric], *, has_baseline: bool) -> Rule:
    """A bound outside the metric's range is refused, as is the wrong side of the baseline."""
    rule = _parse(text)
    metric, _ = named_metric(rule.metric, metrics)
    if not metric.is_scalar:
        raise InvalidInput(f"{metric.name} is not one number, so no rule can bound it.")
    if not rule.is_relative:
        _check_fixed(rule, metric)
    elif has_baseline:
        _check_relative(rule, metric)
    else:
        raise InvalidInput("There is no baseline here. Send this rule to compare.")
    return rule


def _parse(text: str) -> Rule:
    if parts := _RULE.fullmatch(text):
        name = parts["name"]
        sign = parts["sign"]
        if _FIXED.fullmatch(parts["bound"]):
            bound = parts["bound"]
            return Rule(name + sign + bound, name, sign == ">=", float(bound), is_relative=False)
        if relative := _FROM_BASELINE.fullmatch(parts["bound"]):
            side = "-" if relative["sign"] == "-" else "+"  # a query turns + into a space
            margin = side + relative["margin"] if relative["margin"] else ""
            text = f"{name}{sign}baseline{margin}"
            return Rule(text, name, sign == ">=", float(margin or 0), is_relative=True)
    raise InvalidInput(f"{quote(text)} is not a rule. {_FORMS}")


def _check_fixed(rule: Rule, metric: Metric) -> None:
    low, high, _ = metric.scale
    if not (math.isfinite(rule.bound) and low <= rule.bound <= high):
        raise InvalidInput(
            f"{metric.name} lies between {low:g} and {high:g}, so {rule.bound:g} cannot bound it. "
            "Write a share as a fraction, such as 0.85."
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
