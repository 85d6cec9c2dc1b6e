"""Read errors from JSON events: Sentry's, OpenTelemetry's, ECS and the common loggers'."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from claude_signals.base import clock
from claude_signals.lessons.imports import tracebacks
from claude_signals.lessons.imports.tracebacks import Crash, Frame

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


def crashes_in(value: object) -> Iterator[Crash]:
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
