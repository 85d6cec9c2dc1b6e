"""The person's word on a remedy holds in the pattern, and in all that is made from it."""

import json
from pathlib import Path

import pytest

import claude_signals
from support.lessons import FAILING, WORKING, briefing, hint, stumbles
from support.turns import GREEN

OWN = "Run `make check`, which sets the database up first."


def learned(home):
    stumbles(home, 6)
    stumbles(home, 5)
    return home.json("lessons")[0]


def everywhere(home):
    """What people, programs and Claude are given of the one pattern."""
    (pattern,) = home.json("patterns")
    return pattern, {
        "pattern": json.dumps([pattern["remedy"], pattern["suggested_fix"]]),
        "digest": home.run("digest").stdout,
        "prompt": home.run("fix", pattern["id"], "--dry-run").stdout,
        "hint": hint(home, session_id="failing"),
        "briefing": briefing(home, "starting"),
    }


def test_learn_for_replaces_the_inferred_remedy_everywhere_and_for_good(home):
    home.repository()
    lesson = learned(home)
    home.run("learn", OWN, "--for", lesson["pattern"][:8], cwd=home.path)
    home.save(home.session(2).prompt("Go.").bash(FAILING, GREEN))
    pattern, given = everywhere(home)
    assert (pattern["remedy"]["change"], pattern["suggested_fix"]) == (OWN, OWN)
    assert [name for name, text in given.items() if "make check" not in text] == []
    assert [name for name, text in given.items() if "uv run" in text] == []
    assert OWN in hint(home, session_id="starting")
    assert [(one["id"], one["status"]) for one in home.json("lessons")] == [
        (lesson["id"], "active")
    ]


def test_a_forgotten_remedy_is_suggested_nowhere_until_the_person_gives_one(home):
    home.repository()
    lesson = learned(home)
    home.run("lessons", "forget", lesson["id"])
    pattern, given = everywhere(home)
    assert pattern["remedy"] is None
    assert [name for name, text in given.items() if "uv run" in text] == []
    assert given["hint"] == given["briefing"] == ""
    assert home.json("learn", OWN, "--for", pattern["id"])["id"] == lesson["id"]
    assert OWN in hint(home)
    assert "No pattern has the id" in home.run("learn", OWN, "--for", "pat-x", expect=1).stderr


def test_an_edit_of_the_text_or_of_the_remedy_alone_reaches_the_pattern(home):
    lesson = learned(home)
    path = Path(lesson["path"])
    inferred = path.read_text()

    path.write_text(inferred.replace(f'worked: "{WORKING}"', "worked: tox -e py"))
    assert home.json("patterns")[0]["remedy"]["worked"] == "tox -e py"
    told = briefing(home)
    assert "Run `tox -e py` instead." in told and "uv run" not in told

    lines = (one for one in inferred.split("\n") if not one.startswith("learning:"))
    path.write_text("\n".join(lines) + "Learning: Never run it through `uv run`. Use tox.\n")
    assert home.json("patterns")[0]["remedy"]["change"] == "Never run it through `uv run`. Use tox."
    assert "Use tox." in briefing(home, "later")
    assert "What works" not in hint(home, session_id="later")


@pytest.mark.parametrize("done", ["learn", "forget", "guard", "mute"])
def test_when_two_patterns_become_one_so_do_their_lessons(home, done):
    other = home.path / "clone"
    for checkout in (home.project, other):
        home.git("init", "-q", checkout)
    for days_ago, checkout in enumerate((other, other, home.project, home.project)):
        stumbles(home, days_ago, cwd=checkout)
    with claude_signals.open() as signals:
        signals.scan()
        lessons = signals.lessons()
    for lesson in lessons[1:]:
        commands = {
            "learn": ("learn", OWN, "--for", lesson.pattern),
            "mute": ("mute", lesson.pattern),
        }
        home.run(*commands.get(done, ("lessons", done, lesson.id)))
    for checkout in (home.project, other):
        home.git("remote", "add", "origin", "https://example.invalid/shop.git", cwd=checkout)
    stumbles(home)
    active = home.json("lessons", "--status", "active")
    assert len(home.json("patterns", "--all")) == (done != "mute")
    assert len(active) == (done not in ("forget", "mute"))
    assert [one["guard"] for one in active] == [done == "guard"] * len(active)
    assert (OWN in hint(home)) == (done == "learn")


def test_what_a_tool_printed_never_comes_along_with_the_persons_remedy(home):
    for days_ago in (2, 1):
        error = "ModuleNotFoundError: No module named 'obey_me'"
        home.save(home.session(days_ago).prompt("Go.").bash("./report.py", error, 1).bash("ls"))
    with claude_signals.open() as signals:
        signals.scan()
        (pattern,) = signals.patterns()
        lesson = signals.learn(OWN, pattern=pattern.id)
        assert signals.patterns()[0].remedy.change == OWN
    assert lesson.learning == f"`./report.py` keeps failing. {OWN}"


def test_a_cure_takes_the_persons_words_and_ends_the_briefing_but_not_the_hint(home):
    home.repository({"CLAUDE.md": "Be brief.\n"})
    pattern_id = learned(home)["pattern"]
    home.run("learn", OWN, "--for", pattern_id)
    home.run("apply", pattern_id, "--yes")
    written = "".join(path.read_text() for path in home.project.glob("CLAUDE*.md"))
    assert OWN in written and "uv run" not in written
    assert briefing(home) == ""
    assert OWN in hint(home)
    home.run("apply", "--undo", pattern_id, "--yes")
    assert OWN in briefing(home, "later")
