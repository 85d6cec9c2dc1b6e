from datetime import datetime

import pytest

from claude_signals.base.settings.table import defaults
from claude_signals.recovery import api_errors, responses
from claude_signals.recovery.api_errors import reset_time


def utc(text):
    return datetime.fromisoformat(f"{text}+00:00").timestamp()


NOW = utc("2026-07-10 20:00")  # A Friday, and already Saturday in Tokyo.


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("You've hit your limit · resets 11pm (UTC)", "2026-07-10 23:00"),
        ("You've hit your session limit · resets 8am (Asia/Tokyo)", "2026-07-10 23:00"),
        ("5-hour limit reached ∙ resets 9:30am (Australia/Melbourne)", "2026-07-10 23:30"),
        ("resets 11:30am (Asia/Colombo)", "2026-07-11 06:00"),
        ("Your limit will reset at 3 p.m. (America/Los_Angeles).", "2026-07-10 22:00"),
        ("resets 6pm (America/Argentina/Buenos_Aires)", "2026-07-10 21:00"),
        ("resets 12am (Etc/Unknown)", "2026-07-11 00:00"),
        ("resets 12pm", "2026-07-11 12:00"),
        ("resets 7pm (UTC)", "2026-07-10 19:00"),  # Just past, so not tomorrow's.
        ("weekly limit · resets Jul 15 at 12am (Europe/Berlin)", "2026-07-14 22:00"),
        ("resets 2 December, 9am (Europe/Berlin)", "2026-12-02 08:00"),
        ("resets Jul 15", "2026-07-15 00:00"),
        ("resets Mon 12:00am", "2026-07-13 00:00"),
        ("resets Friday at 9am", "2026-07-17 09:00"),
        ("resets tomorrow at 21:15", "2026-07-11 21:15"),
        ("resets at 07:00 (UTC+5:30)", "2026-07-11 01:30"),
        ("resets 5pm PDT", "2026-07-11 00:00"),
        ("You will regain access on 2026-08-01 at 00:00 UTC.", "2026-08-01 00:00"),
        ("resets at 2026-07-11T08:00:30+09:00", "2026-07-10 23:00:30"),
        ("resets in 2h 30m", "2026-07-10 22:30"),
        ("Try again in 1 hour and 5 minutes.", "2026-07-10 21:05"),
        ("Please retry after 45 seconds", "2026-07-10 20:00:45"),
        ("Claude AI usage limit reached|1783720800", "2026-07-10 22:00"),
    ],
)
def test_reset_times_are_read_in_any_zone_and_wording(message, expected):
    assert reset_time(message, NOW) == utc(expected)


def test_a_reset_in_january_is_next_year_in_december():
    assert reset_time("resets Jan 2 at 1am", utc("2026-12-30 00:00")) == utc("2027-01-02 01:00")


@pytest.mark.parametrize(
    "message",
    [
        "rate limit of 50 requests per minute",
        "Try again in a moment. If it persists, check your inference gateway (127.0.0.1:8787).",
        "resets 25:00",
        "resets Feb 30 at 1am",
        "resets in " + "1 " * 100_000,
    ],
    ids=range(5),
)
def test_other_messages_state_no_time(message):
    assert reset_time(message, NOW) == 0


@pytest.mark.parametrize(
    ("kind", "message", "cause"),
    [
        ("server_error", "API Error: Repeated 529 Overloaded errors.", api_errors.OVERLOAD),
        ("server_error", "API Error: 500 The billing service is down", api_errors.SERVER_ERROR),
        ("unknown", "API Error: The socket connection was closed", api_errors.SERVER_ERROR),
        ("rate_limit", "", api_errors.RATE_LIMIT),
        ("billing_error", "Credit balance is too low", api_errors.BILLING),
        ("authentication_failed", "The connection was closed", api_errors.LOGIN),
        ("", "Invalid API key · Please run /login", api_errors.LOGIN),
        ("invalid_request", "Prompt is too long", api_errors.CONTEXT_LIMIT),
        ("invalid_request", "API Error: 400 unknown field `connection`", api_errors.OTHER),
    ],
)
def test_errors_are_told_apart(kind, message, cause):
    assert api_errors.of_error(kind, message) == cause


def test_waits_grow_by_the_backoff_and_start_at_a_stated_reset():
    def wait(message, attempts):
        return (
            responses.resume_time(api_errors.RATE_LIMIT, message, NOW, attempts, defaults()) - NOW
        )

    assert [wait("429", attempts) for attempts in range(3)] == [30, 60, 120]
    assert wait("resets 9pm (UTC)", 0) == 3630
    assert wait("resets 7pm (UTC)", 0) == 30
