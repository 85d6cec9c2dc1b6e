"""Times are seconds since the epoch inside, and local time outside."""

from __future__ import annotations

import time
from datetime import date, datetime, timedelta, timezone

_YEAR_3000 = 32_503_680_000

DAY = 86400  # Seconds.


def parse(value: object) -> float:
    """A datetime, an ISO 8601 text, or an epoch in seconds or milliseconds. Otherwise 0."""
    if isinstance(value, datetime) and value.tzinfo:
        seconds = value.timestamp()
    elif isinstance(value, (str, datetime)):
        try:
            seconds = datetime.fromisoformat(str(value).replace("Z", "+00:00")).timestamp()
        except (ValueError, OverflowError, OSError):
            return 0.0
    elif isinstance(value, (int, float)):
        seconds = value / 1000 if _YEAR_3000 < value < _YEAR_3000 * 1000 else value
    else:
        return 0.0
    return float(seconds) if 0 < seconds < _YEAR_3000 else 0.0


def from_milliseconds(value: object) -> float | None:
    """A recorded duration in seconds, or None if it is not one."""
    return value / 1000 if isinstance(value, (int, float)) and 0 <= value < _YEAR_3000 else None


def utc(seconds: float) -> str:
    """The time as transcripts write it."""
    moment = datetime.fromtimestamp(seconds, timezone.utc)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).astimezone().isoformat(timespec="seconds")


def day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(seconds))


def minute(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def last_days(count: int, until: float) -> list[str]:
    """Calendar days, oldest first, ending with the day of `until`."""
    last = date.fromtimestamp(until)
    return [(last - timedelta(days=back)).isoformat() for back in reversed(range(count))]


def start_of_window(days: int, until: float) -> float:
    """Local midnight at the start of the last `days` calendar days."""
    last = date.fromtimestamp(until)
    if days > (last - date(1971, 1, 1)).days:
        return 0.0
    return time.mktime((last - timedelta(days=days - 1)).timetuple())
