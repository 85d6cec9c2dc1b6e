"""Write the active lessons into the snapshot, in the form that each hook needs."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import asdict

from claude_signals.base import files
from claude_signals.base.exchange import snapshot
from claude_signals.base.redaction import redact
from claude_signals.base.text import one_line
from claude_signals.detect.command_error.words import guard_for
from claude_signals.detect.findings import Session
from claude_signals.detect.kind import AtStart, BeforeCommand, OnError, OnFile, Trigger
from claude_signals.lessons import library
from claude_signals.lessons.lesson import ACTIVE, GLOBAL, LONGEST_LESSON, Lesson
from claude_signals.patterns import catalog
from claude_signals.patterns.pattern import Pattern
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
        patterns = catalog.stored(store)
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
    """Each kind of trigger has a part of its own, so that a hook reads only what it can match."""
    briefing, hints, by_file, guards = [], {}, [], []
    for lesson in sorted(lessons, key=lambda one: one.timestamp, reverse=True):
        pattern = patterns.get(lesson.pattern or "")
        text = one_line(redact(lesson.learning), LONGEST_LESSON)
        entry = {"id": lesson.id, "pattern": lesson.pattern, "text": text, "is_vetted": True}
        reminding = {**entry, "reminder": _reminder(lesson, text)}
        for trigger in triggers_of(lesson, pattern):
            if isinstance(trigger, AtStart):
                briefing.append({**entry, **_relevance(lesson, pattern, sessions)})
            elif isinstance(trigger, OnError):
                hints[trigger.fingerprint] = reminding
            elif isinstance(trigger, OnFile):
                by_file.append({**entry, **asdict(trigger)})
            else:
                guards.append({**reminding, **asdict(trigger)})
    snapshot.publish("hints", project, hints)
    for part, entries in (("briefing", briefing), ("files", by_file), ("guards", guards)):
        snapshot.publish(part, project, {"lessons": entries} if entries else {})
    stamp = snapshot.lessons_stamp(project)
    snapshot.publish("lessons", project, {"stamp": stamp} if stamp else {})


def triggers_of(lesson: Lesson, pattern: Pattern | None) -> Iterator[Trigger]:
    """Those that its pattern's kind gives it, and those that its own file asks for."""
    yield from (pattern and pattern.triggers) or [AtStart()]
    if lesson.affected_files:
        yield OnFile(lesson.affected_files)
    if lesson.guard and (guard := guard_of(lesson, pattern)):
        yield guard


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


def guard_of(lesson: Lesson, pattern: Pattern | None) -> BeforeCommand | None:
    """What a guard on this lesson refuses: the command that its file names, or its pattern's."""
    remedy = lesson.remedy or {}
    failed = remedy.get("failed", "")
    if pattern and failed in ("", pattern.remedy and pattern.remedy.failed):
        return pattern.guard
    return guard_for(failed, remedy.get("worked", ""))
