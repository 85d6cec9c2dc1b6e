"""Turn what a scan found into lesson files, without ever undoing what a person did to them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from claude_signals.base import projects
from claude_signals.base.exchange import announcements
from claude_signals.base.install import invocation
from claude_signals.base.settings.config import Config
from claude_signals.base.text import one_line, plural, short_hash
from claude_signals.detect.findings import Session
from claude_signals.lessons import backtest, library, proposals, standing
from claude_signals.lessons.delivery import regating
from claude_signals.lessons.lesson import ACTIVE, CANDIDATE, GLOBAL, RETIRED, Lesson
from claude_signals.lessons.library import LessonFiles
from claude_signals.patterns.pattern import Pattern
from claude_signals.store.store import Store

RECORDED = "manual"  # The source of a lesson that the person recorded.
_CAUSE_IS_GONE = "the line that caused it is gone"
_OBJECTED = "you objected to its remedy"
_NO_EVIDENCE = "the history does not show that its remedy is what worked"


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
    were_active = [lesson for lesson in shelf.lessons.values() if lesson.status == ACTIVE]
    _hold_what_is_left_over(store, shelf, {one.id for one in proposed}, errors)
    for lesson in {one.id: one for one in reversed(proposed)}.values():
        lesson.project, lesson.scope = project, scope
        lesson.id = library.first_id(store, lesson)
        is_moot = lesson.status == RETIRED or lesson.pattern in muted
        if _add_or_update(store, shelf, library.redacted(lesson)) and not is_moot:
            _announce(lesson)
        elif is_moot and announcements.was_posted(lesson.id):
            announcements.withdraw(lesson.id)
    _announce_held(project, [one for one in were_active if one.status == CANDIDATE])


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
        store.decide(
            "cause", lesson.id, pattern.project, cited=False, hits=len(pattern.occurrences)
        )
        noted = store.decisions("cause", lesson.id)
    if noted and not pattern.causes and noted[-1].data.get("hits", -1) >= len(pattern.occurrences):
        lesson.status, lesson.retired_because = RETIRED, _CAUSE_IS_GONE
    return lesson


def _hold_what_is_left_over(
    store: Store, shelf: LessonFiles, proposed_ids: set[str], errors: list[Pattern]
) -> None:
    """Gate the inferred lessons that nothing proposes any more, and drop those objected to."""
    patterns = {pattern.id: pattern for pattern in errors}
    for lesson in shelf.lessons.values():
        is_inferred = lesson.type in ("recurring_error", "ci_failure") or lesson.source == "retro"
        is_left_over = lesson.id not in proposed_ids or lesson.source == "retro"
        if not (is_inferred and is_left_over) or lesson.status == RETIRED:
            continue
        written = library.as_last_written(store, lesson.id)
        if not written or _is_the_persons(lesson, written):
            continue
        pattern = patterns.get(lesson.pattern or "")
        changes = _changes_for_left_over(lesson, pattern)
        if any(getattr(lesson, name) != value for name, value in changes.items()):
            library.amend(store, shelf.paths[lesson.id], lesson, **changes)
            library.note_written(store, lesson, changes)
            announcements.withdraw(lesson.id)


def _changes_for_left_over(lesson: Lesson, pattern: Pattern | None) -> dict[str, Any]:
    if pattern and any(occurrence.had_remedy for occurrence in pattern.occurrences):
        learning = proposals.without_remedy(pattern)
        return {
            "status": RETIRED,
            "retired_because": _OBJECTED,
            "learning": learning,
            "remedy": None,
        }
    remedy = lesson.remedy or {}
    kind = "".join(lesson.relevance_tags[-1:])
    failed, worked = remedy.get("failed", ""), remedy.get("worked", "")
    reason = regating.why_held(lesson.learning, failed, worked, kind, lesson.project)
    if pattern and remedy:
        reason = reason or _NO_EVIDENCE
    return {"status": CANDIDATE, "held_because": reason} if reason else {}


def _is_the_persons(lesson: Lesson, written: dict[str, Any]) -> bool:
    """Whether they have edited its text or status, guarded it or made it global."""
    is_edited = any(getattr(lesson, name) != written.get(name) for name in ("learning", "status"))
    return is_edited or lesson.guard or lesson.scope == GLOBAL


def _stays_as_it_is(current: Lesson, written: dict[str, Any], proposed: Lesson) -> bool:
    if written.get("source") == RECORDED:  # A correction in the same words has the same id.
        return True
    if proposed.source == "retro":  # Its words never change, so neither does the gate's answer.
        return bool(current.held_because)
    # The person stands behind these words, and none that wait for them may take their place.
    is_demotion = (current.status, proposed.status) == (ACTIVE, CANDIDATE)
    return is_demotion and _is_the_persons(current, written)


def _add_or_update(store: Store, shelf: LessonFiles, proposed: Lesson) -> bool:
    """True if the lesson is now active. A field that a person changed is theirs from then on."""
    current = shelf.lessons.get(proposed.id)
    if current is None:
        return library.add(store, proposed) and proposed.status == ACTIVE
    written = library.as_last_written(store, current.id)
    if not written:  # A scan was killed just after it wrote the file, or the database was lost.
        library.note_written(store, proposed, vars(proposed))
        return current.status == ACTIVE
    if _stays_as_it_is(current, written, proposed):
        return False
    changes: dict[str, Any] = {}
    for owner, followers in library.KEPT_CURRENT.items():
        if getattr(current, owner) == written.get(owner):
            for name in (owner, *followers):
                was = written.get(name, "" if name == "held_because" else None)
                if getattr(current, name) == was != getattr(proposed, name):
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


def _announce_held(project: str, held: list[Lesson]) -> None:
    ids = sorted(lesson.id for lesson in held if lesson.held_because)
    for lesson in held:
        announcements.withdraw(lesson.id)
    if ids:
        review = invocation.command("lessons --status candidate")
        message = (
            f"Signals stopped telling Claude {plural(len(ids), 'lesson')} not known to be safe."
            f" To review the candidates: {review}"
        )
        announcements.post(f"held-{short_hash(*ids)}", message, project)
