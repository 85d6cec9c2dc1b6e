"""Run Claude Code headless, within limits, and able to write only in one folder."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, NamedTuple

from claude_signals.base import files, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.redaction import redact
from claude_signals.base.text import one_line
from claude_signals.services import programs
from claude_signals.services.programs import Foreign
from claude_signals.services.tether import tethered

# How a run can end.
COMPLETED = "completed"
MAX_TURNS = "max_turns"
MAX_BUDGET = "max_budget"
TIMEOUT = "timeout"
USAGE_LIMIT = "usage_limit"
API_ERROR = "api_error"
FAILED = "failed"

_BY_SUBTYPE = {"error_max_turns": MAX_TURNS, "error_max_budget_usd": MAX_BUDGET}
_OUT_OF_ALLOWANCE = r"(?i)\b429\b|hit your .{0,20}limit|(?<!context )limit reached|credit balance"
# Approving these by name would approve them outside the folder too.
_FILE_TOOLS = ("Read", "Edit", "MultiEdit", "Write", "NotebookEdit", "Grep", "Glob")
_NEVER = ("Bash(git push:*)", "Bash(git merge:*)")
_SIGN_IN_SETTINGS = (
    "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "forceLoginMethod",
    "forceLoginOrgUUID", "model",
)  # fmt: skip
_OF_THE_CALLING_SESSION = (
    "CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE",
)  # fmt: skip


class Limits(NamedTuple):
    turns: int
    dollars: float
    seconds: float
    tools: list[str]  # Names, or permission rules such as `Bash(npm test:*)`.


class Denial(NamedTuple):
    tool: str
    arguments: Foreign


@dataclass
class ClaudeResult:
    ending: str
    said: str = ""  # Its answer or its error: redacted, and to be quoted as data.
    dollars: float | None = None  # None if it ended before it could tell.
    denials: list[Denial] = field(default_factory=list)


def executable() -> str:
    """The path of `claude`. A timer's PATH is short, so the installer's places count too."""
    usual = (os.path.expanduser("~/.local/bin/claude"), paths.claude_dir("local", "claude"))
    for path in (programs.find("claude"), *usual):
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    raise SignalsError("`claude` is not on PATH. Install Claude Code, or add its folder to PATH.")


def run(prompt: str, folder: str, limits: Limits, project: str) -> ClaudeResult:
    """Run Claude Code headless in `folder`, which stands in for `project`.

    Whatever it starts ends with it, even at a kill.
    """
    personal = files.read_json(paths.claude_dir("settings.json"))
    # Files, not pipes: a process that it leaves behind could hold a pipe open for ever.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as complaints:
        process = subprocess.Popen(
            [executable(), *_arguments(limits, _settings(personal, project))],
            cwd=folder,
            env=_environment(folder, personal),
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=complaints,
            start_new_session=True,
        )
        try:
            # It has no prompt, and so spends nothing, until it is tethered.
            with tethered(process, limits.seconds):
                process.communicate(prompt.encode("utf-8", "replace"), timeout=limits.seconds)
        except subprocess.TimeoutExpired:
            return ClaudeResult(TIMEOUT)
        printed = _text_of(output)
        if result := _result_in(printed):
            return _interpret(result)
        said = _text_of(complaints).strip() or printed.strip()
        return _without_a_result(process.returncode, said)


def _without_a_result(exit_code: int, said: str) -> ClaudeResult:
    """The result that a wrapper's plain text stands for, so that paid work is not thrown away."""
    if re.search(_OUT_OF_ALLOWANCE, said[:1000]):
        return ClaudeResult(USAGE_LIMIT, _quotable(said))
    if said.startswith("API Error"):
        return ClaudeResult(API_ERROR, _quotable(said))
    said = _quotable(said or f"it exited with {exit_code} and no result")
    return ClaudeResult(FAILED if exit_code else COMPLETED, said)


def _arguments(limits: Limits, settings: Foreign) -> list[str]:
    names = dict.fromkeys(tool.partition("(")[0] for tool in limits.tools)
    approved = [tool for tool in limits.tools if tool not in _FILE_TOOLS]
    return [
        "-p",
        *("--output-format", "json"),
        *("--max-turns", str(limits.turns)),
        *("--max-budget-usd", str(limits.dollars)),
        *("--tools", ",".join(names)),
        *(("--allowedTools", *approved) if approved else ()),
        *("--permission-mode", "acceptEdits"),
        *("--setting-sources", ""),
        *("--settings", json.dumps(settings)),
        "--strict-mcp-config",
        "--no-session-persistence",
    ]


def _settings(personal: Foreign, project: str) -> Foreign:
    """What stands in for the settings files, where a blanket `allow` would open the checkout."""
    names = ("settings.json", "settings.local.json")
    shared = (files.read_json(os.path.join(project, ".claude", name)) for name in names)
    rules = (_section(content, "permissions").get("deny") for content in (personal, *shared))
    denied = [rule for some in rules if isinstance(some, list) for rule in some]
    return {
        **{key: personal[key] for key in _SIGN_IN_SETTINGS if key in personal},
        "permissions": {"deny": [*denied, *_NEVER]},
        "disableAllHooks": True,
        "autoMemoryEnabled": False,
    }


def _environment(folder: str, personal: Foreign) -> dict[str, str]:
    configured = {name: str(value) for name, value in _section(personal, "env").items()}
    ours = {"PWD": folder, "SIGNALS_DISABLE": "1"}
    dropped = dict.fromkeys((*_OF_THE_CALLING_SESSION, *programs.LOCATION_VARIABLES))
    return programs.environment({**configured, **ours, **dropped})


def _section(content: Foreign, name: str) -> Foreign:
    value = content.get(name)
    return value if isinstance(value, dict) else {}


def _text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode("utf-8", "replace")


def _result_in(printed: str) -> Foreign:
    """The result object. A wrapper may print lines around it, and verbose mode lists it last."""
    for text in (printed, *reversed(printed.split("\n"))):
        with suppress(ValueError):
            value = json.loads(text)
            value = value[-1] if isinstance(value, list) and value else value
            if isinstance(value, dict) and ("subtype" in value or "is_error" in value):
                return value
    return {}


def _interpret(result: Foreign) -> ClaudeResult:
    said = _quotable(str(result.get("result") or "; ".join(map(str, result.get("errors") or ()))))
    denials = [
        Denial(str(one.get("tool_name")), _section(one, "tool_input"))
        for one in result.get("permission_denials") or ()
    ]
    return ClaudeResult(_ending(result, said), said, result.get("total_cost_usd"), denials)


def _ending(result: Foreign, said: str) -> str:
    """How the run ended. An API error has the subtype `success` too."""
    subtype = result.get("subtype", "success")
    if subtype != "success":
        return _BY_SUBTYPE.get(subtype, FAILED)
    if not result.get("is_error"):
        return COMPLETED
    is_spent = result.get("api_error_status") == 429 or re.search(_OUT_OF_ALLOWANCE, said)
    return USAGE_LIMIT if is_spent else API_ERROR


def _quotable(text: str) -> str:
    return one_line(redact(text[:8000]), 400)
