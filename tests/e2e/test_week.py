"""The digest on one screen, as a person meets it from week to week."""

import time

from claude_signals.cli.demo.transcript import Transcript
from support.lessons import ERROR, FAILING, WORKING, start, stumbles
from support.screen import on_a_terminal

NOTHING = "Nothing is worth your time"


def later_session(home, number):
    """It starts after all that the test has done so far, and its tests run at once."""
    session = Transcript(str(home.project), time.time() + number)
    home.save(session.prompt("Test it.").bash(FAILING, "4 passed in 0.1s"))


def test_a_week_from_install_to_nothing_left_to_do(home):
    home.repository()
    (home.project / ".venv/bin").mkdir(parents=True)
    (home.project / ".venv/bin/pytest").touch(0o755)
    for days_ago in range(1, 7):
        stumbles(home, days_ago, working=".venv/bin/pytest -q")
    start(home, "first")

    (pattern,) = home.json("digest")["worth_doing"]
    first = home.slash("digest")
    assert "1. `pytest` is not on PATH" in first and f"/signals:apply {pattern}" in first

    assert ".venv/bin" in home.slash(f"apply {pattern}")
    assert home.json("patterns")[0]["state"] == "open"
    home.slash(f"apply {pattern} --yes")
    watching = on_a_terminal(home, "digest")
    assert NOTHING in watching
    assert [line[:9] for line in watching.splitlines() if "pytest" in line] == ["Watching:"]

    for number in range(1, 9):
        later_session(home, number)
    verdict = on_a_terminal(home, "digest")
    assert "Fixed: pytest is not on PATH (6 of 6 before, 0 of 8 since)" in verdict

    last = on_a_terminal(home, "digest")
    assert NOTHING in last and "pytest" not in last and "1 earlier fix still holding" in last
    assert home.json("digest")["worth_doing"] == []


def test_a_crowded_history_fits_a_screen_and_says_what_changed(home):
    def meet(projects, days):
        for project in projects:
            for days_ago in days:
                session = home.session(days_ago, home.path / f"{'日本語' * 9}{project}").prompt(
                    "Go."
                )
                home.save(session.bash(FAILING, ERROR, 127).bash(WORKING, "4 passed in 0.1s"))

    meet(range(8), (6, 5))
    assert "Since you last looked" not in on_a_terminal(home, "digest")
    assert "Nothing has changed." in on_a_terminal(home, "digest")
    for pattern in home.json("patterns")[:6]:
        home.run("resolve", pattern["id"])
    meet(range(8, 14), (2, 1))
    screen = on_a_terminal(home, "digest")
    assert len(screen.splitlines()) <= 40
    for words in ("\n3. ", "6 new or back", "\nNew: ", "\nWatching: ", "more in the saved digest"):
        assert words in screen


def test_what_stopped_by_itself_is_left_out(home):
    for days_ago in (6, 5.9, 5.8):
        stumbles(home, days_ago)
    for number in range(20):
        home.save(home.session(5 - number / 5).prompt("Hi").bash(FAILING, "4 passed in 0.1s"))
    screen = on_a_terminal(home, "digest")
    assert NOTHING in screen and "pytest" not in screen
