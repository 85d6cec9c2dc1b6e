"""Carry out, in the workspace only, the edits under .claude/ that Claude Code refused.

They never reach a branch. They become a patch, which only the person applies.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from claude_signals.base import files, paths
from claude_signals.services.claude import Denial


def replay(denials: Sequence[Denial], workspace: str) -> tuple[list[str], list[Denial]]:
    """Returns the files that were written, and the denials that are no part of the patch."""
    written, rest = [], []
    for index, denial in enumerate(denials):
        if denial in denials[:index]:
            continue
        path = _protected_file(denial, os.path.realpath(workspace))
        if path and _apply(denial, path):
            written.append(path)
        else:
            rest.append(denial)
    return written, rest


def _protected_file(denial: Denial, workspace: str) -> str:
    given = str(denial.arguments.get("file_path", "")).replace("\0", "")
    path = os.path.realpath(os.path.join(workspace, given))
    parts = os.path.relpath(path, workspace).lower().split(os.sep)
    is_protected = ".claude" in parts[:-1] and ".git" not in parts
    return path if is_protected and paths.is_within(path, workspace) else ""


def _apply(denial: Denial, path: str) -> bool:
    try:
        if denial.tool == "Write":
            content = denial.arguments["content"].encode()
        elif denial.tool == "Edit":
            content = _edited(path, denial.arguments)
        else:
            return False
        files.make_dir(os.path.dirname(path))
        with open(path, "wb") as file:
            file.write(content)
    except (KeyError, ValueError, OSError):
        return False
    return True


def _edited(path: str, edit: dict[str, Any]) -> bytes:
    old: bytes = edit["old_string"].encode()
    new: bytes = edit["new_string"].encode()
    if not old and not os.path.exists(path):
        return new
    with open(path, "rb") as file:
        content = file.read()
    if b"\r\n" in content:  # Claude sees line feeds only.
        old, new = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (old, new))
    if not old or old not in content:
        raise ValueError("The edit does not fit the file.")
    return content.replace(old, new, -1 if edit.get("replace_all") else 1)
