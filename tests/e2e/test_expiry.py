"""Lessons retire when they no longer hold, but not on a guess, and never the person's own."""

import shutil
from pathlib import Path

from claude_signals.base.exchange import journal
from support.lessons import briefing, stumbles
from support.turns import GREEN, RED


def states(home):
    return {one["type"]: one["retired_because"] or one["status"] for one in home.json("lessons")}


def mends_a_test(home, path):
    for days_ago in (2, 1):
        session = home.session(days_ago).prompt("Go.").bash("pytest", RED, 1)
        home.save(session.edit(path).bash("pytest", GREEN))


def test_a_test_that_is_mended_in_its_own_file_is_no_lesson(home):
    mends_a_test(home, "tests/test_app.py")
    assert home.json("lessons") == []


def test_a_lesson_retires_with_its_files_but_not_with_a_folder_that_is_away(home, monkeypatch):
    (home.project / "README.md").touch()
    prices = home.project / "prices.py"
    prices.touch()
    mends_a_test(home, "prices.py")
    home.run("learn", "Keep prices.py sorted.")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home.claude))
    note = {"text": "Cents are rounded in `prices.py`.", "source": "compound"}
    journal.append("its-session", "lesson", "les-c1a0de", str(home.project), **note)
    (claudes,) = home.json("lessons", "--type", "claude")
    assert (claudes["session_id"], claudes["affected_files"]) == ("its-session", ["prices.py"])
    all_active = {"ci_failure": "active", "claude": "active", "manual": "active"}

    away = home.project.rename(home.path / "away")
    assert {one["status"] for one in home.json("lessons", cwd=home.path)} == {"active"}
    shutil.move(away, home.project)
    home.run("scan")

    prices.unlink()
    assert briefing(home).count("prices.py") == 1
    deleted = "its files are deleted"
    assert states(home) == {**all_active, "ci_failure": deleted, "claude": deleted}
    prices.touch()
    assert states(home) == all_active


def test_git_shows_that_a_file_was_deleted_before_the_first_scan(home):
    home.repository({"README.md": "A shop.\n", "prices.py": ""})
    home.git("rm", "-q", "prices.py")
    mends_a_test(home, "prices.py")
    assert states(home) == {"ci_failure": "its files are deleted"}


def test_a_lesson_retires_after_months_of_other_work_and_returns_with_an_occasion(home):
    def other_work(days):
        home.save(*(home.session(day).prompt("Go.").bash("git status", "clean") for day in days))

    stumbles(home, 201)
    stumbles(home, 200)
    other_work([3, 2, -400])
    assert states(home) == {"recurring_error": "active"}
    other_work(range(10, 30))
    assert states(home) == {"recurring_error": "it has had no occasion in 90 days of work"}
    stumbles(home, 1)
    assert states(home) == {"recurring_error": "active"}


def test_a_lesson_stays_while_a_reworded_line_names_its_command(home):
    home.repository({"CLAUDE.md": "Test with `pytest -q`.\n"})
    stumbles(home, 2)
    stumbles(home, 1)
    assert home.json("patterns")[0]["affected_files"] == ["CLAUDE.md:1"]
    (home.project / "CLAUDE.md").write_text("All work is checked by pytest.\n")
    assert states(home) == {"recurring_error": "active"}


def test_a_later_rule_retires_one_that_the_person_had_accepted(home):
    def says(days_ago, words):
        home.save(home.session(days_ago).prompt("Add it.").reply("Added.").prompt(words))

    says(2, "Always use pnpm, not npm.")
    (old,) = home.json("lessons")
    home.run("lessons", "activate", old["id"])
    says(1, "No, we use npm now, not pnpm.")
    home.run("scan")
    told = briefing(home)
    assert "We use npm now" in told and "Always use pnpm" not in told
    assert "a later rule reverses it" in Path(old["path"]).read_text()
