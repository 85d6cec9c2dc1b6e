"""The project that an import writes to, and its report of what it did."""

from __future__ import annotations

import shlex
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cached_property

from claude_signals.base import projects
from claude_signals.base.errors import SignalsError
from claude_signals.base.install import invocation
from claude_signals.base.settings.config import Config
from claude_signals.base.text import short_hash
from claude_signals.lessons import ids, library
from claude_signals.lessons.lesson import ACTIVE, Lesson
from claude_signals.store.store import Decision, Store

_BATCH = 50  # Lessons in one transaction, so that a scan beside it never waits long.


@dataclass
class ImportReport:
    type: str
    noun: str  # What `found` counts. Each of those is then added, known or skipped.
    found: int = 0
    added: int = 0
    active: int = 0
    known: int = 0
    skipped: int = 0
    closed: int = 0
    ids: list[str] = field(default_factory=list)  # Of what was added.
    problems: list[str] = field(default_factory=list)

    def note_added(self, new_id: str) -> None:
        self.added += 1
        self.ids.append(new_id)


@dataclass
class Target:
    store: Store
    config: Config
    project: str

    def __post_init__(self) -> None:
        if self.project in self.store.switched_on("exclude"):
            undo = invocation.command(f"exclude --undo {shlex.quote(self.project)}")
            raise SignalsError(f"{self.project} is excluded. To import into it, first run: {undo}")

    @cached_property
    def written(self) -> dict[str, Decision]:
        """By id, how each lesson of the project was first written. Forgotten ones are here too."""
        decisions = self.store.decisions("lesson_written", project=self.project)
        return {one.subject: one for one in reversed(decisions)}

    def lesson_id(self, *parts: str) -> str:
        return self.id_among(self.written, ids.PREFIX, *parts)

    def id_among(self, known: Container[str], prefix: str, *parts: str) -> str:
        """Return the id that it got in any checkout of the project, or else a new one."""
        checkouts = (self.project, *self.store.project(self.project).checkouts)
        candidates = [prefix + short_hash(checkout, *parts) for checkout in checkouts]
        return next((one for one in candidates if one in known), candidates[0])

    def add(self, lessons: list[Lesson], report: ImportReport) -> None:
        scope = projects.scope_of(self.project, self.config["scope_rules.pai_paths"])
        for start in range(0, len(lessons), _BATCH):
            with self.store.transaction():
                for lesson in lessons[start : start + _BATCH]:
                    lesson.project, lesson.scope = self.project, scope
                    if library.add(self.store, lesson):
                        report.note_added(lesson.id)
                        report.active += lesson.status == ACTIVE
                    else:
                        report.known += 1
