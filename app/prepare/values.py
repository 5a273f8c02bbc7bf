"""The one place where text becomes a number, a boolean or a gap.

`read_number` is for a cell that has to be a number. `read_value` is for a label, a key or an id,
which may just as well be a name.
"""

import math
import re
import unicodedata
from typing import Any

Value = bool | int | float | str | None

GAP_WORDS = frozenset({"NA", "NaN", "nan"})  # among numbers, in any format
# CSV has no null, so the programs that write it have a word for one.
NULL_WORDS = GAP_WORDS | {"<NA>", "NULL", "null", "\\N", "?"}

_BOOLEANS = {"true": True, "false": False}
_INTEGER = re.compile(r"([-+]?(?:0|[1-9][0-9]{0,39}))(?:\.0*)?")
_PLAIN_INTEGERS = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,39}+),)++")
# With a point or a signed exponent, as R and Java write numbers. "1E5" may well be a name.
_DECIMAL = re.compile(
    r"[-+]?(?:(?:0|[1-9][0-9]*)?\.[0-9]+(?:[eE][-+]?[0-9]+)?|[0-9][eE][-+][0-9]+)"
)


def read_value(cell: Any) -> Value:
    """None for a gap, an int for any whole number, and text only where it spells nothing else."""
    value: Value = _read_text(cell) if isinstance(cell, str) else cell
    if not isinstance(value, float):
        return value
    if math.isnan(value):
        return None
    is_exact = value.is_integer() and abs(value) < 2**53
    return int(value) if is_exact else value


def read_number(cell: Any, *, booleans: bool = False) -> float | None:
    """NaN for a gap, and None for what is not a number."""
    if isinstance(cell, str) and "_" not in cell:  # float() would read "1_0" as 10
        try:
            return float(cell)
        except ValueError:
            cell = read_value(cell)
    if cell is None:
        return math.nan
    if isinstance(cell, str) or (isinstance(cell, bool) and not booleans):
        return None
    try:
        return float(cell)
    except OverflowError:
        return math.inf
    except (TypeError, ValueError):
        return None


def is_number(cell: str) -> bool:
    number = read_number(cell)
    return number is not None and math.isfinite(number)


def spell_integers(cells: list[Any]) -> bool:
    """Whether all are texts that `int` reads as `read_value` does, with no call for each."""
    if set(map(type, cells)) != {str} or not _INTEGER.fullmatch(cells[0]):
        return False
    joined = ",".join(cells) + ","
    return joined.count(",") == len(cells) and _PLAIN_INTEGERS.fullmatch(joined) is not None


def is_blank(cell: Any) -> bool:
    """Whether a cell is a gap in any column. "NA" is one only among numbers."""
    return cell is None or cell == "" or cell != cell


def folded(text: str) -> str:
    """Text without the differences of case, outer spaces and Unicode form."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def _read_text(cell: str) -> Value:
    text = cell.strip()
    if not text or text in GAP_WORDS:
        return None
    if whole := _INTEGER.fullmatch(text):
        return int(whole[1])
    if _DECIMAL.fullmatch(text):
        return float(text)
    return _BOOLEANS.get(text.lower(), cell)
