"""An API error is named as a step to take only while it may still hold."""

import pytest

from claude_signals.base.settings.table import defaults
from claude_signals.cli.demo.transcript import Transcript
from claude_signals.detect import api_error
from claude_signals.detect.kind import History, Recurrence
from support.analysis import analysed


@pytest.mark.parametrize(("has_worked_since", "step"), [(False, "/login"), (True, "")])
def test_logging_in_is_a_step_until_a_later_session_works(has_worked_since, step):
    days = [Transcript("/project", 1_800_000_000 + 86400 * day).prompt("Go") for day in range(3)]
    made = [one.api_error("OAuth token has expired", "authentication_failed") for one in days[:2]]
    sessions = list(map(analysed, [*made, days[2].reply("Done.")] if has_worked_since else made))
    found = [one for session in sessions for one in session.occurrences if one.type == "api_error"]
    history = History("/project", sessions, defaults())
    said = api_error.describe(Recurrence(found[0].subject, found, history))
    assert said.step == step and "/login" in said.fix
