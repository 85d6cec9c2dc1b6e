"""The remedy for an API error, which is a step to take only while it may still hold."""

import pytest

from claude_signals.base.settings.table import defaults
from claude_signals.detect import api_error
from claude_signals.detect.kind import History, Recurrence
from support.analysis import analysed, days, described


@pytest.mark.parametrize(("has_worked_since", "step"), [(False, "/login"), (True, "")])
def test_logging_in_is_a_step_until_a_later_session_works(has_worked_since, step):
    begun = days(*[lambda made: made.prompt("Go")] * 3)
    made = [one.api_error("OAuth token has expired", "authentication_failed") for one in begun[:2]]
    sessions = list(map(analysed, [*made, begun[2].reply("Done.")] if has_worked_since else made))
    found = [one for session in sessions for one in session.occurrences if one.type == "api_error"]
    history = History("/project", sessions, defaults())
    said = api_error.describe(Recurrence(found[0].subject, found, history))
    assert said.step == step and "/login" in said.fix


@pytest.mark.parametrize(
    ("label", "message", "remedy"),
    [
        ("authentication_failed", "OAuth token has expired", "/login"),
        ("rate_limit", "You've hit your monthly spend limit", "/usage-credits"),
        ("billing_error", "Credit balance is too low", "Add credit"),
        ("invalid_request", "Prompt is too long", "/compact"),
        ("invalid_request", "API Error: 400 no such model", "/status"),
        ("server_error", "API Error: 529 Overloaded", "recovery.auto_resume"),
    ],
)
def test_an_api_error_is_given_the_remedy_of_its_cause(label, message, remedy):
    sessions = days(*[lambda made: made.prompt("Go").api_error(message, label)] * 2)
    ((said, _),) = described("api_error", sessions)
    assert remedy in said.fix
    assert ("auto_resume" in said.fix + said.step) == (label == "server_error")
