"""Times and durations as clients write them."""

import math
import re
from datetime import UTC, datetime, tzinfo
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from app.core.arrays import Ints
from app.core.clock import DAY, END_OF_TIME, HOUR, MINUTE, SECOND, from_datetime
from app.core.columns import Coded, Numeric
from app.core.errors import InvalidInput
from app.core.messages import quote
from app.core.steps import CalendarStep, FixedStep, Step, Unit
from app.prepare.conversion import to_labels
from app.prepare.frame import Frame
from app.prepare.values import read_number, read_value

_LEAST_EPOCH = 100_000_000_000  # 1973 in milliseconds, and the year 5138 in seconds
_LATEST_ROW = 10**13  # 2286; digits such as 20260301120000 lie beyond
_LIKE_A_DATE = range(2000_01_01_0000, 2100_01_01_0000)  # as milliseconds, the summer of 1976
_UNITS = {"ms": 1, "s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_DURATION = re.compile(rf"([1-9][0-9]{{0,5}})({'|'.join(_UNITS)})")
_CALENDAR_UNITS: dict[str, Unit] = {"d": "day", "w": "week", "mo": "month"}
_CALENDAR_STEP = re.compile(rf"([1-9][0-9]{{0,5}})({'|'.join(_CALENDAR_UNITS)})")
# A query turns the + of an offset into a space.
_UNESCAPED_PLUS = re.compile(r"(:[0-9.]+) +(?=[0-9]{2}(:?[0-9]{2})?$)")
_BEFORE_OFFSET = re.compile(r" (?=[-+Z])")
_FORMS = "Send RFC 3339, such as 2026-03-01T12:00:00Z, or epoch milliseconds."


def duration(text: str) -> int:
    if not (found := _DURATION.fullmatch(text)):
        raise InvalidInput(f"{quote(text)} is not a duration. Write one like 5m, 1h or 7d.")
    return int(found[1]) * _UNITS[found[2]]


def step_of(text: str, timezone: str | None) -> Step:
    """Days, weeks and months are the calendar's. Shorter units are a fixed length."""
    if found := _CALENDAR_STEP.fullmatch(text):
        zone = ZoneInfo(timezone) if timezone else UTC
        return CalendarStep(int(found[1]), _CALENDAR_UNITS[found[2]], zone)
    if not _DURATION.fullmatch(text):
        raise InvalidInput(f"{quote(text)} is not a duration. Write one like 5m, 1h, 1d or 1mo.")
    return FixedStep(duration(text))


def instant(value: Any, timezone: str | None) -> int:
    number = read_number(value)
    if number is None and isinstance(value, str):
        time = _from_text(value.strip(), timezone)
        if not _LEAST_EPOCH <= time < END_OF_TIME:
            raise InvalidInput(f"{quote(value)} is not between 1974 and 9999. Is it a placeholder?")
        return time
    if number is None or math.isnan(number):
        raise InvalidInput(f"{quote(value)} is not a time. {_FORMS}")
    if not _LEAST_EPOCH <= number < END_OF_TIME:
        unit = "seconds" if number < _LEAST_EPOCH else "micro- or nanoseconds"
        raise InvalidInput(f"{quote(value)} is not epoch milliseconds. Is it {unit}? {_FORMS}")
    if int(number) in _LIKE_A_DATE:
        raise InvalidInput(f"{quote(value)} looks like the digits of a date. {_FORMS}")
    return int(number)


def range_end(text: str, timezone: str | None) -> int:
    """One end of a range. Unlike a row's time, it may be 0 or long ago, to mean all rows."""
    text = _UNESCAPED_PLUS.sub(r"\1+", text.strip())
    number = read_number(text)
    if number is None:
        return min(max(_from_text(text, timezone), 0), END_OF_TIME)
    return 0 if number == 0 else instant(text, timezone)


def instants(frame: Frame, field: str, timezone: str | None) -> Ints:
    """A column of times that has no gaps."""
    if not frame.is_coded(field):
        numbers = frame.array(field)
        if numbers.min() >= _LIKE_A_DATE.stop and numbers.max() < _LATEST_ROW:
            return numbers.astype(np.int64)
        frame = frame.with_columns({field: to_labels(numbers)})
    times = frame.converted(field, partial(_time_of_row, timezone=timezone))
    return np.array(times.values, np.int64)[times.codes]


def _time_of_row(value: Any, timezone: str | None) -> int:
    time = instant(value, timezone)
    if time >= _LATEST_ROW:
        raise InvalidInput(f"{quote(value)} would be centuries from now. {_FORMS}")
    return time


def _from_text(text: str, timezone: str | None) -> int:
    try:
        moment = datetime.fromisoformat(_BEFORE_OFFSET.sub("", text.upper().replace("UTC", "Z")))
    except ValueError:
        raise InvalidInput(f"{quote(text)} is not a time. {_FORMS}") from None
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=_zone_for(text, timezone))
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise InvalidInput(f"The clocks changed at {quote(text)}. Send it with its offset.")
    return from_datetime(moment)


def _zone_for(text: str, timezone: str | None) -> tzinfo:
    if timezone:
        return ZoneInfo(timezone)
    if len(text) <= len("2026-03-01"):
        return UTC
    raise InvalidInput(
        f"{quote(text)} has no offset. End it with Z or +01:00, or set timezone, such as UTC."
    )


def to_times(column: Any) -> Numeric | Coded:
    """Numbers stay an array. Text waits for the request's time zone."""
    column = column.array if isinstance(column, Numeric) else column
    if isinstance(column, np.ndarray) and column.ndim == 1 and column.size:
        if column.dtype.kind == "M":
            epochs = column.astype("datetime64[ms]").astype(np.int64)
            return Numeric(np.where(np.isnat(column), np.nan, epochs))
        if column.dtype.kind in "iuf":
            return Numeric(column.astype(np.float64, copy=False))
    return to_labels(column).map(lambda cell: None if read_value(cell) is None else cell)


def known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        detail = f"{quote(name)} is not a time zone. Name one like UTC or Europe/Paris."
        raise InvalidInput(detail) from None
    return name
