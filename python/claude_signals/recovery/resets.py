"""When a turn that an API error ended is worth trying again."""

from __future__ import annotations

import re
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from claude_signals.base import clock
from claude_signals.recovery.settings import Settings
from claude_signals.transcripts import api_causes

# A time of day that passed this recently has passed. It does not mean tomorrow.
_RECENTLY = timedelta(hours=3)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
# fmt: off
_ZONE_HOURS = {
    "UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "IST": 5.5,
    "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5,
    "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}
# fmt: on

_CUE = r"\b(?:resets?|try again|retry|regain access|available again|until)\b"
_AMOUNT = r"(\d{1,6}(?:\.\d{1,3})?) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in\w*)?|s(?:ec\w*)?)(?![a-z])"
_CLOCK = r"(?<![\d:+-])(\d{1,2})(?::(\d\d)(?::(\d\d)(?:\.\d+)?)?)? ?(?:([ap])\.?m\b\.?)?"
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?\b"


def resume_time(
    cause: str, message: str, failed_at: float, attempts: int, settings: Settings
) -> float:
    """Return when to resume after this many attempts; 0 if waiting will not help.

    The wait runs from a stated reset, so that Claude Code's own continuing comes first. A spend
    limit states one when a plan's allowance will come back, which costs nothing more.
    """
    is_limit = cause in (api_causes.RATE_LIMIT, api_causes.SPEND_LIMIT)
    reset = reset_time(message, failed_at) if is_limit else 0.0
    if not reset and cause not in api_causes.PASSING:
        return 0.0
    return max(failed_at, reset) + settings.backoff(settings.retry_delay, attempts)


def otherwise(due: float) -> str:
    """Return the sentence that follows advice which the person need not take."""
    return f"Or wait: Signals resumes it at {clock.minute(due)}."


def continues_by_itself(message: str) -> bool:
    """Return whether Claude Code says that it will wait out the usage limit on its own."""
    return "continuing automatically" in message.lower()


def reset_time(message: str, written_at: float) -> float:
    """Return the stated moment, which may be past; 0 when the message states none."""
    message = " ".join(message[:2000].split())
    if epoch := re.search(r"\|(\d{10})\b", message):
        return float(epoch[1])
    for cue in re.finditer(_CUE, message, re.I):
        phrase = message[cue.end() : cue.end() + 80]
        try:
            if moment := _after_a_wait(phrase, written_at) or _on_the_clock(phrase, written_at):
                return moment
        except (ValueError, OverflowError):
            continue  # Such as 25:00, or February 30.
    return 0.0


def _after_a_wait(phrase: str, written_at: float) -> float:
    wait = re.match(rf":? (?:in|after):? (?:about |~)?((?:{_AMOUNT}(?:,| and)? ?)+)", phrase, re.I)
    if not wait:
        return 0.0
    amounts = re.findall(_AMOUNT, wait[1].lower())
    return written_at + sum(float(number) * _UNIT_SECONDS[unit[0]] for number, unit in amounts)


def _on_the_clock(phrase: str, written_at: float) -> float:
    stated = next((m for m in re.finditer(_CLOCK, phrase, re.I) if m[2] or m[4]), None)
    day_words = (phrase[: stated.start()] if stated else phrase[:30]).lower()
    zone = _zone(phrase[stated.end() :] if stated else phrase)
    now = datetime.fromtimestamp(written_at, zone)
    day = _named_date(day_words, now.date())
    if day:
        return datetime.combine(day, _time_of_day(stated) if stated else time(), zone).timestamp()
    if not stated:
        return 0.0
    weekday = re.search(rf"\b({'|'.join(_WEEKDAYS)})(?:[a-z]*day|s|rs)?\b", day_words)
    days = (now.date() + timedelta(days=ahead) for ahead in range(-1, 8))
    moments = (datetime.combine(day, _time_of_day(stated), zone) for day in days)
    return next(
        moment.timestamp()
        for moment in moments
        if moment > now - _RECENTLY and (not weekday or _WEEKDAYS[moment.weekday()] == weekday[1])
    )


def _time_of_day(stated: re.Match[str]) -> time:
    hour = int(stated[1])
    if stated[4]:
        hour = hour % 12 + (12 if stated[4].lower() == "p" else 0)
    return time(hour, int(stated[2] or 0), int(stated[3] or 0))


def _named_date(words: str, today: date) -> date | None:
    if written := re.search(r"\d{4}-\d\d-\d\d", words):
        return date.fromisoformat(written[0])
    if "tomorrow" in words:
        return today + timedelta(days=1)
    if found := re.search(rf"\b{_MONTH} {_DAY}", words):
        month, day = found[1], found[2]
    elif found := re.search(rf"\b{_DAY} {_MONTH}", words):
        month, day = found[2], found[1]
    else:
        return None
    number = _MONTHS.index(month) + 1
    nearest_year = today.year + round((today.month - number) / 12)
    return date(nearest_year, number, int(day))


def _zone(words: str) -> tzinfo | None:
    """Return the named zone. None is the local one, also for a name such as Etc/Unknown."""
    if named := re.search(r"\b[A-Z][A-Za-z]+(?:/[A-Z][\w+-]*){1,2}", words):
        try:
            return ZoneInfo(named[0])
        except (ZoneInfoNotFoundError, OSError):
            return None
    if offset := re.match(r" ?\(?(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?", words):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(ahead if offset[1] == "+" else -ahead)
    short = re.match(r" ?\(?([A-Z]{1,4})\b", words)
    if short and short[1] in _ZONE_HOURS:
        return timezone(timedelta(hours=_ZONE_HOURS[short[1]]))
    return None
