"""Write the active lessons into the snapshot, in the form that each hook needs."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from claude_signals.base import files
from claude_signals.base.exchange import snapshot
from claude_signals.base.redaction import redact
from claude_signals.base.text import one_line
from claude_signals.detect.findings import Session
from claude_signals.lessons import library
from claude_signals.lessons.lesson import ACTIVE, GLOBAL, LONGEST_LESSON, Lesson
from claude_signals.patterns.grouping import most_common
from claude_signals.patterns.pattern import Pattern
from claude_signals.shell import messages, syntax
from claude_signals.store.store import Store

_WORDS_QUOTED = 8
_WEIGHTS = {"manual": 3.0, "recurring_error": 1.5}
_SESSIONS_TO_LOSE_A_POINT = 50


def publish(
    store: Store, project: str, sessions: Sequence[Session], patterns: Sequence[Pattern]
) -> None:
    by_id = {pattern.id: pattern for pattern in patterns}
    lessons = _deliverable(store, library.read(store, project).lessons.values())
    _write(project, [one for one in lessons if one.scope != GLOBAL], by_id, sessions)


def publish_global(store: Store) -> None:
    """Global lessons may lie in any project's folder: making one global only edits its scope."""
    if lessons := _deliverable(store, library.read_global(store)):
        patterns = store.patterns(Pattern)
        _write("", lessons, {pattern.id: pattern for pattern in patterns}, ())
    else:
        _write("", [], {}, ())
    publish_flags()


def publish_flags() -> None:
    """What lets a shim see, without Python, that no project has work for it."""
    settings = [files.read_json(path).get("values", {}) for path in snapshot.everywhere("settings")]
    is_off = bool(settings) and not any(one.get("memory.enabled", True) for one in settings)
    snapshot.set_flag("memory-off", is_off)
    for part in ("briefing", "guards", "files"):
        snapshot.set_flag(part, not is_off and bool(snapshot.everywhere(part)))


def _deliverable(store: Store, lessons: Iterable[Lesson]) -> list[Lesson]:
    muted = store.switched_on("mute")
    return [
        one for one in lessons if one.status == ACTIVE and one.learning and one.pattern not in muted
    ]


def _write(
    project: str, lessons: list[Lesson], patterns: dict[str, Pattern], sessions: Sequence[Session]
) -> None:
    briefing, hints, by_file, guards = [], {}, [], []
    for lesson in sorted(lessons, key=lambda one: one.timestamp, reverse=True):
        pattern = patterns.get(lesson.pattern or "")
        text = one_line(redact(lesson.learning), LONGEST_LESSON)
        entry = {"id": lesson.id, "pattern": lesson.pattern, "text": text, "is_vetted": True}
        briefing.append({**entry, **_relevance(lesson, pattern, sessions)})
        if pattern:
            hints[pattern.subject] = {**entry, "reminder": _reminder(lesson, text)}
        if lesson.affected_files:
            by_file.append({**entry, "files": lesson.affected_files})
        if lesson.guard and (refused := guard_of(lesson, pattern)):
            guards.append({**entry, **refused, "reminder": _reminder(lesson, text)})
    snapshot.publish("hints", project, hints)
    for part, entries in (("briefing", briefing), ("files", by_file), ("guards", guards)):
        snapshot.publish(part, project, {"lessons": entries} if entries else {})
    stamp = snapshot.lessons_stamp(project)
    snapshot.publish("lessons", project, {"stamp": stamp} if stamp else {})


def _reminder(lesson: Lesson, text: str) -> str:
    """For a context that already holds the text. Our own remedy yields to a person's wording."""
    change = (lesson.remedy or {}).get("change", "")
    if change and change.lower() in text.lower():
        example = re.search(r": (`.+`) works\.$", text)
        return f"What works is to {change}{f', as in {example[1]}' if example else ''}."
    opening = text.split()[: min(len(text.split()) // 2 + 1, _WORDS_QUOTED)]
    return f'Follow the lesson above that begins "{" ".join(opening)} …".'


def _relevance(
    lesson: Lesson, pattern: Pattern | None, sessions: Sequence[Session]
) -> dict[str, Any]:
    weight = _WEIGHTS.get(lesson.type, 1.0)
    if pattern:
        sessions_since = sum(session.started > pattern.last_seen for session in sessions)
        weight += math.log2(pattern.frequency) - min(sessions_since / _SESSIONS_TO_LOSE_A_POINT, 2)
    return {
        "weight": round(weight, 1),
        "is_personal": lesson.type == "manual" and lesson.source != "retro",
        "tags": lesson.relevance_tags,
        "files": lesson.affected_files,
        "phase": lesson.phase,
    }


def guard_of(lesson: Lesson, pattern: Pattern | None) -> dict[str, list[str]] | None:
    """`words` make a step the known-bad one, unless the command has the first of `unless` too."""
    remedy = lesson.remedy or {}
    failed = remedy.get("failed") or (pattern.command if pattern else "")
    steps = syntax.parse(failed)
    if not steps or (pattern and pattern.kind == messages.MISSING_TOOL):
        return None
    occurrences = pattern.occurrences if pattern else []
    # The remedy for a `cd` that fails also names the command that was to follow it.
    step = steps[0] if most_common(one.program for one in occurrences) == "cd" else steps[-1]
    written = [word for word in step.written if "…" not in word and not syntax.is_assignment(word)]
    if not written:
        return None
    blamed = most_common(one.word for one in occurrences if one.word in written)
    words = list(dict.fromkeys((written[0], blamed))) if blamed else written
    before = {word for one in steps for word in one.written}
    added = [word for one in syntax.parse(remedy.get("worked", "")) for word in one.written]
    return {"words": words, "unless": [word for word in added if word not in before][:1]}
