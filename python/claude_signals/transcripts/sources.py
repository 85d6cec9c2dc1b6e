"""Find the files that hold history, and the session that each belongs to."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from claude_signals.base import files, paths
from claude_signals.base.text import printable
from claude_signals.transcripts import lines
from claude_signals.transcripts.events import Header

# The names of the parts of a session.
MAIN = "main"
SUBAGENT_PREFIX = "agent:"

_BULKY_FOLDERS = ("tool-results", "memory", "node_modules", ".git")


class Source(NamedTuple):
    path: str
    stamp: str
    size: int

    @property
    def key(self) -> str:
        """The path as text that the database accepts, whatever bytes its name has."""
        return self.path if self.path.isascii() else printable(self.path)


def default_places() -> list[str]:
    return [paths.claude_dir("projects"), paths.claude_dir("history", "raw-outputs")]


def find(places: Sequence[str]) -> list[Source]:
    """A transcript that is named brings its subagents' files along."""
    found: dict[str, Source] = {}
    for place in map(os.path.abspath, places):
        named = [place] if os.path.isfile(place) else []
        for path in (*named, *_walk(place.removesuffix(".jsonl") if named else place, set())):
            if stamp := files.stamp(path):
                found[path] = Source(path, stamp, int(stamp.partition(":")[0]))
    return list(found.values())


def _walk(folder: str, followed: set[str]) -> Iterator[str]:
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        if entry.name.endswith(".jsonl") and entry.is_file():
            yield entry.path
        elif entry.is_dir() and entry.name not in _BULKY_FOLDERS:
            if entry.is_symlink():
                if os.path.realpath(entry.path) in followed:
                    continue
                followed.add(os.path.realpath(entry.path))
            yield from _walk(entry.path, followed)


def owner_of(source: Source) -> tuple[str, str]:
    """The session's id, and the name of the part of it that this file holds."""
    stem = os.path.basename(source.key).removesuffix(".jsonl")
    above, nested, _ = source.key.rpartition("/subagents/")
    if not stem.startswith("agent-"):
        return stem, MAIN
    parent = os.path.basename(above) if nested else _named_parent(source.path)
    return parent or stem, SUBAGENT_PREFIX + stem.removeprefix("agent-")


def _named_parent(path: str) -> str:
    """Some versions put a subagent's file beside its parent's."""
    try:
        with lines.open_lines(path) as file:
            first = islice(lines.records(file, Header()), 20)
            return str(next(filter(None, (record.get("sessionId") for record in first)), ""))
    except OSError:
        return ""
