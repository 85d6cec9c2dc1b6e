"""The Python interface gives what the command line prints."""

import msgspec
import pytest

import claude_signals
from claude_signals.api import SignalsError
from support.history import save_history
from support.lessons import briefing


@pytest.mark.parametrize("name", ["sessions", "patterns", "lessons"])
def test_records_have_the_keys_and_values_of_the_json(home, name):
    save_history(home)
    with claude_signals.open() as signals:
        assert getattr(signals, name)() == []
        assert signals.scan().sessions == 3
        records = getattr(signals, name)()
    assert records and msgspec.to_builtins(records) == home.json(name, "--all")


def test_nested_values_are_records_too(home):
    save_history(home)
    with claude_signals.open() as signals:
        signals.scan()
        (pattern,), (lesson,) = signals.patterns(home.project), signals.lessons(home.project)
        assert signals.patterns(home.path / "elsewhere") == []
        assert signals.sessions(days=30)[0].facets.tool_calls == 2
    assert "python3" in pattern.remedy.change and pattern.cost.calls == 3
    assert lesson.remedy == pattern.remedy


def test_what_a_program_learns_is_told_at_the_next_start(home):
    with claude_signals.open() as signals:
        lesson = signals.learn("Prices are in cents.", home.project, tags="money")
    assert (lesson.status, lesson.relevance_tags) == ("active", ["money"])
    assert "Prices are in cents." in briefing(home)


def test_bad_input_raises_one_error_that_names_the_cause(home):
    with claude_signals.open() as signals:
        with pytest.raises(SignalsError, match="no such file"):
            signals.scan(home.path / "nothing")
        with pytest.raises(SignalsError, match="no text"):
            signals.learn(" ")
        with pytest.raises(SignalsError, match="days is -1"):
            signals.patterns(days=-1)
    home.configure("memory: {enabled: perhaps}")
    with pytest.raises(SignalsError, match=r"memory\.enabled"):
        claude_signals.open()
