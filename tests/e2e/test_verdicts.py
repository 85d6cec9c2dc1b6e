"""Verdicts, from transcripts and the commands and hooks that start a fix."""

import time

import pytest
from msgspec.structs import astuple

from claude_signals.base import clock
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import announcements
from claude_signals.patterns import verdicts
from claude_signals.store.store import open_store
from support.fixing import clean, failing, later, recur, scanned_patterns
from support.home import DAY


@pytest.fixture
def name(home):
    home.repository()
    recur(home)
    return scanned_patterns()[0].id


def verdict():
    found = scanned_patterns()[0].verdict
    return found.status, astuple(found.before), astuple(found.after)


def go_on(home, kind, minutes):
    home.save(*(kind(later(home, minute)) for minute in minutes))


def decide(home, kind, subject, **data):
    with open_store() as store:
        store.decide(kind, subject, str(home.project), **data)


def test_silence_without_opportunities_is_not_a_cure(home, name):
    assert scanned_patterns()[0].verdict is None
    assert "Too early" in home.run("resolve", name).stdout
    go_on(home, lambda session: session.prompt("Hi").bash("git status"), range(1, 21))
    assert verdict() == ("too_early", (6, 6), (0, 0))

    go_on(home, clean, range(21, 26))
    assert verdict() == ("fixed", (6, 6), (0, 5))


def test_another_subcommand_is_no_opportunity(home):
    for days in (1, 2):
        session = home.session(days).prompt("Switch")
        session.bash("git switch --bogus", "error: unknown option `bogus'", 129)
        home.save(session.bash("ls").reply("There is no such option."))
    home.run("resolve", scanned_patterns()[0].id)
    home.save(later(home, 1).prompt("Look").bash("git status"))
    home.save(later(home, 2).prompt("Switch").bash("cd app && git switch main"))
    assert verdict() == ("too_early", (2, 2), (0, 1))


def test_each_verdict_is_announced_once_and_a_new_fix_starts_anew(home, name):
    def announced():
        scanned_patterns()
        taken = iter(lambda: announcements.take(str(home.project)), [])
        return [line for lines in taken for line in lines if "opportunities" in line]

    home.run("resolve", name)
    assert announced() == []
    go_on(home, failing, range(1, 6))
    assert ["No effect" in line for line in announced()] == [True]
    go_on(home, failing, [6])
    assert announced() == []

    again = home.json("resolve", name, "--at", clock.iso(time.time() + 600))["verdict"]
    assert (again["status"], again["before"]["hits"], again["by"]) == ("too_early", 12, "resolve")
    go_on(home, clean, range(11, 16))
    assert ["Fixed" in line for line in announced()] == [True]


def test_a_fix_can_be_dated_back_and_the_date_corrected(home, name):
    for days, after in ((1.5, 1), (3.5, 3)):
        home.run("resolve", name, "--at", clock.iso(time.time() - days * DAY))
        assert verdict() == ("too_early", (6 - after, 6 - after), (after, after))
    with open_store() as store:
        points = verdicts.history(store, scanned_patterns()[0], store.sessions())
    assert [(one.hit, one.after) for one in points] == [(True, False)] * 3 + [(True, True)] * 3


def test_bad_input_to_resolve_records_nothing(home, name):
    assert "not a time" in home.run("resolve", name, "--at", "lately", expect=2).stderr
    assert "No pattern" in home.run("resolve", "pat-zzz", expect=1).stderr
    with open_store() as store, pytest.raises(SignalsError, match="was first seen at"):
        verdicts.resolve(store, scanned_patterns()[0], time.time() - 7 * DAY)
    assert scanned_patterns()[0].verdict is None


def test_the_briefed_session_is_the_first_after_a_lesson(home, name):
    assert "python3" in home.told("SessionStart", source="startup", session_id="briefed")
    home.wait_for_worker()
    home.save(clean(home.session(session_id="briefed")))
    assert verdict() == ("too_early", (6, 6), (0, 1))

    home.told("SessionStart", source="startup", session_id="next")
    home.wait_for_worker()
    assert verdict() == ("too_early", (6, 6), (0, 1))
    assert scanned_patterns()[0].verdict.by == "lesson"


@pytest.mark.parametrize("channel", ["hint", "briefing"])
def test_a_session_that_failed_before_it_was_told_counts_as_before(home, name, channel):
    home.save(failing(home.session(session_id="told")))
    decide(home, "delivery", "les-1", pattern=name, session_id="told", channel=channel)
    assert verdict() == ("too_early", (7, 7), (0, 0))


@pytest.mark.parametrize(("between", "by"), [(clean, "merge"), (failing, "lesson")])
def test_a_lesson_takes_over_the_verdict_only_from_a_fix_that_failed(home, name, between, by):
    decide(home, "merge", name)
    go_on(home, between, range(1, 6))
    decide(home, "delivery", "les-1", at=time.time() + 600, pattern=name, session_id="told")
    assert scanned_patterns()[0].verdict.by == by


def test_a_fix_under_an_old_id_still_counts(home, name):
    decide(home, "resolve", "pat-oldest")
    decide(home, "alias", "pat-oldest", now="pat-older")
    decide(home, "alias", "pat-older", now=name)
    assert verdict()[0] == "too_early"


def test_a_signal_about_the_person_is_judged_by_sessions_with_a_person(home):
    for days in range(1, 7):
        home.save(clean(home.session(days)).prompt("No, that's wrong. I told you to use the API."))
    (pattern,) = scanned_patterns()
    assert pattern.signal == "user_correction"
    home.run("resolve", pattern.id)
    home.save(clean(home.session(entrypoint="sdk-cli").wait(3660)))
    go_on(home, clean, range(2, 7))
    assert verdict() == ("fixed", (6, 6), (0, 5))


@pytest.mark.parametrize(
    ("story", "state"),
    [
        ("", "open"),
        ("....", "open"),
        (".....", "over"),
        (".....x", "open"),
        ("uuuuuuuu", "open"),
        ("R", "watching"),
        ("Rx", "watching"),
        ("RL", "watching"),
        (".....R", "watching"),
        ("R.....", "over"),
        ("R.....x", "open"),
        ("R.....xL.", "open"),
        ("Rxxxxx", "open"),
        ("L", "open"),
        ("L.", "watching"),
        ("L.x", "open"),
        (".....L", "over"),
    ],
)
def test_the_state_follows_fixes_and_opportunities(home, name, story, state):
    """After six hits come: x a hit, . none, u no opportunity, R `resolve`, and L the lesson."""
    sessions = {"x": failing, ".": clean, "u": lambda one: one.prompt("Hi").bash("git status")}
    for minute, step in enumerate(story, 1):
        session = later(home, minute)
        if step == "R":
            decide(home, "resolve", name, at=session.now)
        elif step == "L":
            decide(home, "delivery", "les-1", at=session.now, pattern=name, session_id="told")
        else:
            home.save(sessions[step](session))
    assert scanned_patterns()[0].public().state == state
