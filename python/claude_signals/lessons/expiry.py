"""Tell when a lesson that Signals made no longer holds. What cannot be seen proves nothing."""

from __future__ import annotations

import os
import re
import time
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from claude_signals.base import clock
from claude_signals.base.text import CODE_SPAN
from claude_signals.detect.causes import Sources
from claude_signals.detect.findings import Session
from claude_signals.lessons import ids, library
from claude_signals.lessons.lesson import Lesson
from claude_signals.patterns.pattern import Pattern
from claude_signals.services import git
from claude_signals.shell import syntax
from claude_signals.store.store import Decision, Store

_IDLE_DAYS = 90
_IDLE_SESSIONS = 20  # Days alone would retire everything over a long break.
_SECONDS_FOR_GIT = 5
_CAUSE = "cause"  # A kind of decision: a line was first cited for a pattern, or was gone.
_HAD_FILES = "lesson_had_files"  # A kind of cached fact.

CAUSE_IS_GONE = "the line that caused it is gone"
FILES_ARE_GONE = "its files are deleted"
NO_OCCASION = f"it has had no occasion in {_IDLE_DAYS} days of work"
REASONS = (CAUSE_IS_GONE, FILES_ARE_GONE, NO_OCCASION)


def sightings(store: Store, project: str, patterns: Sequence[Pattern]) -> list[Decision]:
    """Return what to note of each lesson whose cause has just appeared or gone."""
    found = []
    sources = None
    for pattern in (one for one in patterns if one.advice):
        lesson_id = ids.for_pattern(pattern.id)
        noted = store.decisions(_CAUSE, lesson_id)
        was_cited = bool(noted) and noted[-1].data["cited"]
        if pattern.causes and not was_cited:
            found.append(Decision(_CAUSE, lesson_id, project, 0.0, {"cited": True}))
        elif was_cited and not pattern.causes:
            sources = sources or Sources(project)
            worked = pattern.remedy.worked if pattern.remedy else ""
            if sources.is_complete and not sources.still_names(pattern.command, worked):
                gone = {"cited": False, "hits": len(pattern.occurrences)}
                found.append(Decision(_CAUSE, lesson_id, project, 0.0, gone))
    return found


def files_behind(lesson: Lesson) -> list[str]:
    """Return the absolute paths that a lesson is about. A pattern's lesson lists only causes."""
    named = [] if lesson.pattern else lesson.affected_files
    named = named[:1] if lesson.type == "ci_failure" else named  # The rest are the test's own.
    paths = (os.path.join(lesson.project, path) for path in named)
    # A glob stands for the folder that it starts in.
    return [os.path.dirname(path.partition("*")[0]) if "*" in path else path for path in paths]


def watched(store: Store, project: str) -> Iterator[str]:
    """Yield the paths whose coming or going can change a lesson."""
    for lesson in library.read(store, project).lessons.values():
        yield from files_behind(lesson)


class Expiry:
    def __init__(self, store: Store, project: str, sessions: Sequence[Session]) -> None:
        self._store = store
        self._project = project
        tomorrow = time.time() + clock.DAY  # A session that is dated later had a wrong clock.
        self._sessions = [one for one in sessions if one.ended < tomorrow]
        self._starts = sorted(one.started for one in self._sessions)
        self._tomorrow = tomorrow

    def reason(self, lesson: Lesson, pattern: Pattern | None) -> str:
        """Return why the lesson no longer holds, or nothing if it does."""
        if pattern and self._has_lost_its_cause(pattern):
            return CAUSE_IS_GONE
        if self._has_lost_its_files(lesson):
            return FILES_ARE_GONE
        occasions = self._of_pattern(pattern) if pattern else self._of_lesson(lesson)
        times = [one for one in occasions if one < self._tomorrow]
        return NO_OCCASION if times and self._is_long_ago(max(times)) else ""

    def _has_lost_its_cause(self, pattern: Pattern) -> bool:
        """An error that comes back without its cause had another, so its lesson holds again."""
        noted = [] if pattern.causes else self._store.decisions(_CAUSE, ids.for_pattern(pattern.id))
        return bool(noted) and noted[-1].data.get("hits", -1) >= len(pattern.occurrences)

    def _has_lost_its_files(self, lesson: Lesson) -> bool:
        """Files that were never here may be on another branch, or on a server."""
        named = files_behind(lesson)
        if not named or not self._can_be_seen:
            return False
        noted = self._store.cached(_HAD_FILES, lesson.id)
        are_gone = all(map(_is_gone, named))
        had_files = bool(noted) or not are_gone or (noted is None and self._were_committed(named))
        if had_files != noted:
            self._store.cache(_HAD_FILES, lesson.id, self._project, had_files)
        return had_files and are_gone

    @cached_property
    def _can_be_seen(self) -> bool:
        """An empty folder may be a disk that is not mounted."""
        try:
            return bool(os.listdir(self._project))
        except OSError:
            return False

    def _were_committed(self, named: list[str]) -> bool:
        deadline = time.monotonic() + _SECONDS_FOR_GIT
        relative = (os.path.relpath(path, self._project) for path in named)
        return bool(git.ask(self._project, deadline, "log", "-1", "--format=%H", "--", *relative))

    def _of_pattern(self, pattern: Pattern) -> Iterator[float]:
        """Yield the times at which its lesson could have helped."""
        yield from (one.time for one in pattern.occurrences)
        yield from (self._last_chance.get(chance, 0.0) for chance in pattern.chances)

    def _of_lesson(self, lesson: Lesson) -> list[float]:
        """Return when its commands last ran and its files changed. Nothing if it names neither."""
        quoted = (span[2] for span in re.finditer(CODE_SPAN, lesson.learning))
        programs = (key for command in quoted for key in syntax.program_keys(command))
        times = [self._last_chance[key] for key in programs if key in self._last_chance]
        for path in files_behind(lesson):
            if not os.path.isfile(path):
                return []  # When it was last worked on is not known.
            with suppress(OSError):
                times.append(os.path.getmtime(path))
        is_imported = lesson.type in ("pr_review_comment", "production_error")
        noted = self._store.decisions("lesson_written", lesson.id) if is_imported else []
        made = noted[0].time if noted else clock.parse(lesson.timestamp)
        return [*times, made] if times else []

    @cached_property
    def _last_chance(self) -> dict[str, float]:
        in_order = sorted(self._sessions, key=lambda one: one.ended)
        return {chance: session.ended for session in in_order for chance in session.chances}

    def _is_long_ago(self, occasion: float) -> bool:
        sessions_since = len(self._starts) - bisect_right(self._starts, occasion)
        return (
            sessions_since >= _IDLE_SESSIONS
            and self._starts[-1] - occasion > _IDLE_DAYS * clock.DAY
        )


def _is_gone(path: str) -> bool:
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return True
    except (OSError, ValueError):
        return False
    return False
