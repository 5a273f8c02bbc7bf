"""Writes metrics.md from the catalogue: `make generate`."""

import math
from itertools import groupby

from app.core.catalog import Metric
from app.core.metrics import CATALOG
from app.operations.catalog_entries import describe

INTRODUCTION = """\
# Metric reference

Generated from the catalogue, which `GET /v1/catalog` also serves. Each metric is
`POST /v1/{family}/{name}`. **Bold** ones are in `evaluate` by default. Fields that a whole family
takes, such as `sample_weight` and `pos_label`, are in the [API guide](api.md).
"""

_FAMILY_COLUMNS = ("sample_weight", "resample_by")


def reference() -> str:
    families = groupby(CATALOG.values(), lambda metric: metric.family)
    return "\n".join([INTRODUCTION, *(_section(name, list(each)) for name, each in families)])


def _section(family: str, metrics: list[Metric]) -> str:
    lines = [f"## {family}\n", _row("metric", "meaning", "data", "range", "better", "options")]
    lines += ["|---" * 6 + "|", *map(_metric, metrics)]
    options = {_option(metric, name) for metric in metrics for name in metric.options}
    options = {row for row in options if not any(_extends(other, row) for other in options)}
    lines += ["", _row("option", "meaning"), "|---|---|", *sorted(options)]
    return "\n".join(lines) + "\n"


def _metric(metric: Metric) -> str:
    name = f"**`{metric.name}`**" if metric.default else f"`{metric.name}`"
    data = (f"`{each}`" for each in describe(metric)["inputs"] if each not in _FAMILY_COLUMNS)
    low, high, direction = metric.scale
    bounds = f"{_bound(low)} to {_bound(high)}" if metric.is_scalar else ""
    options = (
        f"`{each.name}` (required)"
        if each.is_required
        else f"`{each.name}`" + _default(each.default)
        for each in metric.options.values()
    )
    better = {"zero": "near 0", None: ""}.get(direction, direction)
    return _row(name, metric.meaning, ", ".join(data), bounds, better, ", ".join(options))


def _option(metric: Metric, name: str) -> str:
    choices = ", ".join(f"`{each}`" for each in metric.options[name].choices)
    meaning = metric.options[name].description
    return _row(f"`{name}`", f"{meaning} Names: {choices}." if choices else meaning)


def _extends(longer: str, row: str) -> bool:
    return longer != row and longer.startswith(row.rstrip(". |"))


def _default(value: object) -> str:
    return "" if value is None else f" = {str(value).lower()}"


def _bound(value: float) -> str:
    return f"{value:g}" if math.isfinite(value) else "∞" if value > 0 else "-∞"


def _row(*cells: object) -> str:
    return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    print(reference(), end="")
