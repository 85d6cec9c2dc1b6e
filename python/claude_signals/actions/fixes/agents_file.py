"""Keep AGENTS.md in force when a fix writes a CLAUDE.md, which would switch it off."""

from __future__ import annotations

import os
from pathlib import Path

from claude_signals.actions.fixes.record import FixAttempt
from claude_signals.base import instructions, paths
from claude_signals.base.instructions import AGENTS, CLAUDE
from claude_signals.services import git

_RIVALS = (CLAUDE, "CLAUDE.local.md")


def keep_in_force(attempt: FixAttempt, start: str, edited: str) -> None:
    """Mends, in the workspace, each such file that got its first text between the two trees."""
    if os.path.realpath(attempt.root) == os.path.realpath(paths.claude_dir()):
        return  # The person's own CLAUDE.md switches nothing off.
    changed = git.run(attempt.workspace, "diff-tree", "-r", "-z", "--name-only", start, edited)
    for name in changed.split("\0"):
        rival = Path(attempt.workspace, name)
        if rival.name not in _RIVALS or rival.is_symlink() or not rival.is_file():
            continue
        before = git.attempt(attempt.workspace, "cat-file", "blob", f"{start}:{name}")
        if not before.stdout.strip() and rival.read_bytes().strip():
            _mend(attempt, Path(name), is_new=bool(before.returncode))


def _mend(attempt: FixAttempt, name: Path, is_new: bool) -> None:
    folder = name.parent.parent if name.parent.name == ".claude" else name.parent
    rival, agents = Path(attempt.workspace, name), Path(attempt.workspace, folder, AGENTS)
    theirs = Path(attempt.root, folder)
    is_in_force = instructions.file_in_force(str(theirs)) == AGENTS
    # A link may lead out of the workspace, and a merge would clash with an uncommitted file.
    is_ours = not agents.is_symlink() and (agents.exists() or not (theirs / AGENTS).exists())
    line = f"@{os.path.relpath(agents, rival.parent)}".encode()
    if is_in_force and is_ours:
        # An import would not do: the AGENTS.md of other folders would still be off.
        _move_text(rival, agents, line)
        if is_new:
            rival.unlink()
    elif is_in_force or instructions.needs_import(str(theirs)):
        text = rival.read_bytes()
        if line not in text.split():
            rival.write_bytes(line + b"\n\n" + text)


def _move_text(rival: Path, agents: Path, import_line: bytes) -> None:
    kept = agents.read_bytes() if agents.exists() else b""
    newline = b"\r\n" if b"\r\n" in kept else b"\n"
    text = newline.join(one for one in rival.read_bytes().splitlines() if one != import_line)
    if added := text.replace(kept.strip(), b"", 1).strip():  # Claude may have begun with a copy.
        agents.write_bytes(kept.rstrip() + newline * 2 * bool(kept) + added + newline)
    rival.write_bytes(b"")
