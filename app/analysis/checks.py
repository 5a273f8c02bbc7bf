"""Rules held against figures. What is undefined, or lacks the interval asked for, never passes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from app.analysis.across_groups import Across
from app.analysis.answers import Check, Checked, Status
from app.analysis.rules import Rule
from app.core.results import Difference, Figure, Spread
from app.prepare.groups import Key

_ROUNDING = 1e-12  # relative: a value that misses the bound only by rounding meets it


class Evidence(NamedTuple):
    """The figures of all the rows, or of one group."""

    key: Key | None
    figures: Mapping[str, Figure]
    differences: Mapping[str, Difference] = {}
    across: Across | None = None  # goes with all the rows


def add_checks(
    answer: Checked, rules: Sequence[Rule], evidence: Iterable[Evidence], *, by_interval: bool
) -> None:
    checks = [
        _check(rule, each, by_interval)
        for each in evidence
        for rule in rules
        if each.key is None or not rule.across
    ]
    answer["passed"] = all(check["status"] == "passed" for check in checks)
    answer["checks"] = checks


def _check(rule: Rule, evidence: Evidence, by_interval: bool) -> Check:
    figure = _figure_for(rule, evidence)
    value = figure["value"]
    lower = figure.get("lower")
    upper = figure.get("upper")
    status = _status(rule, [lower, upper] if by_interval else [value])
    if rule.caps_maximum and _status(rule, [value]) == "failed":
        status = "failed"
    if rule.across and evidence.across:
        status = _status_across(rule, figure, evidence.across, status)
    return {
        "rule": rule.text,
        "key": evidence.key,
        "value": value,
        "lower": lower,
        "upper": upper,
        "status": status,
    }


def _figure_for(rule: Rule, evidence: Evidence) -> Figure:
    if rule.across:
        spread = evidence.across.spreads.get(rule.metric) if evidence.across else None
        return _of_spread(spread, rule.across) if spread else {"value": None}
    if not rule.is_relative:
        return evidence.figures.get(rule.metric, {"value": None})
    paired = evidence.differences.get(rule.metric)
    if paired is None:
        return {"value": None}
    return {"value": paired["difference"], "lower": paired["lower"], "upper": paired["upper"]}


def _of_spread(spread: Spread, across: str) -> Figure:
    if across == "gap":
        return Figure(
            value=spread["gap"], lower=spread.get("gap_lower"), upper=spread.get("gap_upper")
        )
    return Figure(
        value=spread["ratio"], lower=spread.get("ratio_lower"), upper=spread.get("ratio_upper")
    )


def _status_across(rule: Rule, figure: Figure, across: Across, status: Status) -> Status:
    """A group without a value or an interval could widen a gap, but never narrow it."""
    if rule.across == "gap" and (least := figure.get("lower")) and not _meets(rule, least):
        return "failed"
    if status == "passed" and across.spreads[rule.metric]["n_groups"] < across.n_groups:
        return "inconclusive"
    return status


def _status(rule: Rule, ends: list[float | None]) -> Status:
    outcomes = {None if end is None else _meets(rule, end) for end in ends}
    if outcomes == {True}:
        return "passed"
    return "failed" if outcomes == {False} else "inconclusive"


def _meets(rule: Rule, value: float) -> bool:
    slack = _ROUNDING * abs(rule.bound)
    return value >= rule.bound - slack if rule.is_floor else value <= rule.bound + slack
