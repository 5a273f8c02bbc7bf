"""Numbers as spreadsheets write them: with a decimal comma, or with thousands set apart."""

import re
from collections.abc import Callable, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from app.core.arrays import Array
from app.core.budget import Budget
from app.core.columns import Coded
from app.core.errors import InvalidInput
from app.core.messages import quote
from app.core.resources import PARSED, SCRATCH
from app.decoding.arrow.to_numpy import coded, numbers
from app.decoding.query import Mark
from app.decoding.table import RawColumn
from app.prepare.values import NULL_WORDS

Locate = Callable[[int, int], str]  # from a row and a column's position

_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 is above one, or above a thousand
_BYTES_FOR_A_COLUMN = 4000  # of flags and tidied text, however short
_SPACES = " '\u2019\u00a0\u202f"
_GAP = f"^({'|'.join(map(re.escape, NULL_WORDS))})?$"
_COMMA_LABEL = re.compile(rf"-?\d+(,\d+)?|{_GAP}")
_DECIMALS = re.compile(r"-?\d+([.,])\d+")
# As programs write numbers. A code such as 02139, +44 or 1E5 is not among them.
_PLAIN = r"^-?(0|[1-9]\d{0,14})(\.\d+)?$|^-?\d(\.\d+)?[eE][-+]\d+$"
_OTHER: dict[Mark, Mark] = {".": ",", ",": "."}


def _spelling(mark: Mark) -> str:
    whole = rf"\d*|[1-9]\d{{0,2}}([{_OTHER[mark]}{_SPACES}]\d{{3}})+"
    return rf"^[-+]?({whole})([{mark}]\d*)?([eE][-+]?\d+)?$"


def read_numbers(
    texts: dict[int, pa.ChunkedArray],
    stated: Mark | None,
    usual: Mark | None,
    locate: Locate,
    budget: Budget,
) -> dict[int, RawColumn]:
    """A file has one decimal mark. A column with a cell that is no number stays text."""
    if not texts:
        return {}
    budget.reserve(PARSED, sum(text.nbytes + _BYTES_FOR_A_COLUMN for text in texts.values()))
    budget.reserve(SCRATCH, max((4 * text.nbytes for text in texts.values()), default=0))
    tidy = {position: _tidy(text) for position, text in budget.paced(texts.items())}
    fits = {
        mark: {
            at: pc.match_substring_regex(text, _spelling(mark))
            for at, text in budget.paced(tidy.items())
        }
        for mark in _OTHER
    }
    only = {
        mark: _first({at: pc.and_not(fits[mark][at], fits[other][at]) for at in tidy})
        for mark, other in _OTHER.items()
    }

    def refusal(cell: tuple[int, int], detail: str) -> InvalidInput:
        value = quote(tidy[cell[1]][cell[0]].as_py())
        return InvalidInput(f"{locate(*cell)}: {value} {detail}")

    shown = sorted((cell, mark) for mark, cell in only.items() if cell)
    mark = stated or (shown[0][1] if shown else None)
    if mark and (odd := only[_OTHER[mark]]):
        raise refusal(odd, f"does not have {mark!r} as its decimal mark. Use one mark throughout.")
    if not mark and (open_ := _first({at: _is_open(text, usual) for at, text in tidy.items()})):
        detail = "may have decimals or thousands. Add decimal=point or decimal=comma to the query."
        raise refusal(open_, detail).offering("decimal")
    mark = mark or "."
    return {
        at: _parse(text, fits[mark][at], mark, budget) for at, text in budget.paced(tidy.items())
    }


def plain_numbers(text: pa.ChunkedArray, budget: Budget) -> Array | None:
    """Of a column that may be text, if it is plainly none. This spares an object for each cell."""
    budget.reserve(SCRATCH, 2 * text.nbytes + 8 * len(text))
    present = pc.if_else(pc.is_in(text, pa.array(["", *NULL_WORDS])), None, text)
    if not pc.all(pc.match_substring_regex(present, _PLAIN)).as_py():
        return None
    budget.reserve(PARSED, 8 * len(text))
    return numbers(present.cast(pa.float64()))


def evident_mark(cells: Iterable[str]) -> Mark | None:
    """The decimal mark of the first cell that can be read in one way only."""
    for cell in cells:
        if (found := _DECIMALS.fullmatch(cell)) and not re.match(_EITHER, cell):
            return "," if found[1] == "," else "."
    return None


def have_decimal_commas(labels: list[str]) -> bool:
    """Labels such as 1,0 and 0,25 are numbers too, and have to mean what 1.0 and 0.25 do."""
    if "," not in "".join(labels) or not all(map(_COMMA_LABEL.fullmatch, labels)):
        return False
    return not all(re.match(_EITHER, label) for label in labels if "," in label)


def with_points(labels: Coded) -> Coded:
    return labels.map(lambda label: label.replace(",", "."))


def _tidy(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring(pc.utf8_trim(text, ' \t"\u00a0'), "\u2212", "-")


def _is_open(text: pa.ChunkedArray, usual: Mark | None) -> pa.ChunkedArray:
    return pc.match_substring_regex(text, _EITHER.replace("[.,]", ",") if usual else _EITHER)


def _first(flags: dict[int, pa.ChunkedArray]) -> tuple[int, int] | None:
    """The row and the column of the first flagged cell."""
    flagged = {at: each for at, each in flags.items() if pc.any(each).as_py()}
    rows = ((pc.indices_nonzero(each)[0].as_py(), at) for at, each in flagged.items())
    return min(rows, default=None)


def _parse(text: pa.ChunkedArray, fits: pa.ChunkedArray, mark: Mark, budget: Budget) -> RawColumn:
    plain = pc.replace_substring_regex(text, f"[{_OTHER[mark]}{_SPACES}]", "")
    plain = pc.if_else(fits, pc.replace_substring(plain, mark, "."), text)
    plain = pc.replace_substring_regex(plain, _GAP, "nan")
    try:
        return numbers(plain.cast(pa.float64()))
    except pa.ArrowInvalid:
        return coded(plain, budget)
