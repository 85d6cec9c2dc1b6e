"""Which checkout a folder belongs to, and what shows that two checkouts are one project.

It reads .git itself, because hooks cannot afford to run git.
"""

from __future__ import annotations

import os
import re

from claude_signals.base import files, paths
from claude_signals.base.text import short_hash

_WORKTREE_FOLDERS = ("/.claude/worktrees/", "/.worktrees/", ".worktrees/", "/.git/worktrees/")
_REMOTE_IN_CONFIG = r'(?m)^\s*\[remote "([^"]+)"\][^[]*?^\s*url\s*=\s*"?([^"\n]*[^"\s])'
# A password may hold any character, so the host follows the last @ that begins no folder's name.
_ADDRESS = (
    r"(?:[\w+-]+://(?:.*[^/]@)?([^/:]+)(?::\d*)?/"
    r"|(?:[^/]*@|[^/:]+:(?!//).*[^/]@)?([^/:]{2,}):(?!//))(.+)"
)
_HELPER = r"^[\w+-]+::"  # As in `hg::https://...`.
_ONLY_FOR_ONE_PROTOCOL = r"^(?:ssh|www|altssh)\.|(?<=/)(?:scm|_git)/|(?<=azure\.com/)v3/"


def checkout_of(folder: str) -> str:
    """Return `git_top_of`, or nothing for a home folder whose dotfiles are kept in git."""
    top = git_top_of(folder)
    return "" if top and os.path.realpath(top) == os.path.realpath(os.path.expanduser("~")) else top


def git_top_of(folder: str) -> str:
    """Return the top of the working tree that holds `folder`, or an empty string."""
    while True:
        if os.path.exists(os.path.join(folder, ".git")):
            return folder
        parent = os.path.dirname(folder)
        if parent == folder or not parent:
            return ""
        folder = parent


def project_of(folder: str) -> str:
    """Return a repository's main checkout; else the folder itself, which may no longer exist.

    This path is the key under which its sessions, lessons and decisions are stored.
    """
    folder = folder.replace("\0", "")
    if not folder.startswith("/"):
        return _without_worktree(folder.replace("\\", "/").rstrip("/"))  # From Windows.
    folder = os.path.realpath(folder)
    if not os.path.isdir(folder):
        folder = _without_worktree(folder)
    checkout = checkout_of(folder)
    return _main_checkout(checkout) if checkout else folder


def project_at(path: str = ".") -> str:
    """Return the project of a path as a person types it. A Windows path stays as it is."""
    is_windows = path[1:3] in (":\\", ":/")
    return project_of(path if is_windows else os.path.abspath(os.path.expanduser(path)))


def _without_worktree(folder: str) -> str:
    for marker in _WORKTREE_FOLDERS:
        if marker in folder:
            return folder.partition(marker)[0]
    return folder


def _main_checkout(checkout: str) -> str:
    main, marker, _ = _git_dir(checkout).partition("/.git/worktrees/")
    return main if marker else checkout


def _git_dir(checkout: str) -> str:
    own = os.path.join(checkout, ".git")
    try:
        with open(own, "rb") as file:
            pointer = os.fsdecode(file.readline()).strip()
    except (OSError, ValueError):
        return own
    return os.path.realpath(os.path.join(checkout, pointer.removeprefix("gitdir: ")))


def repository_of(checkout: str) -> str:
    """Return the git folder that all of a repository's worktrees share."""
    git_dir = _git_dir(checkout)
    above = os.path.dirname(git_dir)
    return os.path.dirname(above) if os.path.basename(above) == "worktrees" else git_dir


def birthmark_of(checkout: str) -> str:
    """Return what a repository keeps through a move and no clone shares; empty outside git.

    Git writes this file once, when it makes the repository. A link that was left at its old place
    has none, so that the move is noticed.
    """
    if os.path.realpath(checkout) != checkout:
        return ""
    return files.stamp(f"{repository_of(checkout)}/description")


def remote_of(checkout: str) -> str:
    """Return the address of `origin`, or else of the first remote, as `address_of` spells it."""
    try:
        config = files.read_text(f"{repository_of(checkout)}/config")
    except (OSError, ValueError):
        return ""
    urls = dict(re.findall(_REMOTE_IN_CONFIG, config))
    return address_of(urls.get("origin") or next(iter(urls.values()), ""), checkout)


def address_of(url: str, checkout: str = "/") -> str:
    """Return a remote as `host/path`, or as a folder: one spelling, and never its credentials."""
    if not url:
        return ""
    url, has_helper = re.subn(_HELPER, "", url)
    found = None if url.startswith("file:") else re.fullmatch(_ADDRESS, url)
    if found:
        path = re.split("[?#;]", found[3])[0].strip("/")
        address = re.sub(_ONLY_FOR_ONE_PROTOCOL, "", f"{found[1] or found[2]}/{path}".lower())
    elif has_helper or "://" in url.removeprefix("file://"):
        return ""
    else:
        folder = os.path.expanduser(url.removeprefix("file://"))
        address = os.path.realpath(os.path.join(checkout, folder))
    return address.removesuffix(".git").rstrip("/")


def scope_of(project: str, pai_paths: list[str]) -> str:
    for folder in (paths.claude_dir(), *pai_paths):
        if paths.is_within(project, os.path.realpath(os.path.expanduser(folder))):
            return "pai"
    return f"project:{project}"


def name_of(project: str) -> str:
    return os.path.basename(project) or project or "unknown"


def key_of(project: str) -> str:
    """Return a file name that is readable and unique to the project."""
    return f"{paths.safe_name(name_of(project))[:40]}-{short_hash(project)}"
