"""Read-only questions to git for hooks. Each gives up at a deadline on the monotonic clock."""

from __future__ import annotations

import os

from claude_signals.services.spawn import output_of

# No lock that could get in the person's way, and no program that the repository names.
_GIT = ("git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false")
# Inherited from a git hook, these would point every command at that hook's repository.
LOCATION_VARIABLES = (
    "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
)  # fmt: skip


def ask(checkout: str, deadline: float, *arguments: str) -> str | None:
    """Git's output; None if it is missing, slow, or fails, as `grep` does without a match."""
    environment = {key: value for key, value in os.environ.items() if key not in LOCATION_VARIABLES}
    return output_of([*_GIT, *arguments], checkout, deadline, environment)


def uncommitted(checkout: str, deadline: float, names: list[str]) -> list[str] | None:
    """Which of these paths differ from HEAD or are untracked. The rest of the tree is not read."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
    output = ask(checkout, deadline, "--literal-pathspecs", "status", *options, "--", *names)
    return None if output is None else [entry[3:] for entry in output.split("\0") if entry]


def recent_commits(checkout: str, deadline: float) -> list[tuple[str, float, str]]:
    """Hash, commit time and subject, newest first."""
    output = ask(checkout, deadline, "log", "-z", "-n", "50", "--format=%H %ct %s") or ""
    rows = (entry.split(" ", 2) for entry in output.split("\0") if entry)
    return [(commit, float(seconds), subject) for commit, seconds, subject in rows]
