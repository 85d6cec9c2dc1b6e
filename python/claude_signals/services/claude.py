"""Run Claude Code headless, within limits, and able to write only in one folder."""

# ruff: noqa: UP045  (msgspec evaluates the annotations, and Python 3.9 cannot evaluate `X | None`)
from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Literal, NamedTuple, Optional

from msgspec import Struct, field

from claude_signals.base import files, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.redaction import redact
from claude_signals.base.text import clip, printable
from claude_signals.services import programs, replies
from claude_signals.services.programs import Foreign
from claude_signals.services.tether import tethered

Ending = Literal[
    "completed", "max_turns", "max_budget", "timeout", "usage_limit", "api_error", "failed"
]

_BY_SUBTYPE: dict[str, Ending] = {
    "error_max_turns": "max_turns",
    "error_max_budget_usd": "max_budget",
}
_LONGEST_ANSWER = 2000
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


class FileEdit(Struct, frozen=True):
    """The input of a call to Write or Edit."""

    file_path: str = ""
    content: Optional[str] = None
    old_string: Optional[str] = None
    new_string: str = ""
    replace_all: bool = False


class Denial(Struct, frozen=True):
    tool: str = field(name="tool_name")
    edit: FileEdit = field(name="tool_input", default=FileEdit())


class ClaudeResult(NamedTuple):
    ending: Ending
    said: str = ""  # Its answer or its error: redacted, and to be quoted as data.
    dollars: Optional[float] = None  # None if it ended before it could tell.
    denials: Sequence[Denial] = ()


class _Printed(Struct):
    """What `--output-format json` prints."""

    subtype: str = "success"
    is_error: bool = False
    result: Optional[str] = None
    errors: list[str] = []
    api_error_status: Optional[int] = None
    total_cost_usd: Optional[float] = None
    permission_denials: list[Denial] = []


def executable() -> str:
    """Return the path of `claude`. A timer's PATH is short, so the installer's places count too."""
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
            [executable(), *_arguments(folder, limits, _settings(personal, project))],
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
            return ClaudeResult("timeout")
        printed = _text_of(output)
        if result := _result_in(printed):
            return _interpret(result)
        said = _text_of(complaints).strip() or printed.strip()
        return _without_a_result(process.returncode, said)


def _without_a_result(exit_code: int, said: str) -> ClaudeResult:
    """Return what a wrapper's plain text stands for, so that paid work is not thrown away."""
    if re.search(_OUT_OF_ALLOWANCE, said[:1000]):
        return ClaudeResult("usage_limit", _quotable(said))
    if said.startswith("API Error"):
        return ClaudeResult("api_error", _quotable(said))
    said = _quotable(said or f"it exited with {exit_code} and no result")
    return ClaudeResult("failed" if exit_code else "completed", said)


def _arguments(folder: str, limits: Limits, settings: Foreign) -> list[str]:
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
        # The source `project` would bring CLAUDE.md, but also the project's `allow` rules.
        *("--setting-sources", ""),
        *("--add-dir", folder),
        *("--settings", json.dumps(settings)),
        "--strict-mcp-config",
        "--no-session-persistence",
    ]


def _settings(personal: Foreign, project: str) -> Foreign:
    """Return what replaces the settings files, whose `allow` rules could open the checkout."""
    local, shared, _ = paths.claude_settings(project)
    contents = (personal, files.read_json(shared), files.read_json(local))
    rules = (_section(content, "permissions").get("deny") for content in contents)
    denied = [rule for some in rules if isinstance(some, list) for rule in some]
    return {
        **{key: personal[key] for key in _SIGN_IN_SETTINGS if key in personal},
        "permissions": {"deny": [*denied, *_NEVER]},
        "disableAllHooks": True,
        "autoMemoryEnabled": False,
    }


def _environment(folder: str, personal: Foreign) -> dict[str, str]:
    configured = {name: str(value) for name, value in _section(personal, "env").items()}
    ours = {
        "PWD": folder,
        "SIGNALS_DISABLE": "1",
        "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1",  # Of the folder after --add-dir.
    }
    dropped = dict.fromkeys((*_OF_THE_CALLING_SESSION, *programs.LOCATION_VARIABLES))
    return programs.environment({**configured, **ours, **dropped})


def _section(content: Foreign, name: str) -> Foreign:
    value = content.get(name)
    return value if isinstance(value, dict) else {}


def _text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode("utf-8", "replace")


def _result_in(printed: str) -> _Printed | None:
    """Return the result object. A wrapper may print lines around it; verbose mode lists it last."""
    for text in (printed, *reversed(printed.split("\n"))):
        with suppress(ValueError):
            value = json.loads(text)
            value = value[-1] if isinstance(value, list) and value else value
            if isinstance(value, dict) and ("subtype" in value or "is_error" in value):
                return replies.checked("claude", value, _Printed)
    return None


def _interpret(printed: _Printed) -> ClaudeResult:
    said = _quotable(printed.result or "; ".join(printed.errors))
    ending = _ending(printed, said)
    return ClaudeResult(ending, said, printed.total_cost_usd, printed.permission_denials)


def _ending(printed: _Printed, said: str) -> Ending:
    """Return how the run ended. An API error has the subtype `success` too."""
    if printed.subtype != "success":
        return _BY_SUBTYPE.get(printed.subtype, "failed")
    if not printed.is_error:
        return "completed"
    is_spent = printed.api_error_status == 429 or re.search(_OUT_OF_ALLOWANCE, said)
    return "usage_limit" if is_spent else "api_error"


def _quotable(text: str) -> str:
    return clip(redact(printable(text[: 4 * _LONGEST_ANSWER])).strip(), _LONGEST_ANSWER)
