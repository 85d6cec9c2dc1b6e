"""Write the active lessons into the snapshot, in the form that each hook needs."""

from __future__ import annotations

import math
import os
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

from msgspec.structs import asdict

from claude_signals.base import instructions
from claude_signals.base.exchange import announcements, snapshot
from claude_signals.base.install import invocation
from claude_signals.base.redaction import masked_line
from claude_signals.base.text import plural, short_hash
from claude_signals.detect.command_error.guards import guard_for
from claude_signals.detect.findings import Session
from claude_signals.detect.kind import AtStart, BeforeCommand, OnError, OnFile, Trigger
from claude_signals.lessons import codify, expiry, library, own_remedies
from claude_signals.lessons.delivery.context import LISTS, publish_flags
from claude_signals.lessons.lesson import ACTIVE, GLOBAL, LONGEST_LESSON, Lesson
from claude_signals.lessons.library import LessonFiles
from claude_signals.patterns import catalog
from claude_signals.patterns.pattern import Pattern
from claude_signals.store.store import Store

if TYPE_CHECKING:
    from claude_signals.lessons.delivery.context import Entry

_WORDS_QUOTED = 8
_OWN_WEIGHT = 3.0
_WEIGHTS = {"claude": 2.0, "recurring_error": 1.5}
_SESSIONS_TO_LOSE_A_POINT = 50


def publish(
    store: Store, project: str, sessions: Sequence[Session], patterns: Sequence[Pattern]
) -> None:
    found = library.read(store, project)
    lessons = [one for one in _deliverable(store, found.lessons.values()) if one.scope != GLOBAL]
    parts = _parts(store, lessons, patterns, sessions)
    parts.hints = _silenced(store, found, patterns) | parts.hints
    _write(project, parts)
    _announce_outdated_block(store, project, found)
    _announce_outdated_cures(store, project, found, patterns)


def _announce_outdated_block(store: Store, project: str, found: LessonFiles) -> None:
    """Claude goes on reading what `codify` wrote, and only the person may change that file."""
    lines = codify.outdated_in(project, found.lessons.values(), store.switched_on("forget"))
    key = f"codified-{short_hash(project, *lines)}"
    announcements.withdraw_others("codified-", [key], project)
    if lines:
        name = instructions.file_in_force(project)
        message = f"{name} still holds {plural(len(lines), 'lesson')} that Signals has withdrawn or"
        message += f" changed. To update it: {invocation.command('lessons codify --write')}"
        announcements.post(key, message, project, [os.path.join(project, name)])


def _announce_outdated_cures(
    store: Store, project: str, found: LessonFiles, patterns: Sequence[Pattern]
) -> None:
    """A line that a cure added is read in every session too, whatever becomes of its lesson."""
    applied = [one for one in patterns if one.is_cure_applied]
    with_a_line = [one for one in applied if one.cure and one.cure.kind == "instruction"]
    stances = own_remedies.stances(store, found, with_a_line) if with_a_line else {}
    news = {}
    for pattern in with_a_line:
        word, reason = stances[pattern.id].word, ""
        if word == own_remedies.Word.WITHDRAWN:
            reason = "you withdrew its lesson"
        elif word == own_remedies.Word.NOTHING and pattern.advice:
            reason = pattern.advice.retired_because
        if reason:
            undo = invocation.command(f"apply --undo {pattern.id}")
            message = f"A line that Signals added for Claude no longer holds: {reason}."
            news[f"cured-{pattern.id}"] = f"{message} To take it out: {undo}"
    announcements.withdraw_others("cured-", news, project)
    for key, message in news.items():
        announcements.post(key, message, project)


def publish_global(store: Store) -> None:
    """Global lessons may lie in any project's folder: making one global only edits its scope."""
    lessons = _deliverable(store, library.read_global(store))
    _write("", _parts(store, lessons, catalog.stored(store) if lessons else [], ()))
    publish_flags()


def _deliverable(store: Store, lessons: Iterable[Lesson]) -> list[Lesson]:
    muted = store.switched_on("mute")
    return [
        one for one in lessons if one.status == ACTIVE and one.learning and one.pattern not in muted
    ]


@dataclass
class _Parts:
    """Each kind of trigger has a part of its own, so that a hook reads only what it can match."""

    hints: dict[str, Entry] = field(default_factory=dict)  # By the error's fingerprint.
    lists: dict[str, list[Entry]] = field(default_factory=lambda: {name: [] for name in LISTS})


