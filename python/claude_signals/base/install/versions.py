"""Compare the versions of other programs, and know which Claude Code runs a hook."""

from __future__ import annotations

import os


def is_older(version: str, than: str) -> bool:
    """Return whether `version` came before `than`. One that cannot be read counts as new."""
    numbers = version.partition("-")[0].split(".")
    if not all(map(str.isdecimal, numbers)):
        return False
    return list(map(int, numbers)) < list(map(int, than.split(".")))


def of_running_claude_code() -> str:
    """Return its version, which it gives from 2.1.120 on as `claude-code_2-1-161_harness`."""
    agent = os.environ.get("AI_AGENT", "").replace("/", "_").split("_")
    return agent[1].replace("-", ".") if agent[0] == "claude-code" and agent[1:] else ""
