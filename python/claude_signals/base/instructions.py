"""Which of a project's instructions files to add to.

Claude Code reads `AGENTS.md` only while no `CLAUDE.md` of any kind has text, in the project or
above it. So a new `CLAUDE.md` would switch it off.
"""

from __future__ import annotations

import os

from claude_signals.base import files, paths

CLAUDE = "CLAUDE.md"
AGENTS = "AGENTS.md"
LOCAL = "CLAUDE.local.md"
HIDDEN = ".claude/CLAUDE.md"
IMPORT = f"@{AGENTS}"


def file_in_force(project: str) -> str:
    """Return the project-relative file to add a line to, so that nothing read today is lost."""
    claude, agents = (os.path.join(project, name) for name in (CLAUDE, AGENTS))
    if os.path.realpath(claude) == os.path.realpath(agents):
        return AGENTS if os.path.islink(claude) else CLAUDE
    if _text(claude):
        return CLAUDE
    if _text(agents) and IMPORT in _text(os.path.join(project, LOCAL)).split():
        return AGENTS
    if _any_has_text(project, CLAUDE, HIDDEN, LOCAL):
        return CLAUDE
    return AGENTS if os.path.isfile(agents) or _any_has_text(project, AGENTS) else CLAUDE


def needs_import(project: str) -> bool:
    """Return whether a new `CLAUDE.md` must start with IMPORT, lest teammates lose `AGENTS.md`."""
    agents, hidden = (os.path.join(project, name) for name in (AGENTS, HIDDEN))
    is_linked = os.path.realpath(agents) == os.path.realpath(os.path.join(project, CLAUDE))
    return bool(_text(agents)) and not _text(hidden) and not is_linked


def _any_has_text(project: str, *names: str) -> bool:
    """In the project or a folder above it. The person's own file switches nothing off."""
    personal = os.path.realpath(paths.claude_dir(CLAUDE))
    folders = [os.path.realpath(project)]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    candidates = (os.path.join(folder, name) for folder in folders for name in names)
    return any(_text(path) and os.path.realpath(path) != personal for path in candidates)


def _text(path: str) -> str:
    try:
        return files.read_text(path).strip() if os.path.isfile(path) else ""
    except OSError:
        return ""
