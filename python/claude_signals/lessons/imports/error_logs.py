"""Production errors, grouped by fingerprint, as lessons.

A log holds tracebacks, or JSON events: Sentry's, OpenTelemetry's, ECS or the common loggers'.
What Claude is told is our own sentence, never the log's.
"""

from __future__ import annotations

import io
import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

from claude_signals.base import clock, files
from claude_signals.base.errors import SignalsError
from claude_signals.base.redaction import masked_line, redact
from claude_signals.base.text import clip, one_line, plural, printable
from claude_signals.lessons.imports import streams, tracebacks
from claude_signals.lessons.imports.target import ImportReport, Target
from claude_signals.lessons.imports.tracebacks import Crash, Frame
from claude_signals.lessons.lesson import ACTIVE, CANDIDATE, Lesson
from claude_signals.services.programs import Foreign
from claude_signals.shell.messages import generalise
from claude_signals.shell.names import is_plain_name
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

_TYPE = "production_error"
_TABLES = (".csv", ".tsv", ".xlsx")
_TIMES_TO_RECUR = 2
_MOST_FILES = 5
_LONGEST_DETAILS = 3000
_SOURCE_FOLDERS = ("", "src", "src/main/java", "src/main/kotlin")
_CLASS_NAME = r"[A-Z][A-Za-z0-9]{2,39}|panic"


@dataclass
class ErrorGroup:
    sample: Crash  # The first of its kind, with only the application's own frames.
    count: int = 0
    last_time: float = 0.0


@dataclass
class ErrorLog:
    groups: dict[str, ErrorGroup] = field(default_factory=dict)
    damaged_lines: int = 0
    long_lines: int = 0  # Of JSON, which cannot be read in part.
    undecoded: int = 0  # Errors that hold bytes of another encoding.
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
                lines = chain(streams.lines_of(io.StringIO(start + next(rest, ""))), rest)
                self._count(tracebacks.crashes_in(self._without_events(lines)))

    def _without_events(self, lines: Iterable[str]) -> Iterator[str]:
        """Count the lines that are JSON events, and pass the others on."""
        for line in lines:
            if not line.startswith(('{"', '{ "')):
                yield line
                continue
            event = _decoded(line)
            if event is None and len(line) >= streams.LONGEST_LINE:
                self.long_lines += 1
            elif event is None:
                self.damaged_lines += 1
            elif "stream" in event and isinstance(event.get("log"), str):
                yield str(event["log"])  # Docker wraps each line of a container's output.
            else:
                self._count(crashes_in_json(event))

    def _count(self, crashes: Iterable[Crash]) -> None:
        for crash in crashes:
            if streams.UNDECODED in crash.text:
                self.undecoded += 1
                continue
            own = [frame for frame in crash.frames if not _is_library(frame.file)][:_MOST_FRAMES]
            key = crash.fingerprint or _fingerprint(crash, own)
            if key not in self.groups and len(self.groups) >= MOST_GROUPS:
                self.overflow += 1
                continue
            if key not in self.groups:
                message, text = crash.message[:_LONGEST_SAMPLE], crash.text[:_LONGEST_SAMPLE]
                self.groups[key] = ErrorGroup(
                    crash._replace(frames=own, message=message, text=text)
                )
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
    """Return what identifies the error, without the lines and folders that a deploy changes."""
    message = crash.message[:300]
    if not own:
        return f"{crash.type}\n{_generalised(message)}"
    name = os.path.basename(own[0].file.replace("\\", "/"))
    # In one function, errors that differ only in a quoted value are one error.
    return "\n".join((crash.type, _generalised(_QUOTED.sub("''", message)), name, own[0].function))


def crashes_in_json(value: object) -> Iterator[Crash]:
    """Yield the errors in an event, or in an object that holds a list of events."""
    if not isinstance(value, dict) or _is_mild(value):
        return
    held = [one for key in _LISTS if isinstance(value.get(key), list) for one in value[key]]
    if held and any(key in value for key in (*_LEVELS, *_STACKS)) and _crash(value):
        held = []  # It is an error itself, and the list is only its context.
    for event in [one for one in held if isinstance(one, dict)] or [value]:
        if not _is_mild(event) and (crash := _crash(event)):
            yield crash


def _is_mild(event: Foreign) -> bool:
    for key in _LEVELS:
        level = event.get(key)
        if isinstance(level, str):
            return level.lower().startswith(_MILD)
        if isinstance(level, int):
            return level < _LEAST_ERROR_NUMBER
    return False


def _crash(event: Foreign) -> Crash | None:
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


def _error_in(event: Foreign) -> Foreign:
    """Return the event's error. Of Sentry's chain under `values`, the last one got out."""
    for key in _HOLDERS:
        error = event.get(key)
        if isinstance(error, dict):
            error = error.get("values", error)
        if isinstance(error, list) and error:
            error = error[-1]
        if isinstance(error, dict):
            return error
    return {}


def _frames(error: Foreign) -> list[Frame]:
    stack = error.get("stacktrace")
    listed = stack.get("frames") if isinstance(stack, dict) else None
    frames = [
        Frame(_text(one, "filename", "abs_path", "file", "pathname"), _text(one, "function"))
        for one in (listed[::-1] if isinstance(listed, list) else [error])
        if isinstance(one, dict) and one.get("in_app") is not False
    ]
    return [frame for frame in frames if frame.file]


