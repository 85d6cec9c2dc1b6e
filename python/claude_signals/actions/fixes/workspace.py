"""Where a fix belongs, and the folder that it is made in: a worktree, or else a copy."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from claude_signals.actions.fixes.outcomes import FixAttempt
from claude_signals.base import files, instructions, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.instructions import AGENTS, CLAUDE, LOCAL
from claude_signals.detect import causes
from claude_signals.patterns.pattern import Pattern
from claude_signals.services import git
from claude_signals.services.claude import Denial, FileEdit

_MOST_FILES = 2000
_LARGEST_FILE = 256 * 1024
# The rest of Claude Code's folder is transcripts and credentials.
_PERSONAL_FOLDERS = ("agents", "commands", "hooks", "rules", "skills")
_STAND_IN_AUTHOR = ("-c", "user.name=Signals", "-c", "user.email=signals@localhost")
_SWITCH_AGENTS_OFF = (CLAUDE, LOCAL)


class Place(NamedTuple):
    root: str
    base: str = ""  # The commit to branch from. Without one, the result is a patch.

    def relative(self, pattern: Pattern, path: str) -> str:
        """Return a cause's path from the root, or an empty text if it lies outside."""
        full = os.path.join(pattern.project, path)
        for candidate in (os.path.realpath(full), full):
            for root in (os.path.realpath(self.root), self.root):
                if paths.is_within(candidate, root):
                    return os.path.relpath(candidate, root)
        return ""

    def causes_inside(self, pattern: Pattern) -> list[str]:
        return list(filter(None, (self.relative(pattern, one.path) for one in pattern.causes)))

    def lacks(self, *names: str) -> bool:
        """Return whether a worktree would have none of these files, as none is committed."""
        return bool(self.base) and not git.answer(self.root, "ls-tree", self.base, "--", *names)


def place_of(patterns: Sequence[Pattern]) -> Place:
    """Return the one place of all these patterns. If one needs a patch, they all get it."""
    places = list(map(_place_of, patterns))
    for pattern, place in zip(patterns, places):
        if (pattern.project, place.root) != (patterns[0].project, places[0].root):
            raise SignalsError(
                f"{patterns[0].id} is mended in {paths.abbreviate(places[0].root)}, and"
                f" {pattern.id} in {paths.abbreviate(place.root)}. Fix them one at a time."
            )
    return next((place for place in places if not place.base), places[0])


def _place_of(pattern: Pattern) -> Place:
    place = Place(pattern.project)
    if pattern.causes and not place.causes_inside(pattern):
        personal = Place(paths.claude_dir())
        place = personal if personal.causes_inside(pattern) else place
    if not os.path.isdir(place.root):
        raise SignalsError(f"{place.root} no longer exists, so there is nothing to fix there.")
    if not os.path.exists(os.path.join(place.root, ".git")):
        return place
    committed = Place(place.root, git.answer(place.root, "rev-parse", "-q", "--verify", "HEAD"))
    to_edit = place.causes_inside(pattern)
    if not to_edit and instructions.file_in_force(place.root) == CLAUDE:
        to_edit = [CLAUDE] if os.path.isfile(os.path.join(place.root, CLAUDE)) else []
    return place if to_edit and committed.lacks(*to_edit) else committed


def create(attempt: FixAttempt, ignored: Sequence[str]) -> str:
    """Make the workspace, and return the tree that it starts with."""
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
    """Return the id of a tree that holds the folder's files as they are now."""
    git.run_without_hooks(folder, "add", "-A")
    if even_if_ignored:
        git.run_without_hooks(folder, "add", "-A", "-f", "--", *even_if_ignored)
    return git.run_without_hooks(folder, "write-tree")


def commit(attempt: FixAttempt, tree: str, message: str) -> str:
    """Make one commit on the base, even if Claude made some of its own."""
    has_author = git.answer(attempt.root, "var", "GIT_COMMITTER_IDENT")
    author = () if has_author else _STAND_IN_AUTHOR
    made = git.run(attempt.root, *author, "commit-tree", tree, "-p", attempt.base, stdin=message)
    git.run_without_hooks(attempt.root, "update-ref", f"refs/heads/{attempt.branch}", made)
    return made


def write_patch(folder: str, old_tree: str, new_tree: str, path: str) -> None:
    files.claim(path)
    git.run(folder, "diff-tree", "-p", "--binary", f"--output={path}", old_tree, new_tree)


def remove(attempt: FixAttempt) -> None:
    """Remove the workspace.

    Not `worktree prune`, which would also forget the person's worktrees on an absent disk.
    """
    shutil.rmtree(attempt.workspace, ignore_errors=True)
    if attempt.branch:
        git.attempt(attempt.root, "worktree", "remove", "--force", "--force", attempt.workspace)
    with suppress(OSError):
        os.rmdir(os.path.dirname(attempt.workspace))


def keep_agents_file_in_force(attempt: FixAttempt, start: str, edited: str) -> None:
    """Mend each CLAUDE.md that got its first text, which would switch AGENTS.md off."""
    if os.path.realpath(attempt.root) == os.path.realpath(paths.claude_dir()):
        return  # The person's own CLAUDE.md switches nothing off.
    changed = git.run(attempt.workspace, "diff-tree", "-r", "-z", "--name-only", start, edited)
    for name in changed.split("\0"):
        rival = Path(attempt.workspace, name)
        if rival.name not in _SWITCH_AGENTS_OFF or rival.is_symlink() or not rival.is_file():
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


def replay_refused_edits(
    denials: Sequence[Denial], workspace: str
) -> tuple[list[str], list[Denial]]:
    """Make the edits under .claude/ that Claude Code refused, in the workspace only.

    They become a patch, never a commit. Returns the files written, and the other denials.
    """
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
    given = denial.edit.file_path.replace("\0", "")
    path = os.path.realpath(os.path.join(workspace, given))
    parts = os.path.relpath(path, workspace).lower().split(os.sep)
    is_protected = ".claude" in parts[:-1] and ".git" not in parts
    return path if is_protected and paths.is_within(path, workspace) else ""


def _apply(denial: Denial, path: str) -> bool:
    try:
        content = _edited(path, denial.edit)
        files.make_dir(os.path.dirname(path))
        with open(path, "wb") as file:
            file.write(content)
    except (ValueError, OSError):
        return False
    return True


def _edited(path: str, edit: FileEdit) -> bytes:
    if edit.content is not None:
        return edit.content.encode()
    if edit.old_string is None:
        raise ValueError("The call is no edit.")
    old, new = edit.old_string.encode(), edit.new_string.encode()
    if not old and not os.path.exists(path):
        return new
    with open(path, "rb") as file:
        content = file.read()
    if b"\r\n" in content:  # Claude sees line feeds only.
        old, new = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (old, new))
    if not old or old not in content:
        raise ValueError("The edit does not fit the file.")
    return content.replace(old, new, -1 if edit.replace_all else 1)
