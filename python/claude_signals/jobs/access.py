"""Whether this process may read a project.

macOS lets a scheduled job see the files in a folder such as ~/Documents, but not open them.
Refreshing such a project would conclude that its settings and instructions are gone.
"""

from __future__ import annotations

import os
import sys

from claude_signals.base import instructions, paths

_SOME_FILES = 20


def problem_with(project: str) -> str:
    """Return why the project must be skipped, as a line for the person; empty if it need not be."""
    if not os.path.isdir(project) or not (denied := _denied_in(project)):
        return ""
    remedy = "Check its permissions."
    if sys.platform == "darwin":
        remedy = "For a scheduled run, give /bin/sh Full Disk Access in System Settings."
    return (
        f"{paths.abbreviate(project)} was skipped: access to {paths.abbreviate(denied)} is denied."
        f" Its patterns and lessons stay as they were. {remedy}"
    )


def _denied_in(project: str) -> str:
    """Return a path that cannot be opened. One stray file of another owner does not count."""
    names = (instructions.CLAUDE, instructions.AGENTS, ".git/HEAD")
    needed = [project, paths.config_files(project)[-1], *(f"{project}/{name}" for name in names)]
    if denied := next(filter(_is_denied, needed), ""):
        return denied
    with os.scandir(project) as entries:
        others = [entry.path for entry in entries if entry.is_file(follow_symlinks=False)]
    return others[0] if others and all(map(_is_denied, others[:_SOME_FILES])) else ""


def _is_denied(path: str) -> bool:
    try:
        if os.path.isdir(path):
            os.scandir(path).close()
        elif os.path.isfile(path):
            open(path, "rb").close()
    except PermissionError:
        return True
    except OSError:
        pass  # It has just been removed.
    return False
