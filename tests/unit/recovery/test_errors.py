from datetime import datetime

import pytest

from claude_signals.base.settings.table import defaults
from claude_signals.recovery.resets import reset_time, resume_time
from claude_signals.recovery.settings import Settings
from claude_signals.transcripts import api_causes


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
        ("server_error", "API Error: Repeated 529 Overloaded errors.", api_causes.OVERLOAD),
        ("server_error", "API Error: 500 The billing service is down", api_causes.SERVER_ERROR),
        ("unknown", "API Error: The socket connection was closed", api_causes.SERVER_ERROR),
        ("rate_limit", "", api_causes.RATE_LIMIT),
        ("rate_limit", "You've hit your limit · /usage-credits to go on", api_causes.RATE_LIMIT),
        ("", "503", api_causes.SERVER_ERROR),
        ("unknown", "API Error: 400 `timeout` must be a number", api_causes.OTHER),
        ("billing_error", "Credit balance is too low", api_causes.BILLING),
        ("authentication_failed", "The connection was closed", api_causes.LOGIN),
        ("", "Invalid API key · Please run /login", api_causes.LOGIN),
        ("invalid_request", "Prompt is too long", api_causes.CONTEXT_LIMIT),
        ("invalid_request", "API Error: 400 unknown field `connection`", api_causes.OTHER),
    ],
)
def test_errors_are_told_apart(kind, message, cause):
    assert api_causes.of_error(kind, message) == cause


@pytest.mark.parametrize("label", ["unknown", "", "server_error"])
@pytest.mark.parametrize(
    "words",
    [
        "Stream idle timeout - partial response received",
        "Stream idle timeout - no chunks received",
        "Your computer went to sleep mid-response. The response above may be incomplete.",
        "The response stalled before a response was produced.",
        "Request timed out.",
        "read ECONNRESET",
        "terminated",
        "fetch failed",
        "504 <html>Gateway Time-out</html>",
    ],
)
def test_a_connection_that_stalls_or_drops_passes(label, words):
    assert api_causes.of_error(label, f"API Error: {words}") == api_causes.SERVER_ERROR


@pytest.mark.parametrize("label", ["rate_limit", "", "invalid_request", "billing_error"])
@pytest.mark.parametrize(
    "message",
    [
        "You've hit your monthly spend limit",
        "You've hit your org's monthly spend limit · ask your admin for a higher limit",
        "You've hit your individual spend limit",
        "You've hit your org's monthly usage limit",
        "You're out of usage credits · /usage-credits to buy more",
        "You're out of extra usage",
        "Your seat type doesn't include usage credits",
        "Your usage allocation has been disabled by your admin",
        "API Error: 400 You have reached your specified workspace API usage limits.",
    ],
)
def test_a_cap_on_spending_is_no_throttle(label, message):
    assert api_causes.of_error(label, message) == api_causes.SPEND_LIMIT


def resumed_at(message, attempts=0):
    cause = api_causes.of_error("rate_limit", message)
    return resume_time(cause, message, NOW, attempts, Settings.of(defaults()))


def test_waits_grow_by_the_backoff_and_start_at_a_stated_reset():
    assert [resumed_at("429", attempts) - NOW for attempts in range(3)] == [30, 60, 120]
    assert resumed_at("resets 9pm (UTC)") == NOW + 3630
    assert resumed_at("resets 7pm (UTC)") == NOW + 30


def test_a_spend_limit_is_waited_out_only_if_it_states_a_reset():
    assert resumed_at("You've hit your monthly spend limit") == 0
    assert resumed_at("You're out of extra usage · resets 9pm (UTC)") == NOW + 3630
