"""Group the errors in a file by fingerprint, whichever form the file has."""

from __future__ import annotations

import io
import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

from claude_signals.lessons.imports import events, streams, tracebacks
from claude_signals.lessons.imports.tracebacks import Crash, Frame
from claude_signals.shell.messages import generalise
from claude_signals.store import codec

MOST_GROUPS = 5000
_LONGEST_SAMPLE = 8000
_MOST_FRAMES = 20
# An array, or an object that does not end on its first line. `[2026-01-01] ERROR` is neither.
_DOCUMENT = re.compile(r'\s*(?:\[\s*(?:\{\s*["}]|\]\s*\Z)|\{[ \t]*\n|\{[^\n]*(?:[\[{,]\n|\Z))')
_LIBRARY = re.compile(
    r"(?:site|dist)-packages|node_modules|/lib/python\d|/gems/|/vendor/|/pkg/mod/|/local/go/src/"
    r"|^(?:node:|internal/|<|(?:javax?|jdk|sun|kotlin|org/(?:springframework|apache))/)"
)
_QUOTED = re.compile(r"(?<!\w)(?:'[^']*'|\"[^\"]*\")")


@dataclass
class Group:
    sample: Crash  # The first of its kind, with only the application's own frames.
    count: int = 0
    last_time: float = 0.0


@dataclass
class ErrorLog:
    groups: dict[str, Group] = field(default_factory=dict)
    damaged_lines: int = 0
    looks_binary: bool = False  # So does a log that was truncated while it was written.
    overflow: int = 0  # Errors of further kinds, once there were MOST_GROUPS.

    def read(self, path: str) -> None:
        with streams.opened(path) as file:
            start = file.read(streams.LONGEST_LINE)
            self.looks_binary = "\0" in start
            if _DOCUMENT.match(start):
                for value in streams.json_values(path, start, file):
                    self._count(events.crashes_in(value))
            else:
                rest = streams.lines_of(file)
                lines = chain(io.StringIO(start + next(rest, "")), rest)
                self._count(tracebacks.crashes_in(self._without_events(lines)))

    def _without_events(self, lines: Iterable[str]) -> Iterator[str]:
        """Count the lines that are JSON events, and pass the others on."""
        for line in lines:
            if not line.startswith(('{"', '{ "')):
                yield line
                continue
            event = _decoded(line)
            if event is None:
                self.damaged_lines += 1
            elif "stream" in event and isinstance(event.get("log"), str):
                yield str(event["log"])  # Docker wraps each line of a container's output.
            else:
                self._count(events.crashes_in(event))

    def _count(self, crashes: Iterable[Crash]) -> None:
        for crash in crashes:
            own = [frame for frame in crash.frames if not _is_library(frame.file)][:_MOST_FRAMES]
            key = crash.fingerprint or _fingerprint(crash, own)
            if key not in self.groups and len(self.groups) >= MOST_GROUPS:
                self.overflow += 1
                continue
            if key not in self.groups:
                message, text = crash.message[:_LONGEST_SAMPLE], crash.text[:_LONGEST_SAMPLE]
                self.groups[key] = Group(crash._replace(frames=own, message=message, text=text))
            group = self.groups[key]
            group.count += 1
            group.last_time = max(group.last_time, crash.time)


def _decoded(line: str) -> dict[str, object] | None:
    for loads in (codec.loads, json.loads):  # The second takes NaN and lone surrogates.
        try:
            return dict(loads(line))
        except (codec.Unreadable, ValueError, RecursionError):
            continue
    return None


@lru_cache(maxsize=4096)
def _is_library(file: str) -> bool:
    return bool(_LIBRARY.search(file[:500]))


def _fingerprint(crash: Crash, own: list[Frame]) -> str:
    """Line numbers and a release's folder change with every deploy, so neither is in it."""
    message = crash.message[:300]
    if not own:
        return f"{crash.type}\n{_generalised(message)}"
    name = os.path.basename(own[0].file.replace("\\", "/"))
    # In one function, errors that differ only in a quoted value are one error.
    return "\n".join((crash.type, _generalised(_QUOTED.sub("''", message)), name, own[0].function))


_generalised = lru_cache(maxsize=4096)(generalise)
