"""Times are seconds since the epoch inside, and local time outside."""

from __future__ import annotations

import time
from datetime import date, datetime, timedelta, timezone

_YEAR_3000 = 32_503_680_000


def parse(value: object) -> float:
    """An ISO 8601 text, or an epoch in seconds or milliseconds. 0 when it is neither."""
    if isinstance(value, str):
        try:
            seconds = datetime.fromisoformat(value.replace("Z", "+00:00")).timestamp()
        except (ValueError, OverflowError, OSError):
            return 0.0
    elif isinstance(value, (int, float)):
        seconds = value / 1000 if _YEAR_3000 < value < _YEAR_3000 * 1000 else value
    else:
        return 0.0
    return float(seconds) if 0 < seconds < _YEAR_3000 else 0.0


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
