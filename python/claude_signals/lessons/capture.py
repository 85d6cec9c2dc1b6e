"""Turn what a scan found into lesson files, without ever undoing what a person did to them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from claude_signals import announcements, projects
from claude_signals.config import Config
from claude_signals.detect.findings import Session
from claude_signals.lessons import backtest, library, proposals, standing
from claude_signals.lessons.lesson import ACTIVE, RETIRED, Lesson
from claude_signals.lessons.library import Shelf
from claude_signals.patterns.pattern import Pattern
from claude_signals.store.store import Store
from claude_signals.text import one_line

RECORDED = "manual"  # The source of a lesson that the person recorded.
_CAUSE_IS_GONE = "the line that caused it is gone"


def capture(
    store: Store, config: Config, project: str, sessions: list[Session], patterns: list[Pattern]
) -> None:
    errors = [pattern for pattern in patterns if pattern.is_error]
    replays = [standing.replay(pattern, sessions) for pattern in errors]
    backtest.save(store, project, {one.id: replay[1] for one, replay in zip(errors, replays)})
    if not config["memory.enabled"]:
        return
    proposed = [
        *_asked_for(store, project),
        *proposals.from_rules(project, sessions),
        *proposals.from_checks(project, sessions),
    ]
    shelf = library.read(store, project)
    for pattern, (held, _) in zip(errors, replays):
        if lesson := proposals.from_pattern(pattern, held):
            proposed.append(_unless_cause_is_gone(store, lesson, pattern))
    scope = projects.scope_of(project, config["scope_rules.pai_paths"])
    muted = store.switched_on("mute")
    for lesson in {one.id: one for one in reversed(proposed)}.values():
        lesson.project, lesson.scope = project, scope
        is_moot = lesson.status == RETIRED or lesson.pattern in muted
        if _add_or_update(store, shelf, library.redacted(lesson)) and not is_moot:
            _announce(lesson)
        elif is_moot and announcements.was_posted(lesson.id):
            announcements.withdraw(lesson.id)


def _asked_for(store: Store, project: str) -> Iterator[Lesson]:
    """By the Stop hook or a retrospective."""
    for decision in store.decisions("lesson", project=project):
        text, source = decision.data["text"], decision.data["source"]
        lesson = proposals.manual(project, text, source, decision.time)
        lesson.id = decision.subject
        yield lesson


def _unless_cause_is_gone(store: Store, lesson: Lesson, pattern: Pattern) -> Lesson:
    """An error that comes back without its cause had another, so the lesson holds again."""
    noted = store.decisions("cause", lesson.id)
    was_cited = bool(noted) and noted[-1].data["cited"]
    if pattern.causes and not was_cited:
        store.decide("cause", lesson.id, pattern.project, cited=True)
    elif was_cited and not pattern.causes and os.path.isdir(pattern.project):
        store.decide("cause", lesson.id, pattern.project, cited=False, hits=len(pattern.episodes))
        noted = store.decisions("cause", lesson.id)
    if noted and not pattern.causes and noted[-1].data.get("hits", -1) >= len(pattern.episodes):
        lesson.status, lesson.retired_because = RETIRED, _CAUSE_IS_GONE
    return lesson


def _add_or_update(store: Store, shelf: Shelf, proposed: Lesson) -> bool:
    """True if the lesson is now active. A field that a person changed is theirs from then on."""
    current = shelf.lessons.get(proposed.id)
    if current is None:
        return library.add(store, proposed) and proposed.status == ACTIVE
    written = library.as_last_written(store, current.id)
    if not written:  # A scan was killed just after it wrote the file, or the database was lost.
        library.note_written(store, proposed, vars(proposed))
        return current.status == ACTIVE
    if written.get("source") == RECORDED:  # A correction in the same words has the same id.
        return False
    changes: dict[str, Any] = {}
    for owner, followers in library.KEPT_CURRENT.items():
        if getattr(current, owner) == written.get(owner):
            for name in (owner, *followers):
                if getattr(current, name) == written.get(name) != getattr(proposed, name):
                    changes[name] = getattr(proposed, name)
    if changes:
        library.amend(store, shelf.paths[current.id], current, **changes)
        library.note_written(store, current, changes)
    return changes.get("status") == ACTIVE


def _announce(lesson: Lesson) -> None:
    if lesson.source != "compound":  # That hook has told the person already.
        learning = one_line(lesson.learning, 220)
        message = f"Signals learned: {learning} (undo: /signals:forget {lesson.id})"
        announcements.post(lesson.id, message, lesson.project)
