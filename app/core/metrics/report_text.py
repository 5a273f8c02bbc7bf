"""The classification report as the familiar aligned table."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from app.core.catalog import Options

if TYPE_CHECKING:
    from app.core.metrics.reports import ClassificationReport

DIGITS = 2

_HEADER = ["", "precision", "recall", "f1-score", "support"]
_RATES = ("precision", "recall", "f1_score")


def report_text(report: "ClassificationReport", options: Options) -> str:
    digits = options.get("digits", DIGITS)

    def line(name: str, figures: Mapping[str, Any]) -> list[str]:
        rates = [_rate(figures[rate], digits) if rate in figures else "" for rate in _RATES]
        return [name, *rates, _support(figures["support"])]

    classes = [line(printable(row.get("name", row["label"])), row) for row in report["per_label"]]
    averages = [line(name, figures) for name, figures in _averages(report).items()]
    notes = "".join(f"\n{note['message']}\n" for note in report["notes"])
    return _aligned([[_HEADER], classes, averages]) + notes


def _averages(report: "ClassificationReport") -> dict[str, Mapping[str, Any]]:
    micro = report["micro_avg"]
    averages: dict[str, Mapping[str, Any]] = {}
    if _micro_is_accuracy(report):
        averages["accuracy"] = {"f1_score": report["accuracy"], "support": micro["support"]}
    else:
        averages["micro avg"] = micro
    averages["macro avg"] = report["macro_avg"]
    averages["weighted avg"] = report["weighted_avg"]
    if "samples_avg" in report:
        averages["samples avg"] = report["samples_avg"]
    return averages


def _micro_is_accuracy(report: "ClassificationReport") -> bool:
    """It is, unless `labels` leaves classes out or rows have several."""
    micro = report["micro_avg"]
    accuracy = report["accuracy"]
    if "samples_avg" in report or accuracy is None:
        return False
    rates = (micro["precision"], micro["recall"], micro["f1_score"])
    return all(rate is not None and abs(rate - accuracy) < 1e-12 for rate in rates)


def _aligned(blocks: list[list[list[str]]]) -> str:
    lines = [line for block in blocks for line in block]
    # One very long label should not pad every other line to its length.
    first = min(max(len(line[0]) for line in lines), 80)
    other = max(len(cell) for line in lines for cell in line[1:])

    def text(line: list[str]) -> str:
        return f"{line[0]:>{first}} " + "".join(f" {cell:>{other}}" for cell in line[1:]) + "\n"

    return "\n".join("".join(map(text, block)) for block in blocks)


def _rate(value: float | None, digits: int) -> str:
    return "n/a" if value is None else f"{value:.{digits}f}"


def _support(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.15g}" if value % 1 == 0 else f"{value:.6g}"


def printable(label: object) -> str:
    """A label cannot start a line of its own, or send codes to a terminal."""
    text = str(label)
    return text if text.isprintable() else ascii(text)
