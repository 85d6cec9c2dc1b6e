"""Group the errors in a log by fingerprint.

It holds tracebacks, or JSON events: Sentry's, OpenTelemetry's, ECS or the common loggers'.
"""

from __future__ import annotations

import io
import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import Any

from claude_signals.base import clock
from claude_signals.lessons.imports import streams, tracebacks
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

_generalised = lru_cache(maxsize=4096)(generalise)

_LISTS = ("events", "errors", "data", "items", "results", "logs")
_LEVELS = ("level", "levelname", "severity", "log.level", "severity_text")
_MILD = ("trace", "debug", "info", "notice", "warn", "default")
_LEAST_ERROR_NUMBER = 50  # As pino and bunyan count.
_HOLDERS = ("exception", "error", "err")
_TYPES = ("error_type", "exception_type", "exception.type", "error.type", "exc_type")
_MESSAGES = ("exception.message", "error.message", "message", "msg", "value", "title", "event")
_STACKS = (
    "stack", "stacktrace", "stack_trace", "traceback", "exc_info", "exception.stacktrace",
    "error.stack_trace",
)  # fmt: skip
_TIMES = ("timestamp", "@timestamp", "time", "ts", "datetime")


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
                    self._count(crashes_in_json(value))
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
                self._count(crashes_in_json(event))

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


def crashes_in_json(value: object) -> Iterator[Crash]:
    """`value` is an event, or an object that holds a list of them."""
    if not isinstance(value, dict) or _is_mild(value):
        return
    held = [one for key in _LISTS if isinstance(value.get(key), list) for one in value[key]]
    if held and any(key in value for key in (*_LEVELS, *_STACKS)) and _crash(value):
        held = []  # It is an error itself, and the list is only its context.
    for event in [one for one in held if isinstance(one, dict)] or [value]:
        if not _is_mild(event) and (crash := _crash(event)):
            yield crash


def _is_mild(event: dict[str, Any]) -> bool:
    for key in _LEVELS:
        level = event.get(key)
        if isinstance(level, str):
            return level.lower().startswith(_MILD)
        if isinstance(level, int):
            return level < _LEAST_ERROR_NUMBER
    return False


def _crash(event: dict[str, Any]) -> Crash | None:
    error = _error_in(event)
    kind = _text(error, "type", "name", "class", "kind") or _text(event, *_TYPES, "type")
    message = _text(error, *_MESSAGES) or _text(event, *_HOLDERS, *_MESSAGES)
    stack = _text(error, *_STACKS) or _text(event, *_STACKS)
    text = stack or message
    traced = next(tracebacks.crashes_in(text.split("\n")), None) if "\n" in text else None
    if traced and traced.type:
        crash = traced
    elif message or (kind and error):
        frames = traced.frames if traced else _frames(error) or _frames(event)
        places = [f"  at {frame.function} ({frame.file})" for frame in frames]
        text = "\n".join([f"{kind}: {message}".strip(": "), *([stack] if stack else places)])
        crash = Crash(kind, message.removeprefix(f"{kind}: "), frames, text)
    else:
        return None
    time = max(clock.parse(event.get(key)) for key in _TIMES)
    return crash._replace(time=time, fingerprint=_own_fingerprint(event))


def _error_in(event: dict[str, Any]) -> dict[str, Any]:
    """Sentry lists a chain under `values`, with the exception that got out last."""
    for key in _HOLDERS:
        error = event.get(key)
        if isinstance(error, dict):
            error = error.get("values", error)
        if isinstance(error, list) and error:
            error = error[-1]
        if isinstance(error, dict):
            return error
    return {}


def _frames(error: dict[str, Any]) -> list[Frame]:
    stack = error.get("stacktrace")
    listed = stack.get("frames") if isinstance(stack, dict) else None
    frames = [
        Frame(_text(one, "filename", "abs_path", "file", "pathname"), _text(one, "function"))
        for one in (listed[::-1] if isinstance(listed, list) else [error])
        if isinstance(one, dict) and one.get("in_app") is not False
    ]
    return [frame for frame in frames if frame.file]


def _own_fingerprint(event: dict[str, Any]) -> str:
    given = str(event.get("fingerprint") or "")
    return "" if "{{" in given else given  # Sentry's placeholder for its own grouping.


def _text(fields: dict[str, Any], *keys: str) -> str:
    for key in keys:
        value = fields.get(key)
        if isinstance(value, list) and all(isinstance(line, str) for line in value):
            value = "\n".join(line.rstrip("\n") for line in value)
        if isinstance(value, str) and value.strip():
            return value
    return ""
