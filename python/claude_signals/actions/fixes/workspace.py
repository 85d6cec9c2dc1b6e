"""The folder that a fix is made in: a worktree, or a copy where there can be none."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from claude_signals.actions.fixes.record import FixAttempt
from claude_signals.base import files, paths
from claude_signals.patterns import causes
from claude_signals.services import git

_MOST_FILES = 2000
_LARGEST_FILE = 256 * 1024
# The rest of Claude Code's folder is transcripts and credentials.
_PERSONAL_FOLDERS = ("agents", "commands", "hooks", "rules", "skills")
_STAND_IN_AUTHOR = ("-c", "user.name=Signals", "-c", "user.email=signals@localhost")


def create(attempt: FixAttempt, ignored: Sequence[str]) -> str:
    """Returns the tree that it starts with."""
    folder = attempt.workspace
    files.make_dir(folder)
    if attempt.branch:
        arguments = ("-q", "-b", attempt.branch, folder, attempt.base)
        git.run_without_hooks(attempt.root, "worktree", "add", *arguments)
        return snapshot(folder)
    git.run(folder, "init", "-q", "--template=")
    for path in _worth_copying(attempt.root, ignored):
        target = os.path.join(folder, os.path.relpath(path, attempt.root))
        with suppress(OSError):
            if os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_FILE:
                files.make_dir(os.path.dirname(target))
                shutil.copy(path, target)
    return snapshot(folder, ["."])


def _worth_copying(root: str, ignored: Sequence[str]) -> Iterator[str]:
    instructions = (path for path in causes.files_to_search(root) if paths.is_within(path, root))
    is_personal = os.path.realpath(root) == os.path.realpath(paths.claude_dir())
    tops = [os.path.join(root, name) for name in _PERSONAL_FOLDERS] if is_personal else [root]
    others = (path for top in tops for path in _visible_files(top, ignored))
    return islice(chain(instructions, others), _MOST_FILES)


def _visible_files(top: str, ignored: Sequence[str]) -> Iterator[str]:
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(one for one in folders if one[0] != "." and one not in ignored)
        for path in (os.path.join(folder, name) for name in sorted(names) if name[0] != "."):
            if not os.path.islink(path):
                yield path


def snapshot(folder: str, even_if_ignored: Sequence[str] = ()) -> str:
    """The id of a tree that holds the folder's files as they are now."""
    git.run_without_hooks(folder, "add", "-A")
    if even_if_ignored:
        git.run_without_hooks(folder, "add", "-A", "-f", "--", *even_if_ignored)
    return git.run_without_hooks(folder, "write-tree")


def commit(attempt: FixAttempt, tree: str, message: str) -> str:
    """One commit on the base, even if Claude made some of its own."""
    has_author = git.answer(attempt.root, "var", "GIT_COMMITTER_IDENT")
    author = () if has_author else _STAND_IN_AUTHOR
    made = git.run(attempt.root, *author, "commit-tree", tree, "-p", attempt.base, stdin=message)
    git.run_without_hooks(attempt.root, "update-ref", f"refs/heads/{attempt.branch}", made)
    return made


def write_patch(folder: str, old_tree: str, new_tree: str, path: str) -> None:
    files.claim(path)
    git.run(folder, "diff-tree", "-p", "--binary", f"--output={path}", old_tree, new_tree)


def remove(attempt: FixAttempt) -> None:
    """Not `worktree prune`, which would also forget the person's worktrees on an absent disk."""
    shutil.rmtree(attempt.workspace, ignore_errors=True)
    if attempt.branch:
        git.attempt(attempt.root, "worktree", "remove", "--force", "--force", attempt.workspace)
    with suppress(OSError):
        os.rmdir(os.path.dirname(attempt.workspace))
