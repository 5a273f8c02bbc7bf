"""Rows of totals among the data. Any one sign may be chance, so a total has to show two."""

import re
from collections.abc import Iterator

import numpy as np

from app.core.arrays import Array, Bools
from app.core.messages import quote
from app.decoding.csv.sheet import Sheet, Stray, is_filled
from app.prepare.values import is_number

_TOTAL = re.compile(r"(?i)(.*\s)?((sub-?)?tota(l|ls|le|ux)|\w*(summe|gesamt|ergebnis))(\s.*|:)?")
# These are ordinary words too, and count only at the head of a row.
_STATISTIC = re.compile(r"(?i)(sum|average|avg|mean|median|overall|all|min|max|std|stdev):?")
_LETTERS = re.compile(r"[a-zA-Z]{3}")
_REMEDY = "Remove the row or, if it is data, send the rows as JSON or Parquet."

_ROUNDING = 1e-3  # relative; a spreadsheet shows fewer digits than it adds up
_LEAD = 1.5  # over the largest other figure
_FEWEST_TERMS = 5  # of a sum that has no word beside it
_MOST_SUBTOTALS_TRIED = 3
_MOST_ROWS_TO_A_SUBTOTAL = 50_000


def totals(sheet: Sheet) -> Iterator[Stray]:
    if sheet.n_rows < 3:
        return
    if sheet.may_have_words:
        yield from _marked_totals(sheet)
    if _ends_in_a_bare_total(sheet):
        detail = f"The last row is the sum of those above it. {_REMEDY}"
        yield Stray(sheet.n_rows - 1, min(sheet.numbers), detail)


def _marked_totals(sheet: Sheet) -> Iterator[Stray]:
    subtotals = _possible_subtotals(sheet.figures(_MOST_ROWS_TO_A_SUBTOTAL))
    for row in sorted({*sheet.rows_at_ends, *subtotals}):
        cells = sheet.cells(row)
        position = _place_of_word(sheet, cells)
        if position is None:
            continue
        word = cells[position]
        figures = sheet.figures()
        if _STATISTIC.fullmatch(word.strip()):
            has_second_sign = _summarises_others(figures, row, may_be_rounded=True)
        else:
            has_second_sign = _summarises_others(figures, row) or _outweighs_others(figures, row)
        if has_second_sign or _has_a_count_for_a_label(sheet, row):
            yield Stray(row, position, f"{quote(word)} marks a row of totals. {_REMEDY}")


def _possible_subtotals(figures: list[Array]) -> list[int]:
    """Rows that are the sum of all above them, as a file's first subtotal is."""
    if not figures:
        return []
    first = figures[0]
    rows = np.flatnonzero(_are_close(_running_sums(first[:-1]), first[1:])) + 1
    for column in figures[1:]:
        if len(rows):
            rows = rows[_are_close(_running_sums(column[: rows[-1]])[rows - 1], column[rows])]
    found: list[int] = rows[:_MOST_SUBTOTALS_TRIED].tolist()
    return found


def _place_of_word(sheet: Sheet, cells: list[str]) -> int | None:
    if not _LETTERS.search("".join(cells)):
        return None
    filled = [position for position, cell in enumerate(cells) if cell.strip()]
    for position in filled:
        cell = cells[position]
        heads_row = position == filled[0] and _STATISTIC.fullmatch(cell.strip())
        if (heads_row or _TOTAL.fullmatch(cell.strip())) and sheet.n_uses(cell) <= 1:
            return position
    return None


def _summarises_others(figures: list[Array], row: int, *, may_be_rounded: bool = False) -> bool:
    """Whether every figure of a row sums up the same run of rows, just above it or just below."""
    filled = [column for column in figures if np.isfinite(column[row])]
    if not filled:
        return False
    upwards = [column[:row][::-1] for column in filled]
    downwards = [column[row + 1 :] for column in filled]
    for runs in upwards, downwards:
        lengths = [
            _summed_up_by(run, column[row], may_be_rounded)
            for run, column in zip(runs, filled, strict=True)
        ]
        if np.logical_and.reduce(lengths).any():
            return True
    return False


def _summed_up_by(run: Array, value: float, may_be_rounded: bool) -> Bools:
    """For each length, whether the value is the sum or the mean of that much of the run."""
    sums = _running_sums(run)
    matches = _are_close(sums, value)
    present = run[~np.isnan(run)]
    if len(present) > 1:
        with np.errstate(all="ignore"):
            near = present.std() / 50
            means = sums / (~np.isnan(run)).cumsum()
            matches[1:] |= np.abs(means[1:] - value) <= near
            of_all = [
                means[-1],
                np.median(present),
                present.min(),
                present.max(),
                present.std(ddof=1),
            ]
            rounding = _half_of_last_digit(value) if may_be_rounded else 0
            matches[-1] |= (np.abs(np.array(of_all) - value) <= max(near, rounding)).any()
    return matches


def _half_of_last_digit(value: float) -> float:
    decimals = np.format_float_positional(value).partition(".")[2]
    return 0.5 / 10.0 ** len(decimals)


def _outweighs_others(figures: list[Array], row: int) -> bool:
    """A total need not add up: its terms may be rounded, or filtered out of the file."""
    filled = [np.abs(column) for column in figures if np.isfinite(column[row])]
    others = (np.nanmax(np.delete(column, row), initial=0) for column in filled)
    margins = [column[row] > _LEAD * most for column, most in zip(filled, others, strict=True)]
    return bool(margins) and all(margins)


def _has_a_count_for_a_label(sheet: Sheet, row: int) -> bool:
    """As in `Total,240` below two columns of names."""
    for column in sheet.labels.values():
        numbers = [label for label in column.values if is_number(label)]
        if numbers == [column.values[column.codes[row]]] and len(column.values) > 2:
            return True
    return False


def _ends_in_a_bare_total(sheet: Sheet) -> bool:
    """With no word, the second sign is empty cells, or sums too long to be right by chance."""
    last = sheet.n_rows - 1
    figures = list(sheet.numbers.values())
    if len(figures) < 2 or not all(map(_ends_in_its_sum, figures)):
        return False
    pairs = zip(sheet.cells(last), sheet.cells(last - 1), strict=False)
    has_emptied_cell = any(is_filled(above) and not is_filled(cell) for cell, above in pairs)
    return has_emptied_cell or all(_n_digits(column[last]) > 2 for column in figures)


def _n_digits(value: float) -> int:
    return len(f"{abs(value):.6g}".replace(".", "").lstrip("0"))


def _ends_in_its_sum(column: Array) -> bool:
    terms = column[:-1]
    with np.errstate(all="ignore"):
        adds_up = bool(_are_close(terms.sum(), column[-1]))
    return adds_up and int(np.count_nonzero(terms)) >= _FEWEST_TERMS


def _running_sums(column: Array) -> Array:
    """A spreadsheet adds up past empty cells."""
    with np.errstate(all="ignore"):
        sums = column.cumsum()
        return np.nancumsum(column) if len(sums) and np.isnan(sums[-1]) else sums


def _are_close(sums: Array, values: Array | float) -> Bools:
    """Never for 0, which too many runs add up to."""
    with np.errstate(all="ignore"):
        close: Bools = np.abs(sums - values) < _ROUNDING * np.abs(values)
    return close
