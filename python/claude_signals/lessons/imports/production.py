"""Production errors, as lessons. What Claude is told is our own sentence, never the log's."""

from __future__ import annotations

import os
import re
import time

from claude_signals.base import clock, files
from claude_signals.base.errors import SignalsError
from claude_signals.base.redaction import redact
from claude_signals.base.text import clip, one_line, plural, printable, short_hash
from claude_signals.lessons import ids
from claude_signals.lessons.imports.error_logs import MOST_GROUPS, ErrorLog, Group
from claude_signals.lessons.imports.target import Report, Target
from claude_signals.lessons.lesson import ACTIVE, CANDIDATE, Lesson
from claude_signals.shell.names import is_plain_name

_TYPE = "production_error"
_TIMES_TO_RECUR = 2
_MOST_FILES = 5
_LONGEST_DETAILS = 3000
_SOURCE_FOLDERS = ("", "src", "src/main/java", "src/main/kotlin")
_CLASS_NAME = r"[A-Z][A-Za-z0-9]{2,39}|panic"


def import_errors(target: Target, path: str, limit: int) -> Report:
    log = ErrorLog()
    log.read(path)
    if log.looks_binary and not log.groups:
        raise SignalsError(f"{path}: not a text file. Name a log, or JSON or JSON Lines events.")
    report = Report(_TYPE, "distinct error", len(log.groups), problems=_problems(path, log, limit))
    if log.damaged_lines and not log.groups:
        raise SignalsError(" ".join(report.problems))
    frequent = sorted(log.groups.items(), key=lambda item: -item[1].count)[:limit]
    report.skipped = report.found - len(frequent)
    source = "standard input" if path == "-" else os.path.basename(path)
    target.add([_lesson(target.project, source, *item) for item in frequent], report)
    return report


def _problems(path: str, log: ErrorLog, limit: int) -> list[str]:
    problems = []
    if log.damaged_lines:
        problems.append(f"{path}: skipped {plural(log.damaged_lines, 'line')} of damaged JSON.")
    if not log.groups:
        problems.append(f"{path}: found no traceback, and no JSON event at the level of an error.")
    if len(log.groups) > limit:
        problems.append(f"Only the {limit:,} most frequent errors are kept. --limit keeps more.")
    if log.overflow:
        problems.append(f"After {MOST_GROUPS:,} kinds, {log.overflow:,} errors were not counted.")
    return problems


def _lesson(project: str, source: str, fingerprint: str, group: Group) -> Lesson:
    crash = group.sample
    found = {frame: _in_project(project, frame.file) for frame in crash.frames}
    ours = [(path, frame.function) for frame, path in found.items() if path]
    paths = [path for path, _ in ours] or [one_line(redact(one.file)) for one in crash.frames]
    kind = re.split(r"[.:$]", crash.type)[-1]
    kind = kind if re.fullmatch(_CLASS_NAME, kind) and redact(kind) == kind else ""
    headline = redact(": ".join(filter(None, (crash.type, crash.message))))
    sample = clip(redact(printable(crash.text)), _LONGEST_DETAILS)
    return Lesson(
        ids.PREFIX + short_hash(project, _TYPE, fingerprint),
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
    """A log can be forged, so it lends only a class name and names that the project bears out."""
    name = re.split(r"[.#]", function)[-1]
    is_real = name.isidentifier() and name in files.read_text(os.path.join(project, path))
    where = f"`{name}` in {path}" if is_real else path
    what = f"`{kind}`" if kind else "an error"
    return f"{where} has failed in production with {what}. When you change it, handle that case."


def _in_project(project: str, file: str) -> str:
    """The project's file with the longest end in common: servers run it from another folder."""
    parts = [part for part in re.split(r"[/\\]", file[-500:]) if part not in ("", ".", "..")]
    for start in range(len(parts)):
        for folder in _SOURCE_FOLDERS:
            path = os.path.join(folder, *parts[start:])
            if is_plain_name(path) and os.path.isfile(os.path.join(project, path)):
                return path
    return ""
