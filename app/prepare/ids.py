"""Ids as text: those that join a monitor's predictions to their actuals, and those of items."""

import re
from typing import Any
from uuid import UUID

from app.core.columns import Coded
from app.core.errors import InvalidInput
from app.core.messages import quote
from app.prepare.conversion import to_codes, to_labels
from app.prepare.frame import Frame
from app.prepare.values import read_value

NO_ID = ""
LONGEST_KEY = 256
KEY_RULE = f"Use text of at most {LONGEST_KEY} characters, none of them NUL."

_AS_R_WRITES = re.compile(r"[1-9](\.[0-9]+)?e\+(0[5-9]|1[0-4])")  # 100000 in its CSV is 1e+05


def is_storable(key: str) -> bool:
    return len(key) <= LONGEST_KEY and "\0" not in key


def to_ids(column: Any) -> Coded:
    coded = to_codes(column).widened()
    return coded if _are_plain_text(coded.values) else to_labels(coded).map(_id)


def integer_spellings(ids: list[str]) -> dict[str, str]:
    """In a column that ever had a gap, pandas writes 101 as 101.0, and Java 12000000 as 1.2E7."""
    values = {id: read_value(id) for id in ids if "." in id and id[0] in "-0123456789"}
    return {id: str(value) for id, value in values.items() if type(value) is int}


def distinct_ids(frame: Frame, models: Coded | None = None) -> list[str] | None:
    """An id may come once for each model."""
    if "id" not in frame:
        return None
    ids = frame.coded("id").tolist()
    keys: list[Any] = ids if models is None else list(zip(ids, models.tolist(), strict=True))
    if len(set(keys)) < len(keys):
        first_rows: dict[Any, int] = {}
        for row, key in enumerate(keys):
            if first_rows.setdefault(key, row) != row and ids[row] != NO_ID:
                detail = f"The id {quote(ids[row])} is in this batch twice. Keep one."
                raise frame.fault("id", row, detail)
    return ids


def id_text(cell: Any) -> str:
    """The id of a ranked item, which is empty if it is missing."""
    value = cell if isinstance(cell, str) else read_value(cell)
    if isinstance(value, bool | float):
        raise InvalidInput(f"{quote(cell)} is not an exact id. Send ids as text or integers.")
    return "" if value is None else str(value)


def _are_plain_text(cells: list[Any]) -> bool:
    """The usual case, found without a call for each id."""
    return (
        set(map(type, cells)) == {str}
        and all(map(str.strip, cells))
        and max(map(len, cells)) <= LONGEST_KEY
        and "\0" not in (joined := "".join(cells))
        and "e+" not in joined
    )


def _id(cell: Any) -> str | None:
    is_text = isinstance(cell, str | UUID)
    value = read_value(cell) if not is_text or _AS_R_WRITES.fullmatch(str(cell)) else cell
    if value is None:
        return None
    if type(value) is not int and not is_text:
        raise InvalidInput(f"{quote(cell)} is not an exact id. Send ids as text or integers.")
    text = str(value if type(value) is int else cell)
    if not is_storable(text):
        raise InvalidInput(f"{quote(text)} cannot be an id. {KEY_RULE}")
    return text if text.strip() else None
