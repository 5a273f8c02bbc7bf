"""The classification report as the familiar aligned table."""

from typing import Any

from app.core.evaluation import Answer

_COLUMNS = ("precision", "recall", "f1_score")
_AVERAGES = ("macro_avg", "weighted_avg", "samples_avg")


def report_text(body: Any, report: Answer) -> str:
    def line(name: str, figures: dict[str, Any]) -> list[str]:
        rates = (_rate(figures[each], body.digits) if each in figures else "" for each in _COLUMNS)
        return [name, *rates, _support(figures["support"])]

    classes = [line(_printable(row.get("name", row["label"])), row) for row in report["per_label"]]
    micro = report["micro_avg"]
    accuracy = report["accuracy"]
    # The micro average is the accuracy, unless `labels` leaves classes out or rows have several.
    is_accuracy = "samples_avg" not in report and all(
        micro[each] is not None and abs(micro[each] - accuracy) < 1e-12 for each in _COLUMNS
    )
    overall = {"f1_score": accuracy, "support": micro["support"]}
    averages = [
        line("accuracy", overall) if is_accuracy else line("micro avg", micro),
        *(line(name.replace("_", " "), report[name]) for name in _AVERAGES if name in report),
    ]
    blocks = [[["", "precision", "recall", "f1-score", "support"]], classes, averages]
    return _aligned(blocks) + "".join(f"\n{each['message']}\n" for each in report["notes"])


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


def _printable(label: object) -> str:
    """A label cannot start a line of its own, or send codes to a terminal."""
    text = str(label)
    return text if text.isprintable() else ascii(text)
