"""The plugin inside the real Claude Code."""

import json
import uuid

import pytest

from support import ROOT
from support.claude import bash
from support.lessons import LESSON, WORKING, learned

pytestmark = pytest.mark.real

BASH = ("--allowedTools", "Bash")


@pytest.fixture(autouse=True)
def no_hook_fails(home):
    yield
    home.wait_for_worker()
    assert not home.swallowed_errors()


def requests_of(claude, prompt, *arguments):
    before = len(claude.requests())
    claude.run("-p", prompt, *arguments)
    return claude.requests()[before:]


def last_result(request):
    """The messages since Claude's last call."""
    messages = request["body"]["messages"]
    last = max(index for index, one in enumerate(messages) if one["role"] == "assistant")
    return json.dumps(messages[last + 1 :], ensure_ascii=False)


def shown_to_the_person(claude):
    """Start an interactive session, and return what SessionStart showed in it."""
    lines = claude.interactive_turn("hello").split("\n")[:-1]
    attachments = [json.loads(line).get("attachment", {}) for line in lines]
    return "\n".join(
        one["content"] for one in attachments if one.get("type") == "hook_system_message"
    )


def test_the_plugin_passes_strict_validation(claude):
    assert "passed" in claude.run("plugin", "validate", "--strict", ROOT).stdout


def test_once_installed_a_session_is_recorded_unasked_and_shows_in_the_digest(home, claude):
    claude.run("plugin", "marketplace", "add", home.plugin_copy())
    claude.run("plugin", "install", "signals@signals")
    attempts = [bash(f"frobnicate {how}") for how in ("--all", "--all --now", "-v")]
    claude.script({"build it": [*attempts, {"text": "It is not installed."}]})
    requests_of(claude, "build it", *BASH)
    home.wait_for_worker()
    (day,) = home.claude.glob("history/signals/*_signals.jsonl")
    (record,) = map(json.loads, day.read_text().splitlines())
    assert "tool_failure_cascade" in [signal["type"] for signal in record["signals"]]
    before = claude.requests()
    assert "1 session" in claude.run("-p", "/signals:digest").stdout
    assert claude.requests() == before


def test_two_sessions_teach_a_third_and_its_subagent(home, claude):
    home.program("python3", "echo Reported.")
    home.program("python", "echo 'bash: line 1: python: command not found' >&2; exit 127")
    delegate = {"description": "Look", "prompt": "look around", "run_in_background": False}
    claude.script(
        {
            "make the report": [bash("python report.py"), bash("python3 report.py")],
            "delegate it": [{"tool": "Agent", "input": delegate}],
            "look around": [{"text": "Nothing here."}],
        }
    )
    lesson = "Use `python3` instead of `python`"
    for _ in range(2):
        assert lesson not in claude.ask("make the report", *BASH)[-1]["text"]
    home.wait_for_worker()
    requests = {request["step"]: request["text"] for request in claude.ask("delegate it")}
    for step in ("delegate it#0", "look around#0"):
        assert "## Signals" in requests[step]
        assert requests[step].count(lesson) == 1


@pytest.mark.parametrize("command", ["pytest -q", "pytest -q 2>&1 | tail -5"])
def test_the_remedy_arrives_with_the_failed_result(home, claude, command):
    learned(home)
    claude.script({"test it": [bash(command)]})
    last = claude.ask("test it", *BASH)[-1]
    assert "Signals knows this error" in last_result(last)
    assert WORKING in last_result(last)
    assert last["text"].count(LESSON) == 1


def test_a_guard_refuses_once_and_that_is_no_friction(home, claude):
    home.run("lessons", "guard", learned(home)["id"])
    home.program("pytest", "echo ran >>runs; echo '4 passed in 0.1s'")
    (home.bin.parent / "pyvenv.cfg").touch()  # Installed for good, it would end the lesson.
    claude.script({"test it": [bash("pytest -q"), bash("pytest -q")]})
    session = str(uuid.uuid4())
    _, refused, ran = claude.ask("test it", "--session-id", session, *BASH)
    assert "Signals guard" in last_result(refused)
    assert WORKING in last_result(refused)
    assert "4 passed" in last_result(ran)
    assert (home.project / "runs").read_text() == "ran\n"
    (record,) = (one for one in home.json("sessions") if one["session_id"] == session)
    assert record["signals"] == []
    assert [check["passed"] for check in record["checks"]] == [True]
    assert [pattern["frequency"] for pattern in home.json("patterns")] == [2]


def test_a_resumed_or_forked_session_is_told_nothing_twice(home, claude):
    (home.project / "app.py").write_text("")
    home.run("learn", "Round once in app.py.")
    session = str(uuid.uuid4())
    claude.ask("hello", "--session-id", session)
    home.run("learn", "Sum first.")
    claude.script({"read it": [{"tool": "Read", "input": {"file_path": f"{home.project}/app.py"}}]})
    for prompt, *options in (["hello"], ["read it", "--fork-session"]):
        text = claude.ask(prompt, "--resume", session, *options)[-1]["text"]
        assert (text.count("Round once in app.py."), text.count("Sum first.")) == (1, 1)


def test_the_first_scan_and_a_new_lesson_are_each_shown_to_the_person_once(home, claude):
    lesson = learned(home)
    shown = shown_to_the_person(claude)
    assert shown.count("Signals read 2 sessions") == shown.count(f"forget {lesson['id']}") == 1
    assert "Signals read" not in claude.requests()[0]["text"]
    assert not shown_to_the_person(claude)