def _own_fingerprint(event: Foreign) -> str:
    given = str(event.get("fingerprint") or "")
    return "" if "{{" in given else given  # Sentry's placeholder for its own grouping.


def _text(fields: Foreign, *keys: str) -> str:
    for key in keys:
        value = fields.get(key)
        if isinstance(value, list) and all(isinstance(line, str) for line in value):
            value = "\n".join(line.rstrip("\n") for line in value)
        if isinstance(value, str) and value.strip():
            return value
    return ""


def import_errors(target: Target, path: str, limit: int) -> ImportReport:
    if path.lower().removesuffix(".gz").endswith(_TABLES):  # Its quoting would garble a traceback.
        raise SignalsError(f"{path}: a table is not read. Export a log, JSON or JSON Lines.")
    log = ErrorLog()
    log.read(path)
    if log.looks_binary and not log.groups:
        raise SignalsError(
            f"{path}: not a text file in UTF-8. Name a log, or JSON or JSON Lines events."
        )
    skipped = list(_what_was_skipped(path, log))
    if skipped and not log.groups:
        raise SignalsError(" ".join(skipped))
    report = ImportReport(_TYPE, "distinct error", len(log.groups))
    report.problems = [*skipped, *_notes(path, log, limit)]
    frequent = sorted(log.groups.items(), key=lambda item: -item[1].count)[:limit]
    report.skipped = report.found - len(frequent)
    source = "standard input" if path == "-" else os.path.basename(path)
    target.add([_lesson(target, source, *item) for item in frequent], report)
    return report


def _what_was_skipped(path: str, log: ErrorLog) -> Iterator[str]:
    if log.damaged_lines:
        yield f"{path}: skipped {plural(log.damaged_lines, 'line')} of damaged JSON."
    if log.long_lines:
        yield f"{path}: skipped {plural(log.long_lines, 'line')} over the limit of 1 MiB."
    if log.undecoded:
        yield (
            f"{path}: skipped {plural(log.undecoded, 'error')} whose text is not in UTF-8. Save the"
            " file as UTF-8, as with `iconv -f windows-1252 -t utf-8`, and import it again."
        )


def _notes(path: str, log: ErrorLog, limit: int) -> Iterator[str]:
    if not log.groups:
        yield (
            f"{path}: found no traceback, and no JSON event at the level of an error. JSON that"
            " spans lines must start the file, with no comment or code fence before it."
        )
    if len(log.groups) > limit:
        yield f"Only the {limit:,} most frequent errors are kept. --limit keeps more."
    if log.overflow:
        yield f"After {MOST_GROUPS:,} kinds, {log.overflow:,} errors were not counted."


def _lesson(target: Target, source: str, fingerprint: str, group: ErrorGroup) -> Lesson:
    project = target.project
    crash = group.sample
    found = {frame: _in_project(project, frame.file) for frame in crash.frames}
    ours = [(path, frame.function) for frame, path in found.items() if path]
    paths = [path for path, _ in ours] or [masked_line(one.file) for one in crash.frames]
    kind = re.split(r"[.:$]", crash.type)[-1]
    kind = kind if re.fullmatch(_CLASS_NAME, kind) and redact(kind) == kind else ""
    headline = redact(": ".join(filter(None, (crash.type, crash.message))))
    sample = clip(redact(printable(crash.text)), _LONGEST_DETAILS)
    return Lesson(
        target.lesson_id(_TYPE, fingerprint),
        _TYPE,
        summary=one_line(headline, 160),
        learning=_learning(project, kind, *ours[0]) if ours else "",
        status=ACTIVE if ours and group.count >= _TIMES_TO_RECUR else CANDIDATE,
        source=source,
        timestamp=clock.iso(group.last_time or time.time()),
        details=f"Seen {plural(group.count, 'time')}. The first:\n{sample}",
        relevance_tags=["production", *filter(None, [kind.lower()])],
        affected_files=list(dict.fromkeys(paths))[:_MOST_FILES],
    )


def _learning(project: str, kind: str, path: str, function: str) -> str:
    """Return what Claude is told of the error.

    A log can be forged, so it lends only a class name and names that the project bears out.
    """
    name = re.split(r"[.#]", function)[-1]
    is_real = name.isidentifier() and name in files.read_text(os.path.join(project, path))
    where = f"`{name}` in {path}" if is_real else path
    what = f"`{kind}`" if kind else "an error"
    return f"{where} has failed in production with {what}. When you change it, handle that case."


def _in_project(project: str, file: str) -> str:
    """Return the project's file with the longest end in common: servers keep it elsewhere."""
    parts = [part for part in re.split(r"[/\\]", file[-500:]) if part not in ("", ".", "..")]
    for start in range(len(parts)):
        for folder in _SOURCE_FOLDERS:
            path = os.path.join(folder, *parts[start:])
            if is_plain_name(path) and os.path.isfile(os.path.join(project, path)):
                return path
    return ""
