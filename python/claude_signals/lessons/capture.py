"""Work out what a scan should do to the lesson files, without undoing what a person did to them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from claude_signals.base import projects
from claude_signals.base.settings.config import Config
from claude_signals.detect.findings import Session
from claude_signals.detect.kinds import KINDS
from claude_signals.lessons import ids, library, proposals
from claude_signals.lessons.delivery import regating
from claude_signals.lessons.lesson import ACTIVE, CANDIDATE, GLOBAL, RETIRED, Lesson
from claude_signals.lessons.library import Fields, LessonFiles
from claude_signals.patterns.pattern import Pattern
from claude_signals.store.store import Store

RECORDED = "manual"  # The source of a lesson that the person recorded.
CAUSE = "cause"  # A kind of decision: a line was first cited for a pattern, or was gone.

_CAUSE_IS_GONE = "the line that caused it is gone"
_NO_EVIDENCE = "the history does not show that its remedy is what worked"


class Update(NamedTuple):
    lesson: Lesson  # As it will be.
    changes: Fields
    path: str  # Empty for a new lesson.
    was: str  # Its status until now.


def cause_changes(store: Store, patterns: Sequence[Pattern]) -> Iterator[tuple[str, Fields]]:
    """For each lesson whose cause has just appeared or gone: its id, and what to note."""
    for pattern in (one for one in patterns if one.advice):
        lesson_id = ids.for_pattern(pattern.id)
        noted = store.decisions(CAUSE, lesson_id)
        was_cited = bool(noted) and noted[-1].data["cited"]
        if pattern.causes and not was_cited:
            yield lesson_id, {"cited": True}
        elif was_cited and not pattern.causes and os.path.isdir(pattern.project):
            yield lesson_id, {"cited": False, "hits": len(pattern.occurrences)}


def updates(
    store: Store,
    config: Config,
    project: str,
    sessions: Sequence[Session],
    patterns: Sequence[Pattern],
) -> list[Update]:
    """The lessons to write, and the fields to change in those that exist."""
    files = library.read(store, project)
    proposed = [
        *_asked_for(store, project),
        *proposals.from_rules(project, sessions),
        *proposals.from_checks(project, sessions),
        *_from_patterns(store, patterns, files),
    ]
    scope = projects.scope_of(project, config["scope_rules.pai_paths"])
    by_id = {}
    for lesson in reversed(proposed):
        placed = replace(lesson, project=project, scope=scope)
        by_id[lesson.id] = library.redacted(replace(placed, id=library.first_id(store, placed)))
    found = [_update(store, files, lesson) for lesson in by_id.values()]
    kept_current = {one.id for one in by_id.values() if one.source != "retro"}
    pattern_ids = {pattern.id for pattern in patterns}
    left_over = (lesson for lesson in files.lessons.values() if lesson.id not in kept_current)
    found += [_held(store, files, one, one.pattern in pattern_ids) for one in left_over]
    return [update for update in found if update]


def _asked_for(store: Store, project: str) -> Iterator[Lesson]:
    """The lessons that the Stop hook or a retrospective asked for."""
    for decision in store.decisions("lesson", project=project):
        text, source = decision.data["text"], decision.data["source"]
        yield replace(proposals.manual(project, text, source, decision.time), id=decision.subject)


def _from_patterns(
    store: Store, patterns: Sequence[Pattern], files: LessonFiles
) -> Iterator[Lesson]:
    for pattern in patterns:
        advice = pattern.advice
        if advice and (ids.for_pattern(pattern.id) in files.lessons or not advice.only_updates):
            lesson = proposals.from_pattern(pattern, advice)
            is_over = _has_lost_its_cause(store, lesson, pattern)
            yield (
                replace(lesson, status=RETIRED, retired_because=_CAUSE_IS_GONE)
                if is_over
                else lesson
            )


def _has_lost_its_cause(store: Store, lesson: Lesson, pattern: Pattern) -> bool:
    """An error that comes back without its cause had another, so its lesson holds again."""
    noted = [] if pattern.causes else store.decisions(CAUSE, lesson.id)
    return bool(noted) and noted[-1].data.get("hits", -1) >= len(pattern.occurrences)


def _update(store: Store, files: LessonFiles, proposed: Lesson) -> Update | None:
    """What to write of a proposed lesson. A field that a person changed is theirs from then on."""
    current = files.lessons.get(proposed.id)
    written = library.as_last_written(store, proposed.id)
    if current is None or not written:
        # A file without a note was written just before a kill, or has outlived the database.
        return None if written else Update(proposed, vars(proposed), "", "")
    if _stays_as_it_is(current, written, proposed):
        return None
    changes: Fields = {}
    for owner, followers in library.KEPT_CURRENT.items():
        if getattr(current, owner) == written.get(owner):
            for name in (owner, *followers):
                was = written.get(name, "" if name == "held_because" else None)
                if getattr(current, name) == was != getattr(proposed, name):
                    changes[name] = getattr(proposed, name)
    return _amended(files, current, changes)


def _amended(files: LessonFiles, lesson: Lesson, changes: Fields) -> Update | None:
    if all(getattr(lesson, name) == value for name, value in changes.items()):
        return None
    return Update(replace(lesson, **changes), changes, files.paths[lesson.id], lesson.status)


def _stays_as_it_is(current: Lesson, written: Fields, proposed: Lesson) -> bool:
    # A correction has the id of a recorded lesson in the same words. A retro's words never change.
    if written.get("source") == RECORDED or proposed.source == "retro":
        return True
    # The person stands behind these words, and none that wait for them may take their place.
    is_demotion = (current.status, proposed.status) == (ACTIVE, CANDIDATE)
    return is_demotion and _is_the_persons(current, written)


def _is_the_persons(lesson: Lesson, written: Fields) -> bool:
    """Whether they have edited its text or status, guarded it or made it global."""
    is_edited = any(getattr(lesson, name) != written.get(name) for name in ("learning", "status"))
    return is_edited or lesson.guard or lesson.scope == GLOBAL


def _held(store: Store, files: LessonFiles, lesson: Lesson, has_pattern: bool) -> Update | None:
    """Put an inferred lesson that nothing keeps current through the gate, as it reads."""
    is_inferred = lesson.type in (*KINDS, "ci_failure") or lesson.source == "retro"
    written = library.as_last_written(store, lesson.id) if is_inferred else {}
    if not written or lesson.status == RETIRED or _is_the_persons(lesson, written):
        return None
    remedy = lesson.remedy or {}
    failed, worked = remedy.get("failed", ""), remedy.get("worked", "")
    kind = "".join(lesson.relevance_tags[-1:])
    reason = regating.why_held(lesson.learning, failed, worked, kind, lesson.project)
    if has_pattern and remedy:
        reason = reason or _NO_EVIDENCE
    return _amended(files, lesson, {"status": CANDIDATE, "held_because": reason} if reason else {})