def _parts(
    store: Store, lessons: list[Lesson], patterns: Sequence[Pattern], sessions: Sequence[Session]
) -> _Parts:
    by_id = {pattern.id: pattern for pattern in patterns}
    starts = sorted(session.started for session in sessions)
    parts = _Parts()
    for lesson in sorted(lessons, key=lambda one: one.timestamp, reverse=True):
        pattern = by_id.get(lesson.pattern or "")
        entry = _entry(store, lesson, pattern)
        reminding = entry | {"reminder": _reminder(entry["text"], pattern)}
        for trigger in _triggers_of(lesson, pattern):
            fields = cast("Entry", asdict(trigger))
            if isinstance(trigger, AtStart):
                parts.lists["briefing"].append(entry | _relevance(lesson, pattern, starts))
            elif isinstance(trigger, OnError):
                is_own = bool(pattern and pattern.remedy and pattern.remedy.is_own)
                parts.hints[trigger.fingerprint] = reminding | fields | {"is_own": is_own}
            elif isinstance(trigger, OnFile):
                parts.lists["files"].append(entry | fields)
            else:
                part = "commits" if trigger.unless_checked else "guards"
                parts.lists[part].append(reminding | fields)
    return parts


def _entry(store: Store, lesson: Lesson, pattern: Pattern | None) -> Entry:
    text = masked_line(lesson.learning, LONGEST_LESSON)
    entry: Entry = {"id": lesson.id, "pattern": lesson.pattern, "text": text, "is_vetted": True}
    rests_on = pattern.advice.rests_on if pattern and pattern.advice else _only_file(lesson)
    if rests_on and not library.is_the_persons(lesson, library.as_last_written(store, lesson.id)):
        entry["rests_on"] = rests_on
    return entry


def _only_file(lesson: Lesson) -> dict[str, bool]:
    """Return the one file that a lesson is about, so that hooks can see it go before any scan."""
    named = expiry.files_behind(lesson)
    return {named[0]: True} if len(named) == 1 and os.path.exists(named[0]) else {}


def _silenced(store: Store, found: LessonFiles, patterns: Sequence[Pattern]) -> dict[str, Entry]:
    """Return an empty hint for each error of which the person wants nothing said."""
    stances = own_remedies.stances(store, found, patterns)
    muted = store.switched_on("mute")
    return {
        trigger.fingerprint: {
            "id": stances[pattern.id].lesson_id,
            "pattern": pattern.id,
            "text": "",
            "is_vetted": True,
        }
        for pattern in patterns
        if pattern.id in muted or stances[pattern.id].word == own_remedies.Word.WITHDRAWN
        for trigger in pattern.triggers
        if isinstance(trigger, OnError)
    }


def _write(project: str, parts: _Parts) -> None:
    snapshot.publish("hints", project, parts.hints)
    for name, entries in parts.lists.items():
        snapshot.publish(name, project, {"lessons": entries} if entries else {})
    stamp = snapshot.lessons_stamp(project)
    snapshot.publish("lessons", project, {"stamp": stamp} if stamp else {})


def _triggers_of(lesson: Lesson, pattern: Pattern | None) -> list[Trigger]:
    """Return those that its pattern's kind gives it, and those that its own file asks for."""
    triggers: list[Trigger] = list((pattern and pattern.triggers) or [AtStart()])
    if lesson.affected_files:
        triggers.append(OnFile(lesson.affected_files))
    if pattern and pattern.is_cured:
        triggers = [one for one in triggers if not isinstance(one, (AtStart, OnFile))]
    if lesson.guard and (guard := guard_of(lesson, pattern)):
        triggers.append(guard)
    return triggers


def _reminder(text: str, pattern: Pattern | None) -> str:
    """Return the remedy in other words, for a context that already holds the text."""
    is_as_advised = pattern and pattern.advice and pattern.advice.text == text
    remedy = pattern.remedy if pattern and is_as_advised else None
    if remedy and remedy.change != text and remedy.change.lower() in text.lower():
        if remedy.is_in_sentences:
            return remedy.change
        has_example = bool(remedy.example) and remedy.example in text
        return f"What works is to {remedy.in_words() if has_example else remedy.change}."
    opening = text.split()[: min(len(text.split()) // 2 + 1, _WORDS_QUOTED)]
    return f'Follow the lesson above that begins "{" ".join(opening)} …".'


def _relevance(lesson: Lesson, pattern: Pattern | None, starts: list[float]) -> Entry:
    """Return what ranks it in the briefing. `starts` are those of the project's sessions."""
    weight = _OWN_WEIGHT if lesson.is_personal else _WEIGHTS.get(lesson.type, 1.0)
    if pattern:
        sessions_since = len(starts) - bisect_right(starts, pattern.last_seen)
        weight += math.log2(pattern.frequency) - min(sessions_since / _SESSIONS_TO_LOSE_A_POINT, 2)
    return {
        "weight": round(weight, 1),
        "is_personal": lesson.is_personal,
        "tags": lesson.relevance_tags,
        "files": lesson.affected_files,
        "phase": lesson.phase,
    }


def guard_of(lesson: Lesson, pattern: Pattern | None) -> BeforeCommand | None:
    """Return what a guard on it refuses: the command that its file names, or its pattern's."""
    remedy = lesson.remedy or {}
    failed = remedy.get("failed", "")
    if pattern and failed in ("", pattern.command, pattern.remedy and pattern.remedy.failed):
        return pattern.guard
    return guard_for(failed, remedy.get("worked", ""))
