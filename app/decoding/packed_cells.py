"""Cells that each hold a row of numbers: a list as text, a Spark ML vector, or scores by name."""

import re
from contextlib import suppress
from itertools import chain, compress
from typing import Any

import numpy as np
from pydantic_core import from_json

from app.core.arrays import Array
from app.core.budget import Budget
from app.core.columns import Coded, Numeric
from app.core.errors import InvalidInput
from app.core.messages import listing
from app.core.resources import PARSED, VALUES
from app.decoding.layout import Layout
from app.prepare.groups import sorted_keys
from app.prepare.values import read_value

# In square brackets, or with a comma in round or curly ones: "(0.5)" is an accountant's -0.5.
_LIST = re.compile(
    r"""\s*(
        \[ (?=.*?(?:[0-9]|True|False)) [^][{]*+ \]
      | \( [^][,]++ , [^][]* \)
      | \{ [^{}:,]++ , [^{}:]*+ \}
    )\s*""",
    re.VERBOSE | re.DOTALL,
)
_TO_SPACES = str.maketrans(dict.fromkeys("[](){},\r\n", " "))
_NUMPY_TYPE = re.compile(r"np\.(float|int)[0-9]+")
_BARE_KEY = re.compile(r"(?<=[{ ])(-?[0-9]+|True|False)(?=:)")
_SAMPLE = 100  # rows, to tell a matrix from lists of any length
_BYTES_FOR_A_ROW = 160
_BYTES_FOR_A_BYTE = 16  # of text that becomes Python objects


def unpack_cells(fields: dict[str, Any], layout: Layout, budget: Budget) -> None:
    """Replace each such column by its rows. What does not unpack is left for the schema."""
    for field, column in fields.items():
        kind = layout.get(field)
        cells = _distinct_cells(column) if kind in ("numbers", "labels") else ()
        first = next((cell for cell in cells if not _is_gap(cell) and cell != "[]"), None)
        unpacked: object
        if _is_list(first) and (kind == "numbers" or not _labels_are_names(fields, layout)):
            unpacked = _from_text(_as_list(column, budget), budget, only_marks=kind == "labels")
        elif kind == "numbers" and _as_object(first):
            unpacked = _from_objects(_as_list(column, budget), field, budget)
        else:
            continue
        if unpacked is not None:
            fields[field] = unpacked


def _labels_are_names(fields: dict[str, Any], layout: Layout) -> bool:
    """Beside the class "cat", or where `labels` lists it, "[1]" is a class too. Or it is tags."""
    if fields.get("label_separator") is not None:
        return True
    if layout.get("labels") == "list" and any(map(_is_list, _distinct_cells(fields.get("labels")))):
        return True
    columns = (column for field, column in fields.items() if layout.get(field) == "labels")
    cells = chain.from_iterable(map(_distinct_cells, columns))
    return any(isinstance(read_value(cell), str) and not _is_list(cell) for cell in cells)


def _is_list(cell: Any) -> bool:
    return isinstance(cell, str) and _LIST.fullmatch(cell) is not None


def _distinct_cells(column: Any) -> Any:
    """Nothing, for a column that is plain numbers already."""
    column = column.array if isinstance(column, Numeric) else column
    if isinstance(column, Coded):
        return column.values
    holds_objects = isinstance(column, np.ndarray) and column.dtype == object and column.ndim == 1
    return column if holds_objects or isinstance(column, list) else ()


def _as_list(column: Any, budget: Budget) -> list[Any]:
    """With memory reserved for a list, or an object, in place of each cell."""
    column = column.array if isinstance(column, Numeric) else column
    budget.reserve(PARSED, _BYTES_FOR_A_ROW * len(column))
    cells: list[Any] = column if isinstance(column, list) else column.tolist()
    budget.reserve(PARSED, 3 * _text_size(cells))
    return cells


def _text_size(cells: list[Any]) -> int:
    return sum(len(cell) for cell in cells if isinstance(cell, str))


def _is_gap(cell: Any) -> bool:
    return read_value(cell) is None


