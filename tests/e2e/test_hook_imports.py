"""What each hook may import. Every registered command is run, and has something to do."""

import json
import os
import re
import sys

import pytest

from support import ROOT
from support.lessons import ERROR, FAILING, learned
from support.turns import Live, configure

# The standard library's modules that our code may ask for. Each costs every call its time.
EVERY_HOOK = {
    "__future__",
    "collections",
    "functools",
    "io",
    "json",
    "os",
    "re",
    "sys",
    "time",
    "zlib",
}
ALSO = {
    "session-start": {"datetime"},
    "stop": {"datetime", "select", "shutil"},  # To run git.
}
# It runs in the background, and may wait for hours or notify the desktop.
UNHURRIED = "stop-failure"
HEAVY = {"typing", "dataclasses", "pathlib", "subprocess"}
REGISTERED = [json.loads(path.read_text())["hooks"] for path in sorted(ROOT.glob("hooks/*.json"))]
COMMANDS = [
    pytest.param(event, name, hook["command"], id=f"{event}-{name}")
    for hooks in REGISTERED
    for event, groups in hooks.items()
    for group in groups
    for hook in group["hooks"]
    for name in re.findall(r"([\w-]+)\.sh", hook["command"])
    if name != "slash"  # It is the CLI.
]
SETTINGS = """
analyzer: {enabled: false}
handoff: {ask: true}
recovery: {auto_resume: true}
velocity: {default_budget: 1}
"""


def busy_session(home):
    """It has lessons of each kind, has done much work, and has left a test failing."""
    home.repository({"README.md": "Run `sync.py`.\n", "sync.py": "pass\n", "app.py": "pass\n"})
    configure(home, SETTINGS)
    learned(home)
    (folder,) = {path.parent for path in home.data.glob("lessons/*/*.yaml")}
    (folder / "own.yaml").write_text(
        "learning: It is generated.\naffected_files: [app.py]\n"
        "guard: true\nremedy: {failed: generate --force}\n"
    )
    home.run("scan")
    live = Live(home).prompt("Fix the total.").fails().writes("app.py").passes()
    live.runs("git rm -q sync.py && git commit -am 'Drop it'")
    return live.reply("The root cause was the script.").writes("app.py", "broken\n").fails()


def fields_for(home, event, name):
    if name == "file-lessons":
        return {"tool_name": "Read", "tool_input": {"file_path": str(home.project / "app.py")}}
    piped = {"tool_name": "Bash", "tool_input": {"command": f"{FAILING} | tail"}}
    return {
        "SessionStart": {"source": "startup"},
        "SubagentStart": {"agent_id": "a1", "agent_type": "general-purpose"},
        "PreToolUse": {"tool_name": "Bash", "tool_input": {"command": "generate --force"}},
        "PostToolUse": {**piped, "tool_response": {"stdout": ERROR}},
        "PostToolUseFailure": {**piped, "error": f"Exit code 127\n{ERROR}"},
        "Stop": {"last_assistant_message": "Done."},
        "StopFailure": {"error": "authentication_failed"},
        "SessionEnd": {},
    }[event]


def imports_in(report):
    """All that `-X importtime` lists, and those of them that one of our modules asked for."""
    rows = re.findall(r"(?m)^import time: +\d+ \| +\d+ \| ( *)(\S+)$", report)
    start = next(at for at, (_, name) in enumerate(rows) if name == "claude_signals")
    asked, importers = set(), {}
    for indent, name in reversed(rows[start:]):  # A module is listed after its own imports.
        importers[len(indent)] = name
        if importers.get(len(indent) - 2, "claude_signals").startswith("claude_signals"):
            asked.add(name.partition(".")[0])
    return {name.partition(".")[0] for _, name in rows}, asked - {"claude_signals"}


@pytest.mark.parametrize(("event", "name", "command"), COMMANDS)
def test_a_busy_hook_imports_only_what_is_listed(home, event, name, command):
    payload = busy_session(home).payload(hook_event_name=event, **fields_for(home, event, name))
    home.program("traced", f'exec "{os.path.realpath(sys.executable)}" -X importtime "$@"')
    env = {"CLAUDE_PLUGIN_ROOT": str(ROOT), "SIGNALS_PYTHON": str(home.bin / "traced")}
    done = home.exec("sh", "-c", command, stdin=json.dumps(payload), env=env)
    home.wait_for_worker()
    assert not home.swallowed_errors()
    everything, asked = imports_in(done.stderr)
    assert "sqlite3" not in everything
    if name == UNHURRIED:
        assert "claude_signals.recovery" in done.stderr
        return
    assert not everything & HEAVY
    assert asked <= EVERY_HOOK | ALSO.get(name, set()), asked - EVERY_HOOK
    if name != "session-end":
        assert done.stdout, "it had nothing to say, so its busy path did not run"
