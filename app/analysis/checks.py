"""Rules held against figures. What is undefined, or lacks the interval asked for, never passes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from app.analysis.answers import Check, Checked, Status
from app.analysis.rules import Rule
from app.core.results import Difference, Figure
from app.prepare.groups import Key

_ROUNDING = 1e-12  # relative: a value that is the bound on paper meets it


class Evidence(NamedTuple):
    """The figures of all the rows, or of one group."""

    key: Key | None
    figures: Mapping[str, Figure]
    differences: Mapping[str, Difference] = {}


def add_checks(
    answer: Checked, rules: Sequence[Rule], evidence: Iterable[Evidence], *, by_interval: bool
) -> None:
    checks = [_check(rule, each, by_interval) for each in evidence for rule in rules]
    answer["passed"] = all(check["status"] == "passed" for check in checks)
    answer["checks"] = checks


def _check(rule: Rule, evidence: Evidence, by_interval: bool) -> Check:
    figure = _figure_for(rule, evidence)
    value = figure["value"]
    lower = figure.get("lower")
    upper = figure.get("upper")
    return {
        "rule": rule.text,
        "key": evidence.key,
        "value": value,
        "lower": lower,
        "upper": upper,
        "status": _status(rule, [lower, upper] if by_interval else [value]),
    }


def _figure_for(rule: Rule, evidence: Evidence) -> Figure:
    if not rule.is_relative:
        return evidence.figures.get(rule.metric, {"value": None})
    paired = evidence.differences.get(rule.metric)
    if paired is None:
        return {"value": None}
    return {"value": paired["difference"], "lower": paired["lower"], "upper": paired["upper"]}


def _status(rule: Rule, ends: list[float | None]) -> Status:
    outcomes = {None if end is None else _meets(rule, end) for end in ends}
    if outcomes == {True}:
        return "passed"
    return "failed" if outcomes == {False} else "inconclusive"


def _meets(rule: Rule, value: float) -> bool:
    slack = _ROUNDING * abs(rule.bound)
    return value >= rule.bound - slack if rule.is_floor else value <= rule.bound + slack
