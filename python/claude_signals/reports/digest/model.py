"""Gather everything that a digest says, for any of its formats."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import msgspec

from claude_signals.actions import fixes, tickets
from claude_signals.base import clock, paths, projects
from claude_signals.base.install import invocation
from claude_signals.base.settings.config import Config
from claude_signals.detect.findings import Occurrence, Session
from claude_signals.lessons import backtest, library, publish
from claude_signals.lessons.lesson import ACTIVE, Lesson
from claude_signals.patterns import catalog
from claude_signals.patterns.pattern import Pattern
from claude_signals.reports import analysis
from claude_signals.reports.digest import figures
from claude_signals.reports.digest.figures import Day, Delight
from claude_signals.store.store import Decision, Store

_NOT_HELPED = ("no_effect", "regressed")


@dataclass
class Digest:
    config: Config
    made_at: float
    since: float  # 0 for all history.
    project: str | None
    latest_activity: float  # In all history.
    sessions: list[Session]
    friction: list[Occurrence]
    patterns: list[Pattern]  # Those that occurred in the window.
    judged: list[Pattern]  # Those with a verdict, whenever they last occurred.
    days: list[Day]
    delights: list[Delight]
    lessons: list[Lesson]
    deliveries: Counter[str]  # For each lesson, the number of sessions that were told it.
    coverage: dict[str, Any]
    attempts: list[fixes.FixAttempt]
    acceptance: fixes.Acceptance
    tickets: dict[str, list[tickets.Ticket]]
    recoveries: list[Decision]
    analysis: analysis.Analysis
    notes: list[str]  # What is absent or broken, a line each.

    def lesson_of(self, pattern: Pattern) -> Lesson | None:
        return next((lesson for lesson in self.lessons if lesson.pattern == pattern.id), None)

    def place_of(self, pattern: Pattern) -> str:
        """The project's name, or its path where two have the same name."""
        name = projects.name_of(pattern.project)
        namesakes = {one.project for one in self.patterns if projects.name_of(one.project) == name}
        return paths.abbreviate(pattern.project) if len(namesakes) > 1 else name

    def attempts_at(self, pattern: Pattern) -> list[fixes.FixAttempt]:
        return [attempt for attempt in self.attempts if attempt.pattern == pattern.id]

    def next_step(self, pattern: Pattern) -> tuple[str, str]:
        """A command, and what it does. A lesson that had no effect is escalated."""
        lesson = self.lesson_of(pattern)
        is_ignored = lesson and lesson.status == ACTIVE and pattern.status in _NOT_HELPED
        if lesson and is_ignored and not lesson.guard and publish.guard_of(lesson, pattern):
            why = "refuses the command, since telling Claude has not been enough"
            return invocation.command(f"lessons guard {lesson.id}"), why
        is_under_way = any(attempt.is_open for attempt in self.attempts_at(pattern))
        if pattern.auto_fixable and pattern.status != "fixed" and not is_under_way:
            return invocation.command(f"fix {pattern.id}"), "prepares a fix on a branch"
        return invocation.command(f"show {pattern.id}"), "shows the evidence"

    def public(self) -> dict[str, Any]:
        return {
            "overview": figures.overview(self.sessions, self.friction),
            "patterns": [pattern.public() for pattern in self.patterns],
            "verdicts": [{"id": one.id, **msgspec.to_builtins(one.verdict)} for one in self.judged],
            "delight_patterns": [delight._asdict() for delight in self.delights],
            "trend": [day._asdict() for day in self.days],
            "lessons": [vars(lesson) for lesson in self.lessons],
            "backtest": self.coverage,
            "fixes": [attempt.public() for attempt in self.attempts],
            "acceptance": {**self.acceptance._asdict(), "rate": self.acceptance.rate},
            "recoveries": [
                {**one.data, "time": clock.iso(one.time), "project": one.project}
                for one in self.recoveries
            ],
            "analysis": asdict(self.analysis),
            "notes": self.notes,
        }


def build(
    store: Store, config: Config, since: float, project: str | None = None, batch: bool = False
) -> Digest:
    now = time.time()
    everything = catalog.load(store, project, with_muted=True)
    unmuted = [pattern for pattern in everything if not pattern.muted]
    patterns = [pattern for pattern in unmuted if pattern.last_seen >= since]
    sessions = store.sessions(project, since)
    friction = figures.friction_of(sessions, [one for one in everything if one.muted])
    delights = figures.delights(sessions)
    shelf = library.read(store)
    attempts = fixes.attempts(store, project)
    told = {
        (one.subject, one.data["session_id"]) for one in store.decisions("delivery", None, project)
    }
    recoveries = store.decisions("recovery", project=project)
    broken = shelf.problems if project is None else library.read(store, project).problems
    notes = [f"{problem} That lesson is skipped." for problem in broken]
    return Digest(
        config=config,
        made_at=now,
        since=since,
        project=project,
        latest_activity=store.latest_activity(project),
        sessions=sessions,
        friction=friction,
        patterns=patterns,
        judged=[pattern for pattern in unmuted if pattern.verdict],
        days=figures.days(sessions, friction, attempts),
        delights=delights,
        lessons=library.visible(store, shelf, project),
        deliveries=Counter(lesson_id for lesson_id, _ in told),
        coverage=backtest.report(store, project),
        attempts=attempts,
        acceptance=fixes.acceptance(store, project),
        tickets=tickets.known(store),
        recoveries=[recovery for recovery in recoveries if recovery.time >= since],
        analysis=analysis.analyse(
            store, config, patterns, [one.description for one in delights], batch
        ),
        notes=list(filter(None, [tickets.absence(config, patterns), *notes])),
    )
