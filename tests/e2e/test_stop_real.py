import os
import pty
import select
import subprocess
import sys

import pytest

from support import ROOT
from support.claude import bash
from support.home import wait_until

pytestmark = pytest.mark.real

LESSON = "Sum the prices first and round once."
TESTS = f"{sys.executable} -B -m unittest"
STEPS = [
    bash(TESTS),
    {"text": "The root cause was rounding before summing.", **bash("echo 'TOTAL = 3' > app.py")},
    bash(TESTS),
    bash("git commit -am 'Round once'"),
    {"text": "Fixed and committed."},
    {"text": f"LESSON: {LESSON}"},
]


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


def interactively(home, prompt, until):
    """Run Claude Code on a terminal of its own until the condition holds."""
    ours, theirs = pty.openpty()
    options = ["--plugin-dir", ROOT, "--permission-mode", "default", "--allowedTools", "Bash"]
    process = subprocess.Popen(
        [home.bin / "claude", prompt, *options],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=home.project,
        env=home.env,
        start_new_session=True,
    )

    def finished():
        while select.select([ours], [], [], 0)[0]:
            os.read(ours, 65536)
        return until()

    try:
        wait_until(finished, 120)
    finally:
        process.terminate()
        process.wait()
        os.close(ours)
        os.close(theirs)
        home.wait_for_worker()


def test_two_hooks_ask_in_one_cycle_and_the_turn_then_ends(home, claude, debugging):
    def transcript():
        return "".join(path.read_text() for path in home.claude.glob("projects/*/*.jsonl"))

    interactively(home, "fix the total", until=lambda: '"turn_duration"' in transcript())
    requests = claude.requests()
    assert len(requests) == len(STEPS)
    assert "Signals: this work shows investigation, recovery" in requests[-1]["text"]
    assert "/interwatch:watch" in requests[-1]["text"]
    assert "/signals:forget les-" in transcript()
    assert LESSON in claude.ask("hello")[0]["text"]
    home.wait_for_worker()
    assert not home.swallowed_errors()


def test_a_note_waits_for_its_author_to_end_and_then_reaches_the_model(home, claude):
    home.repository({"app.py": "TOTAL = 2\n"})
    claude.script({"start on it": [bash("echo 'TOTAL = 3' > app.py"), {"text": "Half done."}]})
    interactively(home, "start on it", lambda: any(it["running"] for it in home.json("handoff")))
    (note,) = home.json("handoff")
    assert (note["files"], note["running"]) == (["app.py"], False)
    assert "Uncommitted files: `app.py`" in claude.ask("hello")[0]["text"]
    home.wait_for_worker()


def test_a_headless_answer_is_never_replaced(home, claude, debugging):
    done = claude.run("-p", "fix the total", "--plugin-dir", ROOT, "--allowedTools", "Bash")
    home.wait_for_worker()
    assert done.stdout.strip() == "Fixed and committed."
    assert home.git("log", "-1", "--format=%s") == "Round once"
