"""Work out what a scan should do to the lesson files, without undoing what a person did to them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import asdict, replace

from claude_signals.base import projects
from claude_signals.base.settings.config import Config
from claude_signals.detect.findings import Session
from claude_signals.detect.kinds import KINDS
from claude_signals.lessons import expiry, library, own_remedies, proposals
from claude_signals.lessons.delivery import regating
from claude_signals.lessons.lesson import ACTIVE, CANDIDATE, RECORDED, RETIRED, Lesson
from claude_signals.lessons.library import Fields, LessonFiles
from claude_signals.lessons.proposals import COMPOUND, CORRECTION, RETRO
from claude_signals.patterns import verdicts
from claude_signals.patterns.pattern import Pattern
from claude_signals.store.store import Store

_NO_EVIDENCE = "the history does not show that its remedy is what worked"
_STATUS = ("status", *library.KEPT_CURRENT["status"])
_RUN_FAILING = " more than once. Run it before editing"  # Release 0.1.0, of a failing check.


class Update(NamedTuple):
    lesson: Lesson  # As it will be.
    changes: Fields
    path: str  # Empty for a new lesson.
    was: str  # Its status until now.


def updates(
    store: Store,
    config: Config,
    project: str,
    sessions: Sequence[Session],
    patterns: Sequence[Pattern],
) -> list[Update]:
    """Return the lessons to write, and the fields to change in those that exist."""
    capture = _Capture(store, project, sessions, patterns)
    scope = projects.scope_of(project, config["scope_rules.pai_paths"])
    proposed: dict[str, Lesson] = {}
    for lesson in capture.proposals():
        lesson.project, lesson.scope = project, scope
        lesson.id = library.first_id(store, lesson)
        proposed.setdefault(lesson.id, library.redacted(lesson))
    left_over = (one for one in capture.files.lessons.values() if one.id not in proposed)
    found = (*map(capture.kept_current, proposed.values()), *map(capture.reviewed, left_over))
    return [update for update in found if update]


def was_told_ungated(store: Store, lesson: Lesson) -> bool:
    """Return whether release 0.1.0 last wrote this lesson, with a remedy that the gate holds."""
    written = library.as_last_written(store, lesson.id)
    if "held_because" in written or not isinstance(remedy := written.get("remedy"), dict):
        return False
    failed, worked = remedy.get("failed", ""), remedy.get("worked", "")
    kind = "".join(lesson.relevance_tags[-1:])
    return bool(regating.why_held(str(written["learning"]), failed, worked, kind, lesson.project))


class _Capture:
    """One project's lessons, beside what its history now shows."""

    def __init__(
        self, store: Store, project: str, sessions: Sequence[Session], patterns: Sequence[Pattern]
    ) -> None:
        self.files: LessonFiles = library.read(store, project)
        self._store = store
        self._project = project
        self._sessions = sessions
        self._patterns = {pattern.id: pattern for pattern in patterns}
        self._stances = own_remedies.stances(store, self.files, patterns)
        self._current_ids = verdicts.current_ids(store)
        self._expiry = expiry.Expiry(store, project, sessions)

    def proposals(self) -> Iterator[Lesson]:
        yield from self._asked_for()
        yield from proposals.from_rules(
            self._project, self._sessions, self.files.lessons, self._known_id
        )
        yield from proposals.from_checks(self._project, self._sessions)
        for pattern in self._patterns.values():
            advice, lesson_id = pattern.advice, self._stances[pattern.id].lesson_id
            if advice and (lesson_id in self.files.lessons or not advice.only_updates):
                yield proposals.from_pattern(lesson_id, pattern, advice)

    def _asked_for(self) -> Iterator[Lesson]:
        """Yield the new lessons that the Stop hook or a retrospective asked for."""
        for asked in self._store.decisions("lesson", project=self._project):
            text, source = asked.data["text"], asked.data["source"]
            if source == COMPOUND:
                session_id = asked.data.get("session_id", "")
                lesson = proposals.from_claude(self._project, text, session_id, asked.time)
            else:
                lesson = proposals.manual(self._project, text, source, asked.time)
            lesson.id = asked.subject
            if not self._known_id(lesson) and _RUN_FAILING not in text:
                yield lesson

    def _known_id(self, lesson: Lesson) -> str:
        lesson_id = library.first_id(self._store, lesson)
        return lesson_id if library.as_last_written(self._store, lesson_id) else ""

    def kept_current(self, proposed: Lesson) -> Update | None:
        """Return what to write of it. A field that a person changed is theirs from then on."""
        current = self.files.lessons.get(proposed.id)
        written = library.as_last_written(self._store, proposed.id)
        is_theirs = current is not None and library.is_the_persons(current, written)
        if proposed.status == ACTIVE and not is_theirs:
            pattern = self._patterns.get(proposed.pattern or "")
            if reason := self._expiry.reason(proposed, pattern):
                proposed.status, proposed.retired_because = RETIRED, reason
        if current is None or not written:
            # A file without a note was written just before a kill, or has outlived the database.
            return None if written else Update(proposed, asdict(proposed), "", "")
        # A correction has the id of a recorded lesson in the same words.
        is_recorded = written.get("source") == RECORDED
        # The person stands behind these words, and none that wait for them may take their place.
        is_demotion = (current.status, proposed.status) == (ACTIVE, CANDIDATE)
        if is_recorded or (is_demotion and is_theirs):
            return None
        return self._amended(current, _changes(current, written, proposed))

    def reviewed(self, lesson: Lesson) -> Update | None:
        """Return what to change in a lesson that the history does not keep current."""
        written = library.as_last_written(self._store, lesson.id)
        if library.is_the_persons(lesson, written):
            return None
        changes = self._as_claudes(lesson)
        has_expired = lesson.status == RETIRED and lesson.retired_because in expiry.REASONS
        if lesson.status == RETIRED and not has_expired:
            return self._amended(lesson, changes)
        if reason := self._why_obsolete(lesson):
            changes.update(status=RETIRED, retired_because=reason)
        elif reason := self._why_held(lesson):
            changes.update(status=CANDIDATE, held_because=reason)
        elif lesson.status != CANDIDATE and lesson.retired_because != expiry.CAUSE_IS_GONE:
            reason = self._expiry.reason(lesson, None)
            changes.update(status=RETIRED if reason else ACTIVE, retired_because=reason)
        return self._amended(lesson, changes)

    def _as_claudes(self, lesson: Lesson) -> Fields:
        """Return the marks that release 0.1.0 did not give a lesson that Claude wrote."""
        is_unmarked = lesson.source == COMPOUND and lesson.type == "manual"
        asked = self._store.decisions("lesson", lesson.id) if is_unmarked else []
        if not asked:
            return {}
        return {"type": "claude", "session_id": asked[0].data.get("session_id", "")}

    def _why_obsolete(self, lesson: Lesson) -> str:
        """Return why no such lesson would be made today."""
        pattern_id = self._current_ids.get(lesson.pattern or "", lesson.pattern or "")
        pattern = self._patterns.get(pattern_id)
        if pattern and (speaker := self._stances[pattern.id].lesson_id) != lesson.id:
            return f"its pattern has become one with that of {speaker}"
        is_of_an_error = pattern.is_error if pattern else lesson.type == "recurring_error"
        if lesson.pattern and not is_of_an_error:
            return "the history no longer supports it"
        if lesson.source == CORRECTION:
            return "it states no rule, or another lesson says the same"
        if lesson.source == RETRO and _RUN_FAILING in lesson.learning:
            return "it tells Claude to run a check that fails"
        mended_in = lesson.affected_files[:1] if lesson.type == "ci_failure" else []
        return "it says only to edit a test" if any(map(proposals.is_test_file, mended_in)) else ""

    def _why_held(self, lesson: Lesson) -> str:
        """Return why an inferred lesson does not pass the gate, as it reads."""
        if lesson.type not in (*KINDS, "ci_failure") and lesson.source != RETRO:
            return ""
        remedy = lesson.remedy or {}
        failed, worked = remedy.get("failed", ""), remedy.get("worked", "")
        kind = "".join(lesson.relevance_tags[-1:])
        reason = regating.why_held(lesson.learning, failed, worked, kind, lesson.project)
        return reason or (_NO_EVIDENCE if remedy and lesson.pattern in self._patterns else "")

    def _amended(self, lesson: Lesson, changes: Fields) -> Update | None:
        changes = {name: one for name, one in changes.items() if getattr(lesson, name) != one}
        if not changes:
            return None
        return Update(
            replace(lesson, **changes), changes, self.files.paths[lesson.id], lesson.status
        )


def _changes(current: Lesson, written: Fields, proposed: Lesson) -> Fields:
    """Return the proposed values of the fields that the person has not changed."""
    # Accepting a rule does not outlast saying the reverse of it.
    if proposed.retired_because == proposals.REVERSED and written.get("status") == CANDIDATE:
        written = {**written, "status": current.status}
    changes: Fields = {"pattern": proposed.pattern} if proposed.pattern else {}
    written = {"held_because": "", **written}  # Release 0.1.0 had no such field.
    for owner, followers in library.KEPT_CURRENT.items():
        names = (owner, *followers)
        untouched = [name for name in names if getattr(current, name) == written.get(name)]
        if owner in untouched:
            changes.update({name: getattr(proposed, name) for name in untouched})
    if proposed.status != ACTIVE and library.has_own_words(current, written):
        return {name: one for name, one in changes.items() if name not in _STATUS}
    return changes
