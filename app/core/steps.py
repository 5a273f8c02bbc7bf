"""The windows of a series. Each has a number, and the next one has the next number."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Literal

import numpy as np

from app.core.arrays import Ints
from app.core.clock import as_datetime, from_datetime

Unit = Literal["day", "week", "month"]

_EPOCH = date(1970, 1, 1)
_FIRST_DAYS = {"day": _EPOCH, "week": date(1969, 12, 29)}  # a Monday
_DAYS = {"day": 1, "week": 7}


@dataclass(frozen=True)
class FixedStep:
    length: int

    def number(self, time: int) -> int:
        return time // self.length

    def numbers(self, times: Ints) -> Ints:
        return times // self.length

    def start(self, number: int) -> int:
        return number * self.length


@dataclass(frozen=True)
class CalendarStep:
    """Windows start at a zone's midnight, so daylight saving makes some an hour longer."""

    count: int
    unit: Unit
    zone: tzinfo = UTC

    def number(self, time: int) -> int:
        day = as_datetime(time).astimezone(self.zone).date()
        if self.unit == "month":
            return (12 * (day.year - _EPOCH.year) + day.month - 1) // self.count
        return (day - _FIRST_DAYS[self.unit]).days // (_DAYS[self.unit] * self.count)

    def numbers(self, times: Ints) -> Ints:
        first = self.number(int(times.min()))
        last = self.number(int(times.max()))
        later = np.array([self.start(each + 1) for each in range(first, last)], np.int64)
        return first + later.searchsorted(times, "right")

    def start(self, number: int) -> int:
        units = number * self.count
        if self.unit == "month":
            day = date(_EPOCH.year + units // 12, units % 12 + 1, 1)
        else:
            day = _FIRST_DAYS[self.unit] + timedelta(days=units * _DAYS[self.unit])
        return from_datetime(datetime(day.year, day.month, day.day, tzinfo=self.zone))


Step = FixedStep | CalendarStep
