"""Run git."""

from __future__ import annotations

import os
import subprocess

from claude_signals.errors import SignalsError
from claude_signals.text import one_line

# Inherited from a git hook, these would point every command at that hook's repository.
_LOCATION_VARIABLES = (
    "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
)  # fmt: skip


def attempt(
    folder: str, *arguments: str, stdin: str = "", timeout: float = 120
) -> subprocess.CompletedProcess[str]:
    """For a command whose failure is an answer."""
    environment = {
        key: value for key, value in os.environ.items() if key not in _LOCATION_VARIABLES
    }
    environment.update(GIT_TERMINAL_PROMPT="0", GIT_OPTIONAL_LOCKS="0", LC_ALL="C")
    try:
        return subprocess.run(
            ["git", "-C", folder, *arguments],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env=environment,
            timeout=timeout,
        )
    except FileNotFoundError:
        raise SignalsError("git is not on PATH. Install it.") from None
    except subprocess.TimeoutExpired:
        raise SignalsError(f"git {arguments[0]} took over {timeout:.0f} s in {folder}.") from None


def run(folder: str, *arguments: str, stdin: str = "") -> str:
    """The command's output, without its last line feed."""
    done = attempt(folder, *arguments, stdin=stdin)
    if done.returncode:
        raise SignalsError(f"git {arguments[0]} failed in {folder}: {one_line(done.stderr)}")
    return done.stdout.removesuffix("\n")
