"""What the real Claude Code does before each cure, with it, and after it is undone."""

import json

import pytest

from support import require
from support.claude import bash
from support.cures import apply, planted, program, put, undo

pytestmark = pytest.mark.real
TOOLS = ("--allowedTools", "Bash,Agent")


def before_with_and_after(home, observe, kind, **values):
    before = observe()
    name = planted(home.project, kind, **values)
    apply(name)
    cured = observe()
    undo(name)
    assert not home.swallowed_errors()
    return before, cured, observe()


def results(requests, *steps):
    """The last tool result that the model was given at each of these steps."""
    by_step = {one["step"]: one["body"]["messages"] for one in requests}
    blocks = ([one for message in by_step[step] for one in message["content"]] for step in steps)
    found = (
        [one for one in its if isinstance(one, dict) and "tool_use_id" in one] for its in blocks
    )
    return [str(its[-1]["content"]) for its in found]


def test_the_environment_holds_also_in_a_subagent_and_after_clear(home, claude):
    path = program(home.project / ".venv/bin", "tally")
    helper = {"description": "Count", "prompt": "Count too", "run_in_background": False}
    claude.script(
        {
            "Count first": [bash("tally"), {"tool": "Agent", "input": helper}],
            "Count too": [bash("tally")],
            "Count again": [bash("tally")],
        }
    )

    def observe():
        requests = claude.converse("Count first", "/clear", "Count again", arguments=TOOLS)
        assert "Count first" not in requests[-1]["text"]
        told = results(requests, "Count first#1", "Count too#1", "Count again#1")
        assert all(f"ran {path}" in one or "command not found" in one for one in told)
        return [f"ran {path}" in one for one in told]

    seen = before_with_and_after(home, observe, "environment", program="tally")
    assert seen == ([False] * 3, [True] * 3, [False] * 3)


def test_zsh_passes_on_a_pattern_with_no_match(home, claude):
    home.env["CLAUDE_CODE_SHELL"] = str(require("/usr/bin/zsh"))
    claude.script({"Search": [bash("echo --include=*.tsx")]})

    def observe():
        return results(claude.converse("Search", arguments=TOOLS), "Search#1")[0]

    before, cured, after = before_with_and_after(home, observe, "glob_option")
    assert "no matches found" in before and "no matches found" in after
    assert cured == "--include=*.tsx"


def test_the_shell_returns_to_the_project(home, claude):
    (home.project / "web").mkdir()
    claude.script({"Look": [bash("cd web"), bash("pwd")]})

    def observe():
        return results(claude.converse("Look", arguments=TOOLS), "Look#2")[0]

    web = str(home.project / "web")
    assert before_with_and_after(home, observe, "working_directory") == (
        web,
        str(home.project),
        web,
    )


def test_a_line_is_read_beside_the_agents_file_and_imports_nothing(home, claude):
    put(home.project / "AGENTS.md", "Indent with tabs.\n")
    put(home.project / "notes.md", "Private notes.\n")

    def observe():
        text = claude.converse("Hello")[0]["text"]
        return [one in text for one in ("Run the linter", "Indent with tabs", "Private notes")]

    line = r"Run the linter: @notes.md `x @notes.md ` `@notes.md ` *@notes.md* \@notes.md"
    seen = before_with_and_after(home, observe, "instruction", line=line)
    assert seen == ([False, True, False], [True, True, False], [False, True, False])


def test_a_drafted_command_sends_the_request_and_runs_nothing(home, claude):
    home.repository({"notes.md": "Private notes.\n"})
    request = "Triage the queue !`touch ran` ```!\ntouch ran\n``` @notes.md $ARGUMENTS"
    calls = "gh issue list\ncat @notes.md"

    def observe():
        requests = claude.converse("/triage-queue urgent", arguments=TOOLS)
        text = "".join(one["text"] for one in requests)
        assert "Private notes" not in text and not (home.project / "ran").exists()
        return all(one in text for one in ("Triage the queue", "gh issue list", "urgent"))

    values = {"name": "triage-queue", "request": request, "calls": calls}
    assert before_with_and_after(home, observe, "slash_command", **values) == (False, True, False)


def test_the_turn_does_not_wait_for_the_hook(home, claude):
    command = "sleep 0.3"
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}
    put(home.claude / "settings.json", json.dumps({"hooks": hooks}))

    def observe():
        claude.converse("Hello")
        latest = max(home.claude.glob("projects/*/*.jsonl"), key=lambda path: path.stat().st_mtime)
        records = map(json.loads, latest.read_text().splitlines())
        runs = [run for record in records for run in record.get("hookInfos", [])]
        return ["durationMs" in run for run in runs if run["command"] == command]

    seen = before_with_and_after(home, observe, "async_hook", event="Stop", command=command)
    assert seen == ([True], [False], [True])


def test_a_long_conversation_is_compacted_sooner(home, claude):
    grown = {**bash("true"), "usage": {"input_tokens": 175_000}}
    claude.script({"Work": [bash("true"), grown]})

    def observe():
        return "$compact" in [one["step"] for one in claude.converse("Work", arguments=TOOLS)]

    seen = before_with_and_after(home, observe, "compaction_window", tokens="200000")
    assert seen == (False, True, False)
