"""Any answer as aligned tables, for a terminal or a log."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from app.core.metrics import CATALOG
from app.core.metrics.report_text import printable
from app.core.results import CountMatrix

Fields = Mapping[str, Any]

_LAST = ("checks", "notes", "passed")  # where a reader of a long log looks
_HEADINGS = ("labels", "labels_true", "labels_pred")  # of a matrix


def answer_text(answer: Fields) -> str:
    return "\n".join(_blocks(answer))


def _blocks(answer: Fields) -> Iterator[str]:
    elsewhere = (*_LAST, *_HEADINGS) if "matrix" in answer else _LAST
    rest = {name: value for name, value in answer.items() if name not in elsewhere}
    if plain := {name: value for name, value in rest.items() if _is_plain(value)}:
        yield _aligned([[name, _cell(value)] for name, value in plain.items()], [False, False])
    for name, value in rest.items():
        if name not in plain and value:
            yield from _section(name, value, answer)
    if notes := answer.get("notes"):
        yield "".join(map(_note, notes))
    if "checks" in answer:
        yield _table(answer["checks"])
        yield "Passed.\n" if answer["passed"] else "Not passed.\n"


def _section(name: str, value: Any, answer: Fields) -> Iterator[str]:
    metric = CATALOG.get(name)
    if metric:
        yield f"{name}\n" + (metric.as_text(value, {}) if metric.as_text else answer_text(value))
    elif name == "groups":
        yield from _groups(value)
    elif name == "matrix":
        yield _matrix(value, answer)
    elif isinstance(value, list):
        yield _table(value)
    elif all(isinstance(each, Mapping) for each in value.values()):
        heading = "metric" if name == "metrics" else name
        yield _table([{heading: key, **each} for key, each in value.items()])
    else:
        yield _table([{"": name, **value}])


def _groups(groups: Sequence[Fields]) -> Iterator[str]:
    yield _table(
        [
            {"key": group["key"], "n_samples": group["n_samples"], "metric": name, **figure}
            for group in groups
            for name, figure in group["metrics"].items()
        ]
    )
    for group in groups:
        own = {name: each for name, each in group.items() if name in CATALOG or name == "notes"}
        if text := answer_text(own):
            yield f"{_cell(group['key'])}\n{text}"


def _matrix(rows: Sequence[list[Any]], answer: Fields) -> str:
    """Its rows are the truth."""
    numbers = range(len(rows))
    true = answer.get("labels_true") or answer.get("labels") or numbers
    predicted = answer.get("labels_pred") or answer.get("labels") or numbers
    lines = [["", *predicted], *([label, *row] for label, row in zip(true, rows, strict=True))]
    return _aligned([list(map(_cell, line)) for line in lines], [False, *(True for _ in predicted)])


def _table(records: Sequence[Fields]) -> str:
    """Columns that are empty throughout are left out, and so are parts that others sum up."""
    given = (name for record in records for name, each in record.items() if each not in (None, []))
    wanted = {"value", *given} - {"values", "labels", "conditions"}
    names = dict.fromkeys(name for record in records for name in record if name in wanted)
    shown = {name: [record.get(name) for record in records] for name in names}
    lines = [list(shown), *(list(map(_cell, row)) for row in zip(*shown.values(), strict=True))]
    is_numeric = [any(type(each) in (int, float) for each in column) for column in shown.values()]
    return _aligned(lines, is_numeric)


def _aligned(lines: list[list[str]], to_the_right: list[bool]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    formats = [
        f"{'>' if right else '<'}{width}" for right, width in zip(to_the_right, widths, strict=True)
    ]
    return "".join("  ".join(map(format, line, formats)).rstrip() + "\n" for line in lines)


def _note(note: Fields) -> str:
    about = f"{note['metric']}: " if "metric" in note else ""
    return f"Note: {about}{printable(note['message'])}\n"


def _is_plain(value: Any) -> bool:
    items = value if isinstance(value, list | CountMatrix) else [value]
    return not any(isinstance(item, list | Mapping) for item in items)


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, Mapping):
        return ", ".join(f"{_cell(name)}={_cell(each)}" for name, each in value.items())
    return printable(value)
