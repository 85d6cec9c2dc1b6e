"""Find the lines of tracked docs that still mention what a session's commits took away."""

from __future__ import annotations

import os
import re

from claude_signals.base import projects
from claude_signals.base.text import code_span, one_line, short_hash
from claude_signals.services import git
from claude_signals.shell import milestones

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TypedDict

    class Commit(TypedDict):
        """As the transcript showed it."""

        hash: str
        subject: str  # Hashed.
        cwd: str
        between: list[float]  # When its command began and ended.


_DOCS = ("*.md", "*.mdx", "*.markdown", "*.rst", "*.adoc", "*README", "*README.txt", "*docs/*.txt")
# These record the past, so they are right to mention what is gone.
_HISTORY_NAMES = ("changelog", "changes", "history", "news", "release", "migrat", "upgrad")
_HISTORY_FOLDERS = frozenset((
    "adr", "adrs", "decisions", "plans", "archive", "changelog", "changelogs", ".changeset",
    "releases", "release-notes", "blog", "_posts", "vendor", "node_modules", "third_party",
))  # fmt: skip
_ABOUT_THE_PAST = (
    "since ", "added in", "new in", "changed in", "removed in", "deprecated", "formerly",
    "previously", "renamed", "versionadded", "versionchanged", "no longer", "or later", "or newer",
)  # fmt: skip
_CLOCK_SLACK = 2
_MOST_CHANGES = 200
_SHOW = ("show", "--format=", "--no-ext-diff", "--no-textconv", "--no-color")


class Change:
    """A path or a version that is `gone`, what took its place, and the words to look for."""

    def __init__(self, gone: str, successor: str, is_version: bool = False) -> None:
        self.gone = gone
        self.successor = successor
        self.is_version = is_version
        self.words = [gone]


class StaleLine:
    def __init__(self, path: str, number: str, change: Change) -> None:
        self.place = f"{path}:{number}"
        self.gone = change.gone
        self._successor = change.successor

    def describe(self) -> str:
        fate = f"now {code_span(self._successor, 80)}" if self._successor else "removed"
        return f"{one_line(self.place, 120)} mentions {code_span(self.gone, 80)} ({fate})"


def stale_lines(commits: list[Commit], cwd: str, deadline: float) -> list[StaleLine]:
    """Return the lines that these commits, oldest first, made stale. A slow git finds none."""
    found: list[StaleLine] = []
    folders = [commit["cwd"] if os.path.isdir(commit["cwd"]) else cwd for commit in commits]
    for checkout in filter(None, dict.fromkeys(map(projects.git_top_of, folders))):
        log = git.recent_commits(checkout, deadline)
        hashes = list(dict.fromkeys(it for commit in commits for it in _identify(commit, log)))
        if hashes and (changes := _changes(checkout, deadline, hashes)):
            found += _mentions(checkout, deadline, changes)
    return found


def _identify(commit: Commit, log: list[tuple[str, float, str]]) -> list[str]:
    """Return its full hash. A quiet or rebased commit is known by subject, or else by time."""
    start, end = commit["between"]
    by_hash = [full for full, _, _ in log if commit["hash"] and full.startswith(commit["hash"])]
    by_subject = [full for full, _, subject in log if short_hash(subject) == commit["subject"]]
    by_time = [full for full, time, _ in log if start - _CLOCK_SLACK <= time <= end]
    return by_hash or by_subject[:1] or by_time[::-1]


def _changes(checkout: str, deadline: float, hashes: list[str]) -> list[Change]:
    listing = git.ask(checkout, deadline, *_SHOW, "--name-status", "-M", "-z", *hashes)
    fields = iter((listing or "").split("\0"))
    changes, manifests = [], []
    for status in filter(None, map(str.strip, fields)):
        path = next(fields, "")
        successor = next(fields, "") if status[0] in "RC" else ""
        if status[0] in "DR" and not os.path.lexists(os.path.join(checkout, path)):
            changes.append(Change(path, successor))
        elif status == "M" and milestones.is_manifest(path):
            manifests.append(path)
    del changes[_MOST_CHANGES:]
    if changes:
        _add_bare_names(checkout, deadline, changes)
    if manifests:
        arguments = ("--literal-pathspecs", *_SHOW, "-U0", *hashes, "--", *manifests)
        changes += _bumps(git.ask(checkout, deadline, *arguments) or "")
    return changes


def _add_bare_names(checkout: str, deadline: float, changes: list[Change]) -> None:
    """Look for each name without its folder, as docs write it, unless a file still bears it."""
    nested = {os.path.basename(it.gone): it for it in changes if "/" in it.gone}
    names = [name for name in nested if "." in name[1:]]
    patterns = [f":(glob)**/{re.sub(r'[^A-Za-z0-9._-]', '*', name)}" for name in names]
    listing = git.ask(checkout, deadline, "ls-files", "-z", "--", *patterns) if names else None
    if listing is not None:
        for name in set(names) - set(map(os.path.basename, listing.split("\0"))):
            nested[name].words.append(name)


def _bumps(diff: str) -> list[Change]:
    successors: dict[str, str] = {}
    old = ""
    for line in diff.split("\n"):
        if line.startswith("diff "):
            old = ""
        elif line.startswith("-"):
            old = milestones.declared_version(line[1:]) or old
        elif old and line.startswith("+") and (new := milestones.declared_version(line[1:])):
            successors.pop(new, None)  # Back at a version that an earlier commit had left.
            if new != old:
                successors[old] = new
            old = ""
    return [Change(old, new, is_version=True) for old, new in successors.items()]


def _mentions(checkout: str, deadline: float, changes: list[Change]) -> Iterator[StaleLine]:
    """Yield the stale lines of the working tree, where a mend need not be committed yet."""
    words = [f"-e{word}" for change in changes for word in change.words]
    options = ("-n", "-z", "-I", "-F", "--no-color", "--no-column", "--no-recurse-submodules")
    output = git.ask(checkout, deadline, "grep", *options, *words, "--", *_DOCS) or ""
    for row in output.split("\n"):
        path, number, line = [*row.split("\0", 2), "", ""][:3]
        if _is_history(path) or any(phrase in line.lower() for phrase in _ABOUT_THE_PAST):
            continue
        for change in changes:
            if any(_stands_in(line, word, change) for word in change.words):
                yield StaleLine(path, number, change)
                break


def _is_history(path: str) -> bool:
    *folders, name = path.lower().split("/")
    return name.startswith(_HISTORY_NAMES) or not _HISTORY_FOLDERS.isdisjoint(folders)


def _stands_in(line: str, word: str, change: Change) -> bool:
    """Whether the word stands whole: 1.2.3 is not in 11.2.30, nor `a/b.py` in `lib/a/b.pyc`."""
    if word not in line:
        return False
    if change.is_version:
        before = r"(?<![\d.])"
    elif "." in word or "/" in word:
        before = r"(?:(?<![\w./-])|(?<=\./)|(?<=/blob/main/)|(?<=/blob/master/))"
    else:
        before = r"(?:(?<=`)|(?<=\./))"  # A file named `build` is also an ordinary word.
    return bool(re.search(rf"{before}{re.escape(word)}(?![\w/-]|\.\w)", line[:5000]))
