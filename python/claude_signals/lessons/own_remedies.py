"""Put the person's word on a remedy into its pattern, so that all who read the pattern have it.

The lesson's file is the only record of that word: they edit it, forget it, or `learn --for`.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from msgspec.structs import replace

from claude_signals.base.text import code_span, one_line
from claude_signals.detect.findings import Occurrence, Remedy
from claude_signals.detect.kind import Advice, Cure
from claude_signals.lessons import ids, library
from claude_signals.lessons.lesson import ACTIVE, LONGEST_LESSON, Lesson
from claude_signals.lessons.library import Fields, LessonFiles
from claude_signals.patterns import verdicts
from claude_signals.patterns.pattern import Pattern
from claude_signals.shell.names import without_wordy
from claude_signals.store.store import Store

_NO_REMEDY = "No remedy is known: the one that was found has been withdrawn. Mend the cause."


class Word(IntEnum):
    """What the person has done about a pattern's lesson. Of two lessons, the higher one speaks."""

    NOTHING = 0
    BACKED = 1  # Activated, guarded or made global.
    WITHDRAWN = 2  # Forgotten, deleted or switched off.
    REWRITTEN = 3


class Stance(NamedTuple):
    lesson_id: str
    word: Word


def applied(store: Store, project: str, patterns: Sequence[Pattern]) -> list[Pattern]:
    """Return the patterns with the person's remedies in place of the inferred ones."""
    files = library.read(store, project)
    by_pattern = stances(store, files, patterns)

    def as_wanted(pattern: Pattern) -> Pattern:
        lesson_id, word = by_pattern[pattern.id]
        if word == Word.REWRITTEN:
            written = library.as_last_written(store, lesson_id)
            return _with_own_remedy(pattern, files.lessons[lesson_id], written)
        return _without_remedy(pattern) if word == Word.WITHDRAWN else pattern

    return list(map(as_wanted, patterns))


def stances(store: Store, files: LessonFiles, patterns: Sequence[Pattern]) -> dict[str, Stance]:
    """Return, by pattern, the lesson that speaks for it. Patterns that merged bring several."""
    lesson_ids = {pattern.id: [ids.for_pattern(pattern.id)] for pattern in patterns}
    for old, now in verdicts.current_ids(store).items() if patterns else ():
        lesson_ids.get(now, []).append(ids.for_pattern(old))
    elsewhere = {one.id for one in library.read_global(store)} if patterns else set()
    elsewhere.update(map(library.name_of, files.broken))

    def stance(lesson_id: str) -> Stance:
        written = library.as_last_written(store, lesson_id)
        if lesson := files.lessons.get(lesson_id):
            return Stance(lesson_id, _word_on(lesson, written))
        is_gone = bool(written) and lesson_id not in elsewhere
        return Stance(lesson_id, Word.WITHDRAWN if is_gone else Word.NOTHING)

    return {
        pattern_id: max(map(stance, own), key=lambda one: one.word)
        for pattern_id, own in lesson_ids.items()
    }


def _word_on(lesson: Lesson, written: Fields) -> Word:
    was_switched_off = lesson.status not in (ACTIVE, written.get("status", lesson.status))
    if was_switched_off or not lesson.learning.strip():
        return Word.WITHDRAWN
    if library.has_own_words(lesson, written):
        return Word.REWRITTEN
    return Word.BACKED if written and library.is_the_persons(lesson, written) else Word.NOTHING


def as_lesson(pattern: Pattern, words: str) -> str:
    """Return a remedy as a lesson. Told at the start, it must say which error it is for."""
    return f"{_heading(pattern)}. {words}" if pattern.is_error else words


def _heading(pattern: Pattern) -> str:
    """A title may quote what a tool printed. One that opens our own advice does not."""
    if pattern.advice and pattern.advice.text.startswith(pattern.title):
        return pattern.title.rstrip(".")
    return f"{code_span(without_wordy(pattern.command), 90)} keeps failing"


def _with_own_remedy(pattern: Pattern, lesson: Lesson, written: Fields) -> Pattern:
    edited = library.edited_remedy(lesson, written)
    worked = edited.get("worked", "")
    change = edited.get("change") or (worked and f"run {code_span(worked)} instead")
    learning = one_line(lesson.learning, LONGEST_LESSON)
    if change and lesson.learning == written.get("learning"):
        learning = as_lesson(pattern, f"{change[0].upper()}{change[1:].rstrip('.')}.")
    elif not (change and learning.endswith(change)):
        change = _after_heading(learning, pattern, written.get("learning", ""))
    held_because = "" if lesson.status == ACTIVE else lesson.held_because
    remedy = Remedy(
        failed=pattern.remedy.failed if pattern.remedy else pattern.command,
        worked=worked,
        change=change,
        kind="own",
        key=lesson.id,
        held_because=held_because,
    )
    advice = replace(
        pattern.advice or Advice(text=""), text=learning, held_because=held_because, rests_on={}
    )
    if held_because:
        return replace(pattern, remedy=remedy, remedy_sessions=0, advice=advice)
    return replace(
        _without_remedy(pattern),
        remedy=remedy,
        fix=f"Edit {pattern.causes[0]}: {change}" if pattern.causes else change,
        is_understood=True,
        auto_fixable=pattern.auto_fixable,
        advice=replace(advice, status=lesson.status, retired_because=lesson.retired_because),
        cure=_cure(pattern, learning),
    )


def _after_heading(learning: str, pattern: Pattern, ours: str) -> str:
    """Return the lesson without the sentence that names the error, if the person left it in."""
    opening = re.match(r"(?:`[^`]*`|[^`])*?\. ", ours)
    headings = (f"{_heading(pattern)}. ", opening[0] if opening else "")
    rests = map(learning.removeprefix, headings if pattern.is_error else ())
    return min(rests, key=len, default=learning)


def _without_remedy(pattern: Pattern) -> Pattern:
    plain = replace(pattern, advice=None, cure=_cure(pattern, ""))
    if not pattern.remedy:
        return plain
    return replace(
        plain,
        remedy=None,
        remedy_sessions=0,
        fix=_NO_REMEDY,
        is_understood=bool(pattern.causes),
        auto_fixable=pattern.auto_fixable and bool(pattern.causes),
        occurrences=list(map(_without_what_worked, pattern.occurrences)),
    )


def _without_what_worked(one: Occurrence) -> Occurrence:
    return replace(one, failure=replace(one.failure, remedy=None)) if one.failure else one


def _cure(pattern: Pattern, learning: str) -> Cure | None:
    """Return its cure. One that would put the lesson into the instructions follows the lesson."""
    cure = pattern.cure
    if not cure or cure.kind != "instruction" or pattern.is_cure_applied:
        return cure
    return replace(cure, values={**cure.values, "line": learning}) if learning else None
