import sys

import pytest

from support import ROOT, TOOLS, require
from support.claude import ClaudeCode, bash

pytestmark = pytest.mark.real

LESSON = "Sum the prices first and round once."
TESTS = f"{sys.executable} -B -m unittest"
WITH_BASH = ("--permission-mode", "default", "--allowedTools", "Bash")
STEPS = [
    bash(TESTS),
    {"text": "The root cause was rounding before summing.", **bash("echo 'TOTAL = 3' > app.py")},
    bash(TESTS),
    bash("git commit -am 'Round once'"),
    {"text": "Fixed and committed."},
    {"text": f"LESSON: {LESSON}"},
]


@pytest.fixture
def claude(home, request):
    """The newest Claude Code, or the one that a test names."""
    folder = getattr(request, "param", "claude")
    return ClaudeCode(home, require(TOOLS / folder / "node_modules/.bin/claude"))


@pytest.fixture
def debugging(home, claude):
    test = (
        "import unittest, app\n"
        "class Total(unittest.TestCase):\n"
        "    def test_total(self): self.assertEqual(app.TOTAL, 3)\n"
    )
    home.repository({"app.py": "TOTAL = 2\n", "test_app.py": test})
    home.env["INTERWATCH_ROOT"] = str(home.bin)
    claude.script({"fix the total": STEPS})


def test_two_hooks_ask_in_one_cycle_and_the_turn_then_ends(home, claude, debugging):
    transcript = claude.interactive_turn("fix the total", *WITH_BASH)
    requests = claude.requests()
    assert len(requests) == len(STEPS)
    assert "Signals: this work shows investigation, recovery" in requests[-1]["text"]
    assert "/interwatch:watch" in requests[-1]["text"]
    assert "/signals:forget les-" in transcript
    assert LESSON in claude.ask("hello")[0]["text"]
    home.wait_for_worker()
    assert not home.swallowed_errors()


@pytest.mark.parametrize("claude", ["claude-old"], indirect=True)
def test_an_old_claude_code_hands_the_request_to_the_model(home, claude, debugging):
    claude.interact("fix the total", *WITH_BASH, until=lambda: len(claude.requests()) == len(STEPS))
    assert "Signals: this work shows investigation, recovery" in claude.requests()[-1]["text"]
    assert not home.swallowed_errors()


def test_a_note_waits_for_its_author_to_end_and_then_reaches_the_model(home, claude):
    home.repository({"app.py": "TOTAL = 2\n"})
    claude.script({"start on it": [bash("echo 'TOTAL = 3' > app.py"), {"text": "Half done."}]})
    claude.interact(
        "start on it", *WITH_BASH, until=lambda: any(it["running"] for it in home.json("handoff"))
    )
    (note,) = home.json("handoff")
    assert (note["files"], note["running"]) == (["app.py"], False)
    assert "Uncommitted files: `app.py`" in claude.ask("hello")[0]["text"]
    home.wait_for_worker()


def test_a_headless_answer_is_never_replaced(home, claude, debugging):
    done = claude.run("-p", "fix the total", "--plugin-dir", ROOT, "--allowedTools", "Bash")
    home.wait_for_worker()
    assert done.stdout.strip() == "Fixed and committed."
    assert home.git("log", "-1", "--format=%s") == "Round once"
