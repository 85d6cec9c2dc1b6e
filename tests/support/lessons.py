"""A history that teaches a lesson, and the hooks that deliver it."""

import json

from support import ROOT

FAILING = "pytest -q"
ERROR = "bash: line 1: pytest: command not found"
WORKING = "uv run pytest -q"
LESSON = "Run it through `uv run`: `uv run pytest -q` works."


def stumbles(home, days_ago=0, error=ERROR, working=WORKING, **fields):
    """A session that hits the error and works round it."""
    session = home.session(days_ago, **fields).prompt("Run the tests.").bash(FAILING, error, 127)
    if working:
        session.bash(working, "4 passed in 0.1s")
    home.save(session)
    return session


def learned(home):
    """Two such sessions, scanned. Returns their lesson."""
    stumbles(home, 6)
    stumbles(home, 5)
    (lesson,) = home.json("lessons")
    return lesson


def start(home, session="live", source="startup", **fields):
    """What SessionStart says to Claude, and to the person."""
    replies = home.hook("SessionStart", session_id=session, source=source, **fields)
    home.wait_for_worker()
    reply = replies[0] if replies else {}
    to_claude = reply.get("hookSpecificOutput", {}).get("additionalContext", "")
    return to_claude, reply.get("systemMessage", "")


def briefing(home, session="live", source="startup", **fields):
    return start(home, session, source, **fields)[0]


def hint(home, command=FAILING, output=ERROR, exit_code=127, **fields):
    fields.update(tool_name="Bash", tool_input={"command": command})
    if exit_code:
        return home.told("PostToolUseFailure", error=f"Exit code {exit_code}\n{output}", **fields)
    return home.told("PostToolUse", tool_response={"stdout": output, "stderr": ""}, **fields)


def touch(home, path, **fields):
    tool_input = {"file_path": str(home.project / path)}
    return home.told("PostToolUse", tool_name="Read", tool_input=tool_input, **fields)


def refusal(home, command, **fields):
    """A guard's reason, or nothing. A guard may do nothing else than refuse."""
    replies = home.hook("PreToolUse", tool_name="Bash", tool_input={"command": command}, **fields)
    if not replies:
        return ""
    output = replies[0]["hookSpecificOutput"]
    assert output.keys() == {"hookEventName", "permissionDecision", "permissionDecisionReason"}
    assert output["permissionDecision"] == "deny", json.dumps(output)
    return output["permissionDecisionReason"]


def slash(home, name, typed="", **options):
    """Run the shell block of commands/NAME.md as Claude Code fills it in."""
    block = (ROOT / f"commands/{name}.md").read_text().split("```!\n")[1].split("```")[0]
    script = block.replace("${CLAUDE_PLUGIN_ROOT}", str(ROOT)).replace("$ARGUMENTS", typed)
    return home.exec("bash", "-c", script, **options).stdout
