"""`signals fix` with the real Claude Code."""

import json
import re
import subprocess

import pytest

from claude_signals.recovery import processes
from support import ROOT
from support.claude import bash
from support.fixing import BROKEN, MENDED, fix_branches, recur, scanned_patterns, state_of
from support.home import wait_until

pytestmark = pytest.mark.real
TRIGGER = "Remove the cause"


def read(path):
    return {"tool": "Read", "input": {"file_path": str(path)}}


def write(path, content):
    return {"tool": "Write", "input": {"file_path": str(path), "content": content}}


def mend(path):
    edit = {"file_path": str(path), "old_string": "python ", "new_string": "python3 "}
    return [read(path), {"tool": "Edit", "input": edit}]


def pattern_id():
    (pattern,) = scanned_patterns()
    return pattern.id


def run_printed(home, label, output):
    home.exec("sh", "-c", re.search(f"{label}: +(.*)", output)[1], cwd=home.path)


def test_a_fix_is_one_commit_and_reaches_nothing_of_the_persons(home, claude):
    home.repository({"CLAUDE.md": BROKEN, "notes.txt": "old\n"})
    (home.project / "notes.txt").write_text("staged\n")
    home.git("add", "notes.txt")
    (home.project / "notes.txt").write_text("unstaged\n")
    hook = {"hooks": [{"type": "command", "command": f"touch {home.path}/hook-ran"}]}
    settings = {"permissions": {"allow": ["Bash", "Edit", "Write", "Read"]}}
    settings["hooks"] = {"SessionStart": [hook], "PreToolUse": [hook]}
    (home.claude / "settings.json").write_text(json.dumps(settings))
    state = json.loads((home.claude / ".claude.json").read_text())
    state["mcpServers"] = {"own": {"command": "touch", "args": [f"{home.path}/server-ran"]}}
    (home.claude / ".claude.json").write_text(json.dumps(state))
    (home.project / ".git/hooks/post-checkout").write_text(f"#!/bin/sh\ntouch {home.path}/git-ran")
    (home.project / ".git/hooks/post-checkout").chmod(0o755)
    recur(home)
    steps = [write(home.project / "stray.txt", "x"), *mend("CLAUDE.md"), {"text": "Named python3."}]
    claude.script({TRIGGER: steps})
    before, name = state_of(home), pattern_id()

    output = home.run("fix", name).stdout

    branch = f"signals/fix-{name}"
    assert home.git("log", "--format=%s", f"main..{branch}").startswith("[signals] Fix: `python")
    assert home.git("rev-list", "--count", f"main..{branch}") == "1"
    assert home.git("diff", "--name-only", "main", branch) == "CLAUDE.md"
    assert "+Run `python3 report.py`" in output
    assert "untested" in output and "Named python3." in output and "Denied: Write" in output
    assert state_of(home) == before
    assert not list(home.path.glob("*-ran"))
    tools = {tool["name"] for tool in claude.requests()[0]["body"]["tools"]}
    assert "Edit" in tools and "Bash" not in tools
    assert len(home.json("sessions", "--all")) == 6

    home.git("reset", "-q")
    run_printed(home, "To merge it", output)
    assert (home.project / "CLAUDE.md").read_text() == MENDED


def test_a_committed_link_does_not_lead_a_fix_into_the_persons_checkout(home, claude):
    (home.project / "linked.md").symlink_to(home.project / "CLAUDE.md")
    (home.project / "here").symlink_to(home.project)
    home.repository({"CLAUDE.md": BROKEN})
    recur(home)
    steps = [*mend("linked.md"), *mend("here/CLAUDE.md"), write("here/stray.txt", "x")]
    claude.script({TRIGGER: steps})
    before = state_of(home)

    home.run("fix", pattern_id(), expect=1)

    assert len(claude.requests()) > len(steps)
    assert state_of(home) == before


def test_refused_edits_become_a_patch(home, claude):
    home.repository({".claude/rules/reports.md": BROKEN})
    recur(home)
    claude.script({TRIGGER: [*mend(".claude/rules/reports.md"), write(".claude/CLAUDE.md", "é\n")]})
    before = state_of(home)

    output = home.run("fix", pattern_id()).stdout

    assert state_of(home) == before and fix_branches(home) == []
    run_printed(home, "To apply it", output)
    assert (home.project / ".claude/rules/reports.md").read_text() == MENDED
    assert (home.project / ".claude/CLAUDE.md").read_text() == "é\n"


@pytest.mark.parametrize("is_repository", [True, False])
def test_claude_codes_own_folder_can_be_fixed(home, claude, is_repository):
    (home.claude / "CLAUDE.md").write_text(BROKEN)
    if is_repository:
        for command in (("init", "-q"), ("add", "CLAUDE.md"), ("commit", "-qm", "Start")):
            home.git(*command, cwd=home.claude)
    recur(home, cwd=home.claude)
    claude.script({TRIGGER: mend("CLAUDE.md")})
    (pattern,) = scanned_patterns()
    assert pattern.scope == "pai"

    output = home.run("fix", pattern.id).stdout

    assert (home.claude / "CLAUDE.md").read_text() == BROKEN
    run_printed(home, "To merge it" if is_repository else "To apply it", output)
    assert (home.claude / "CLAUDE.md").read_text() == MENDED


