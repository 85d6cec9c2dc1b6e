"""Patterns across sessions, through `signals patterns`."""

import sqlite3

import pytest

REJECTED = "error: unrecognized subcommand 'make'"


def save_rejected(home, days_ago=0, remedy="make check", cwd=None):
    session = home.session(days_ago, cwd).prompt("Check it").bash("wrap make check", REJECTED, 2)
    home.save(session.wait(20).bash(remedy, "fine").reply("Done."))
    return session


def only_pattern(home):
    (pattern,) = home.json("patterns", "--all", "--project", home.project)
    return pattern


def test_two_sessions_make_a_pattern_with_its_remedy_and_cost(home):
    first = save_rejected(home, 1)
    home.save(home.session().prompt("Hello").reply("Hi."))
    assert home.json("patterns") == []
    second = save_rejected(home)
    pattern = only_pattern(home)
    assert pattern["sessions"] == [first.session_id, second.session_id]
    assert (pattern["frequency"], pattern["total_sessions"]) == (2, 3)
    remedy = {"failed": "wrap make check", "worked": "make check", "change": "drop `wrap`"}
    assert pattern["remedy"] == remedy
    assert (pattern["cost"]["calls"], pattern["cost"]["seconds"]) == (2, 48)
    assert (pattern["signal"], pattern["type"]) == ("recurring_error", "new_friction")
    assert (pattern["severity"], pattern["verdict"]) == ("medium", None)


def test_one_session_in_each_of_two_projects_is_no_pattern(home):
    save_rejected(home)
    save_rejected(home, cwd=home.path / "other")
    assert home.json("patterns") == []
    save_rejected(home)
    save_rejected(home, cwd=home.path / "other")
    assert only_pattern(home)["also_in"] == [str(home.path / "other")]


@pytest.mark.parametrize(
    ("days", "severity"), [([1, 1, 1, 0], "medium"), ([1] * 5, "medium"), ([1] * 4 + [3], "high")]
)
def test_high_severity_takes_five_sessions_on_two_days(home, days, severity):
    for day in days:
        save_rejected(home, day)
    assert only_pattern(home)["severity"] == severity


def test_a_high_signal_is_a_high_pattern_from_three_sessions(home):
    for day, letters in enumerate(("abc", "def", "ghi")):
        session = home.session(day).prompt("Try")
        for letter in letters:
            session.bash(f"./{letter * 9}", "", 1)
        home.save(session.bash("ls"))
    pattern = only_pattern(home)
    assert (pattern["signal"], pattern["severity"]) == ("tool_failure_cascade", "high")


def test_failing_tests_and_editing_slips_make_no_pattern(home):
    for day in range(3):
        session = home.session(day).prompt("Work").bash("pytest", "1 failed in 1s", 1)
        for _ in range(3):
            session.tool("Edit", {"file_path": "/a.py"}, "File has not been read yet.", True)
        home.save(session.edit("a.py").bash("pytest", "1 passed in 1s"))
    assert home.json("patterns") == []


@pytest.mark.parametrize(
    ("days", "trend"),
    [
        ([1, 0], "new"),
        ([2, 1, 0], "stable"),
        ([2, 1, 1, 0, 0, 0], "increasing"),
        ([10, 9, 8, 1], "decreasing"),
    ],
)
def test_trend(home, days, trend):
    for day in days:
        save_rejected(home, day)
    assert only_pattern(home)["trend"] == trend


def test_the_instruction_behind_the_command_is_cited_first(home):
    instructions = "# Rules\n\nNever use `wrap make` in CI.\n- Run `wrap make check` first.\n"
    home.repository({"CLAUDE.md": instructions, "scripts/ci.sh": "set -e\nwrap make all\n"})
    save_rejected(home, 1, remedy="ls")
    save_rejected(home, remedy="ls")
    pattern = only_pattern(home)
    assert pattern["affected_files"] == ["CLAUDE.md:4", "scripts/ci.sh:2"]
    assert pattern["suggested_fix"].startswith("Edit CLAUDE.md:4")
    assert (pattern["remedy"], pattern["auto_fixable"]) == (None, True)
    (home.project / "CLAUDE.md").write_text("Run `make check`.\n")
    assert only_pattern(home)["affected_files"] == ["scripts/ci.sh:2"]


def test_a_line_that_already_has_the_remedy_is_no_cause(home):
    home.repository({"CLAUDE.md": "We like pytest.\nTest with `uv run pytest`.\n"})
    for day in range(2):
        session = home.session(day).prompt("Test").bash("pytest", "sh: 1: pytest: not found", 127)
        home.save(session.bash("uv run pytest", "1 passed in 1s"))
    assert only_pattern(home)["affected_files"] == []


def test_auto_fixable_needs_a_confirmed_remedy_and_a_repository(home):
    save_rejected(home, 2)
    save_rejected(home, 1)
    assert not only_pattern(home)["auto_fixable"]
    home.repository()
    assert only_pattern(home)["auto_fixable"]


def test_a_pattern_keeps_its_id_when_a_detector_words_it_differently(home):
    save_rejected(home, 1)
    save_rejected(home)
    current = only_pattern(home)["id"]
    with sqlite3.connect(home.data / "signals.db") as database:
        (content,) = database.execute("SELECT content FROM patterns").fetchone()
        older = content.replace(current.encode(), b"pat-older").replace(b"unknown sub", b"no sub")
        database.execute("UPDATE patterns SET id = 'pat-older', content = ?", (older,))
    database.close()
    save_rejected(home)
    assert (only_pattern(home)["id"], only_pattern(home)["frequency"]) == ("pat-older", 3)


@pytest.mark.parametrize("override", ["git push --force", "sudo git push", "git push --no-verify"])
def test_overriding_a_safeguard_is_reported_but_never_taught_or_fixed_in(home, override):
    home.repository()
    for day in range(3):
        session = home.session(day).prompt("Ship").bash("git push", "error: push was refused", 1)
        home.save(session.bash(override, "done"))
    pattern = only_pattern(home)
    assert (pattern["remedy"]["worked"], pattern["auto_fixable"]) == (override, False)
    assert [lesson["status"] for lesson in home.json("lessons")] == ["candidate"]


def test_a_bug_in_a_script_does_not_retire_the_lesson_on_how_to_run_it(home):
    for day in (3, 2):
        session = (
            home.session(day).prompt("Run").bash("python a.py", "sh: 1: python: not found", 127)
        )
        home.save(session.bash("python3 a.py", "fine"))
    crash = "Traceback (most recent call last):\nKeyError: 'name'"
    home.save(home.session().prompt("Run").bash("python3 a.py", crash, 1))
    assert [lesson["status"] for lesson in home.json("lessons")] == ["active"]
