"""The Python interface. The command line is built on the same calls."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec import Struct

from claude_signals.base import clock, projects
from claude_signals.base.errors import SignalsError
from claude_signals.base.settings import config as configuration
from claude_signals.base.settings.config import Config
from claude_signals.jobs import pipeline, staleness
from claude_signals.jobs.ingest import Progress
from claude_signals.lessons import library, manage
from claude_signals.lessons.lesson import LessonRecord
from claude_signals.patterns import catalog
from claude_signals.patterns.pattern import PatternRecord
from claude_signals.store import exports
from claude_signals.store.exports import SessionRecord
from claude_signals.store.store import Store, open_store

if TYPE_CHECKING:
    from _typeshed import StrPath

__all__ = [
    "LessonRecord",
    "PatternRecord",
    "ScanRecord",
    "SessionRecord",
    "Signals",
    "SignalsError",
]


class ScanRecord(Struct, frozen=True, kw_only=True):
    files: int
    files_read: int
    bad_lines: int
    sessions: int
    patterns: int
    problems: list[str]


class Signals:
    """One person's history. Only `scan` reads transcripts; the rest gives what is known.

    `project` is any folder of a project, and `days` keeps what happened in the last so many.
    """

    def __init__(self, config: Config | None = None) -> None:
        self.config = config or configuration.load()
        if self.config.problems:
            raise SignalsError(" ".join(self.config.problems))

    def __enter__(self) -> Signals:
        return self

    def __exit__(self, *_: object) -> None:
        """Nothing is held between calls, so that hooks' scans never wait for a program."""

    def scan(self, *places: StrPath, progress: Progress = lambda *_: None) -> ScanRecord:
        """Read what is new in all history, or in these transcripts and folders."""
        for place in places:
            if not os.path.exists(place):
                raise SignalsError(
                    f"{place}: no such file or folder. Name a transcript or its folder."
                )
        intake = pipeline.scan(
            self.config, [os.fspath(place) for place in places] or None, progress
        )
        with open_store() as store:
            return ScanRecord(
                files=intake.files,
                files_read=intake.files_read,
                bad_lines=intake.bad_lines,
                sessions=sum(store.projects().values()),
                patterns=len(store.pattern_ids()),
                problems=intake.problems,
            )

    def sessions(
        self, project: StrPath | None = None, days: int | None = None
    ) -> list[SessionRecord]:
        """Return the sessions, oldest first."""
        with self._store() as store:
            return exports.records_of(store.sessions(_project(project), _since(days)), self.config)

    def patterns(
        self, project: StrPath | None = None, days: int | None = None, muted: bool = False
    ) -> list[PatternRecord]:
        """Return the patterns, most worth fixing first. With `muted`, only those that are."""
        with self._store() as store:
            found = catalog.load(store, _project(project), _since(days), with_muted=True)
        return [pattern.public() for pattern in found if pattern.muted == muted]

    def lessons(self, project: StrPath | None = None) -> list[LessonRecord]:
        """Return the lessons, active ones first. A project's include the global ones."""
        with self._store() as store:
            files = library.read(store)
            found = library.visible(store, files, _project(project))
        return [lesson.public(files.paths[lesson.id]) for lesson in found]

    def learn(
        self,
        text: str,
        project: StrPath = ".",
        *,
        everywhere: bool = False,
        tags: Sequence[str] = (),
        files: Sequence[str] = (),
        phase: str = "",
        pattern: str = "",
    ) -> LessonRecord:
        """Record a lesson, which Claude is told from its next session on.

        With the id of a `pattern`, the text is that pattern's remedy, in its own project.
        """
        if pattern and everywhere:
            raise SignalsError("A pattern's remedy belongs to its project, and cannot be global.")
        tags, files = ([one] if isinstance(one, str) else one for one in (tags, files))
        place = "" if everywhere else projects.project_at(os.fspath(project))
        with self._store() as store:
            if pattern:
                lesson = manage.learn_remedy(store, pattern, text, tags, files, phase)
            else:
                lesson = manage.learn(store, self.config, place, text, tags, files, phase)
            path = library.read(store, lesson.project).paths[lesson.id]
        self.scan()
        return lesson.public(path)

    @contextmanager
    def _store(self) -> Iterator[Store]:
        """What another release or other settings found may not be readable, so it is renewed."""
        with open_store() as store:
            is_current = staleness.is_current(store, self.config)
        if not is_current:
            self.scan()
        with open_store() as store:
            yield store


def _project(folder: StrPath | None) -> str | None:
    return None if folder is None else projects.project_at(os.fspath(folder))


def _since(days: int | None) -> float:
    if days is None:
        return 0.0
    if days < 1:
        raise SignalsError(f"days is {days}. Give 1 or more, or None for all history.")
    return clock.start_of_window(days, time.time())
