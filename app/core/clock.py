"""Times and durations are whole milliseconds, and times count from 1970 in UTC."""

from datetime import UTC, datetime, timedelta

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
END_OF_TIME = 253_402_300_800_000  # the year 10000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def now() -> int:
    return from_datetime(datetime.now(UTC))


def latest_present() -> int:
    """A later time is in the future, even by a client's clock that runs a little fast."""
    return now() + 5 * MINUTE


def from_datetime(moment: datetime) -> int:
    return (moment - _EPOCH) // _MILLISECOND


def as_datetime(time: int) -> datetime:
    return _EPOCH + time * _MILLISECOND
