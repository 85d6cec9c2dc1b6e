"""Which project a folder belongs to. Reads .git itself, because hooks cannot afford to run git."""

from __future__ import annotations

import os

from claude_signals.base import paths
from claude_signals.base.text import short_hash

_WORKTREE_FOLDERS = ("/.claude/worktrees/", "/.worktrees/", ".worktrees/", "/.git/worktrees/")


def checkout_of(folder: str) -> str:
    """Like `git_top_of`, but dotfiles kept in git do not make the home folder a checkout."""
    top = git_top_of(folder)
    return "" if top and os.path.realpath(top) == os.path.realpath(os.path.expanduser("~")) else top


def git_top_of(folder: str) -> str:
    """The top of the working tree that holds `folder`, or an empty string."""
    while True:
        if os.path.exists(os.path.join(folder, ".git")):
            return folder
        parent = os.path.dirname(folder)
        if parent == folder or not parent:
            return ""
        folder = parent


def project_of(folder: str) -> str:
    """A repository's main checkout; else the folder itself, which may no longer exist."""
    folder = folder.replace("\0", "")
    if not folder.startswith("/"):
        return _without_worktree(folder.replace("\\", "/").rstrip("/"))  # From Windows.
    folder = os.path.realpath(folder)
    if not os.path.isdir(folder):
        folder = _without_worktree(folder)
    checkout = checkout_of(folder)
    return _main_checkout(checkout) if checkout else folder


def project_at(path: str = ".") -> str:
    """The project of a path as a person types it. One from a Windows transcript stays as it is."""
    is_windows = path[1:3] in (":\\", ":/")
    return project_of(path if is_windows else os.path.abspath(os.path.expanduser(path)))


def _without_worktree(folder: str) -> str:
    for marker in _WORKTREE_FOLDERS:
        if marker in folder:
            return folder.partition(marker)[0]
    return folder


def _main_checkout(checkout: str) -> str:
    try:
        with open(os.path.join(checkout, ".git"), "rb") as file:
            pointer = os.fsdecode(file.readline()).strip()
    except OSError:
        return checkout
    git_dir = os.path.realpath(os.path.join(checkout, pointer.removeprefix("gitdir: ")))
    main, marker, _ = git_dir.partition("/.git/worktrees/")
    return main if marker else checkout


def scope_of(project: str, pai_paths: list[str]) -> str:
    for folder in (paths.claude_dir(), *pai_paths):
        if paths.is_within(project, os.path.realpath(os.path.expanduser(folder))):
            return "pai"
    return f"project:{project}"


def name_of(project: str) -> str:
    return os.path.basename(project) or project or "unknown"


def key_of(project: str) -> str:
    """A file name that is readable and unique to the project."""
    return f"{paths.safe_name(name_of(project))[:40]}-{short_hash(project)}"