def _from_text(cells: list[Any], budget: Budget, *, only_marks: bool) -> Array | list[Any] | None:
    """Python writes `[0.7, 0.2]`, and numpy `[0.7 0.2]`. Among labels, `[5, 10]` is a name."""
    is_list = list(map(_is_list, budget.paced(cells)))
    lines = list(map(_as_line, budget.paced(compress(cells, is_list))))
    widths = [len(line.split()) for line in lines[:: len(lines) // _SAMPLE + 1]]
    is_regular = len(set(widths)) == 1
    budget.spend(VALUES, len(cells) * widths[0] if is_regular else _text_size(lines) // 2)
    others = (cell for cell, found in zip(cells, is_list, strict=True) if not found)
    if is_regular and all(map(_is_gap, others)):
        with suppress(ValueError):
            rows = np.loadtxt(lines, comments=None, ndmin=2)
            matrix = np.full((len(cells), rows.shape[1]), np.nan)
            matrix[is_list] = rows
            are_names = only_marks and rows.shape[1] > 1 and not np.isin(rows, (0, 1)).all()
            return None if are_names else matrix
    if only_marks:
        return None
    budget.reserve(PARSED, _BYTES_FOR_A_BYTE * _text_size(cells))
    # As plain lists, the schema finds the row and the cell that are at fault.
    return [None if _is_gap(cell) else _as_line(str(cell)).split() for cell in cells]


def _as_line(cell: str) -> str:
    """A list's numbers, with only spaces between them."""
    line = cell.translate(_TO_SPACES).replace("True", "1").replace("False", "0")
    return _NUMPY_TYPE.sub("", line) if "np." in line else line


def _as_object(cell: Any) -> dict[str, Any] | None:
    if isinstance(cell, str) and cell.startswith(("{", "[{")):
        # pandas writes a dict as Python does: with single quotes, and none around a number.
        text = cell if '"' in cell else _BARE_KEY.sub(r'"\1"', cell.replace("'", '"'))
        with suppress(ValueError):
            cell = from_json(text)
    if isinstance(cell, list) and cell and all(map(_is_labelled_score, cell)):
        return {str(each["label"]): each["score"] for each in cell}
    return {str(key): value for key, value in cell.items()} if isinstance(cell, dict) else None


def _is_labelled_score(item: Any) -> bool:
    return isinstance(item, dict) and item.keys() == {"label", "score"}


def _from_objects(cells: list[Any], field: str, budget: Budget) -> Numeric | list[Any]:
    budget.reserve(PARSED, _BYTES_FOR_A_BYTE * _text_size(cells))
    objects = list(map(_as_object, budget.paced(cells)))
    first = next(each for each in objects if each)
    is_vector = {"type", "values"} <= first.keys()
    names = sorted_keys(first)
    rows: list[Any] = []
    for cell, each in zip(budget.paced(cells), objects, strict=True):
        if each is None and _is_gap(cell):
            rows.append(None if is_vector else [None] * len(names))
        elif each and is_vector:
            rows.append(_vector(each, len(cells), budget))
        elif each and each.keys() == first.keys():
            rows.append([each[name] for name in names])
        else:
            detail = f"The first row has {listing(names)}. Give every row the same."
            raise InvalidInput(detail, field, len(rows))
    if is_vector:
        return rows
    values = np.fromiter(chain.from_iterable(rows), object, len(rows) * len(names))
    return Numeric(values.reshape(len(rows), -1), names, is_keyed=True)


def _vector(vector: dict[str, Any], n_rows: int, budget: Budget) -> Any:
    """A sparse vector has a size, and the indices of its values. A damaged one stays an object."""
    match vector:
        case {"size": int(size), "indices": list(indices), "values": list(values)}:
            budget.spend(VALUES, n_rows * size)
            if len(indices) == len(values) and all(
                type(at) is int and 0 <= at < size for at in indices
            ):
                dense: list[Any] = [0] * size
                for at, value in zip(indices, values, strict=True):
                    dense[at] = value
                return dense
        case {"type": 1, "values": list(values)}:
            return values
    return vector
