"""The formats, and the files on disk that are in one of them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from claude_signals.base import files
from claude_signals.transcripts import claude_code, hooklog
from claude_signals.transcripts.format import Format, Source

# The first that claims a file reads it. Claude Code's takes any, so it comes last.
FORMATS = (hooklog.FORMAT, claude_code.FORMAT)

_BULKY_FOLDERS = ("tool-results", "memory", "node_modules", ".git")


def format_of(path: str) -> Format:
    return next(one for one in FORMATS if one.claims(path))


def default_places() -> list[str]:
    return [place for one in reversed(FORMATS) for place in one.places()]


def find(places: Sequence[str]) -> list[Source]:
    """The files in these places. A transcript that is named brings its subagents' files along."""
    found: dict[str, Source] = {}
    for place in map(os.path.abspath, places):
        named = [place] if os.path.isfile(place) else []
        for path in (*named, *_walk(place.removesuffix(".jsonl") if named else place, set())):
            if stamp := files.stamp(path):
                size = int(stamp.partition(":")[0])
                found[path] = Source(path, f"{stamp}:v{format_of(path).version}", size)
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
