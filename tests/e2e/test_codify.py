"""`codify` adds its block where Claude Code reads it, and switches no instructions off."""

import pytest

from support.lessons import learned, start

BLOCK = "<!-- signals:lessons:start -->\n<!-- signals:lessons:end -->\n"
RULES = "Indent with tabs.\n"


@pytest.mark.parametrize(
    ("beside", "written", "imports"),
    [
        ({}, "AGENTS.md", False),
        ({"CLAUDE.md": "\n"}, "AGENTS.md", False),
        ({".claude/rules/x.md": "Be brief."}, "AGENTS.md", False),
        ({"../.claude/CLAUDE.md": "My own."}, "AGENTS.md", False),
        ({"CLAUDE.local.md": "@AGENTS.md\nMy own."}, "AGENTS.md", False),
        ({"CLAUDE.md": "Ours."}, "CLAUDE.md", False),
        ({".claude/CLAUDE.md": "Ours."}, "CLAUDE.md", False),
        ({"CLAUDE.md": "@AGENTS.md\n"}, "CLAUDE.md", True),
        ({"CLAUDE.local.md": "My own."}, "CLAUDE.md", True),
        ({"../CLAUDE.md": "My own."}, "CLAUDE.md", True),
        ({"CLAUDE.md": BLOCK}, "CLAUDE.md", True),
    ],
    ids=str,
)
def test_agents_md_stays_in_force(home, beside, written, imports):
    home.repository({"AGENTS.md": RULES, **beside})
    home.run("learn", "Round once.")
    assert f"+++ {written}" in home.run("lessons", "codify", "--write").stdout
    text = (home.project / written).read_text()
    assert "Round once." in text and text.count("@AGENTS.md") == imports
    assert home.git("status", "--short").split()[1:] == [written]
    assert (home.project / "AGENTS.md").read_text().startswith(RULES)
    assert home.run("lessons", "codify", "--write").stdout == f"{written} is up to date.\n"


@pytest.mark.parametrize(("link", "file"), [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")])
def test_a_link_between_the_two_stays_a_link(home, link, file):
    (home.project / link).symlink_to(file)
    home.repository({file: RULES})
    home.run("learn", "Round once.")
    home.run("lessons", "codify", "--write")
    assert home.git("status", "--short") == f"M {file}"
    assert "@AGENTS.md" not in (home.project / file).read_text()


def test_the_person_is_told_once_that_the_block_holds_a_withdrawn_lesson(home):
    lesson = learned(home)
    home.run("lessons", "codify", "--write")
    home.run("scan")
    assert "still holds" not in start(home, "current")[1]
    home.run("lessons", "forget", lesson["id"])
    assert "CLAUDE.md still holds 1 lesson" in start(home, "next")[1]
    assert "still holds" not in start(home, "later")[1]
    home.run("lessons", "codify", "--write")
    assert "uv run" not in (home.project / "CLAUDE.md").read_text()


def test_the_person_is_told_that_a_cures_line_has_outlived_its_lesson(home):
    home.repository({"CLAUDE.md": RULES})
    lesson = learned(home)
    home.run("apply", lesson["pattern"], "--yes")
    assert "no longer holds" not in start(home, "current")[1]
    home.run("lessons", "forget", lesson["id"])
    assert f"apply --undo {lesson['pattern']}" in start(home, "next")[1]