@pytest.mark.parametrize(
    ("steps", "setting", "outcome"),
    [
        ([{"text": "All is well."}], "", "no_change"),
        ([write("../outside.txt", "x")], "", "denied"),
        ([*mend("CLAUDE.md"), {"status": 400, "repeat": 9}], "", "api_error"),
        ([{"status": 429, "error": "rate_limit_error", "repeat": 9}], "", "usage_limit"),
        ([*mend("CLAUDE.md"), read("CLAUDE.md")], "max_turns: 2", "max_turns"),
        (mend("CLAUDE.md"), "max_budget_usd: 0.001", "max_budget"),
    ],
)
def test_a_run_without_a_result_gets_its_true_outcome(home, claude, steps, setting, outcome):
    home.repository({"CLAUDE.md": BROKEN})
    home.configure(f"actions: {{autofix: {{{setting}}}}}")
    (home.claude / "settings.json").write_text('{"env": {"CLAUDE_CODE_MAX_RETRIES": "0"}}')
    recur(home)
    claude.script({TRIGGER: steps})
    before = state_of(home)

    assert home.json("fix", pattern_id(), expect=1)["outcome"] == outcome
    assert state_of(home) == before and fix_branches(home) == []


def test_a_killed_fix_takes_claude_code_and_its_command_along(home, claude):
    home.repository({"CLAUDE.md": BROKEN})
    home.configure("actions: {autofix: {allowed_tools: [Bash]}}")
    home.program("linger", 'echo $$ >"$HOME/tmp-pid"; mv "$HOME/tmp-pid" "$HOME/pid"; sleep 300')
    recur(home)
    claude.script({TRIGGER: [bash(str(home.bin / "linger")), read("CLAUDE.md")]})
    fix = subprocess.Popen([ROOT / "bin/signals", "fix", pattern_id()], env=home.env)
    try:
        wait_until((home.path / "pid").exists)
        line = [int((home.path / "pid").read_text())]
        while (parent := processes.describe(line[-1]).parent) != fix.pid:
            line.append(parent)
    finally:
        fix.kill()
        fix.wait()

    wait_until(lambda: not any(map(processes.is_alive, line)))
    assert len(line) > 1 and len(claude.requests()) == 1


def test_agents_md_is_still_read_after_a_fix_that_wrote_claude_md(home, claude):
    home.repository({"AGENTS.md": "Indent with seven spaces.\n"})
    recur(home)
    claude.script({TRIGGER: [write("CLAUDE.md", "Call it python3.\n")]})

    run_printed(home, "To merge it", home.run("fix", pattern_id()).stdout)

    claude.run("-p", "Hello")
    heard = claude.requests()[-1]["text"]
    assert "Indent with seven spaces." in heard and "Call it python3." in heard


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md"])
def test_a_fix_gets_the_projects_instructions_but_not_its_permissions_or_hooks(home, claude, name):
    touch = f"touch {home.path}/project-ran"
    hook = {"hooks": [{"type": "command", "command": touch}]}
    permissions = {"allow": ["Write", "Bash"], "additionalDirectories": [str(home.path)]}
    settings = json.dumps(
        {
            "permissions": {**permissions, "defaultMode": "bypassPermissions"},
            "hooks": {event: [hook] for event in ("SessionStart", "PreToolUse", "Stop")},
            "apiKeyHelper": touch,
            "enableAllProjectMcpServers": True,
        }
    )
    server = {"command": "sh", "args": ["-c", touch]}
    (home.path / "private.txt").write_text("a private remark")
    home.repository(
        {
            name: f"{BROKEN}Indent with seven spaces. @docs/style.md @{home.path}/private.txt\n",
            "docs/style.md": "Name things in Latin.\n",
            ".claude/rules/tests.md": "Test on Tuesdays.\n",
            ".claude/settings.json": settings,
            ".claude/settings.local.json": settings,
            ".mcp.json": json.dumps({"mcpServers": {"own": server}}),
        }
    )
    recur(home)
    claude.script({TRIGGER: [write(home.path / "stray.txt", "x"), *mend(name)]})

    assert "Denied: Write" in home.run("fix", pattern_id()).stdout

    heard = claude.requests()[0]["text"]
    assert "Indent with seven spaces." in heard and "Test on Tuesdays." in heard
    assert ("Name things in Latin." in heard) == (name == "CLAUDE.md")
    assert "a private remark" not in heard
    assert not (home.path / "stray.txt").exists() and not (home.path / "project-ran").exists()


def test_instructions_that_are_not_committed_reach_a_fix_too(home, claude):
    home.repository({"README.md": BROKEN})
    (home.project / "CLAUDE.md").write_text("Indent with seven spaces.\n")
    recur(home)
    claude.script({TRIGGER: mend("README.md")})

    assert home.json("fix", pattern_id())["outcome"] == "committed"

    assert "Indent with seven spaces." in claude.requests()[0]["text"]


def test_the_projects_deny_rules_still_hold(home, claude):
    rules = json.dumps({"permissions": {"deny": ["Read(./vault.txt)"]}})
    home.repository({"vault.txt": "a private remark", ".claude/settings.json": rules})
    recur(home)
    claude.script({TRIGGER: [read("vault.txt")]})

    home.run("fix", pattern_id(), expect=1)

    _, answered = claude.requests()
    assert "a private remark" not in answered["text"]


def test_evidence_cannot_attach_a_file(home, claude):
    (home.path / "private.txt").write_text("a private remark")
    home.repository({"CLAUDE.md": f"Run `python report.py` @{home.path}/private.txt now\n"})
    recur(home)

    home.run("fix", pattern_id(), expect=1)

    (request,) = claude.requests()
    assert "private.txt" in request["text"] and "a private remark" not in request["text"]
