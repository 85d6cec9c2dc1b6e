"""Gather everything that a digest says, for any of its formats."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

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
from claude_signals.patterns.significance import NO_EFFECT
from claude_signals.reports import analysis, figures
from claude_signals.reports.figures import Day, Delight
from claude_signals.store.store import Decision, Store

_MOST_WORTH_DOING = 3


class Step(NamedTuple):
    command: str
    purpose: str  # In the imperative.

    def lead_in(self) -> str:
        return f"{self.purpose[:1].upper()}{self.purpose[1:]}:"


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
    everything: list[Pattern]  # Whenever they last occurred.
    judged: list[Pattern]  # Those with a verdict, whenever they last occurred.
    days: list[Day]
    delights: list[Delight]
    lessons: list[Lesson]
    deliveries: Counter[str]  # For each lesson, the number of sessions that were told it.
    coverage: backtest.Coverage
    attempts: list[fixes.FixAttempt]
    acceptance: fixes.Acceptance
    tickets: dict[str, list[tickets.Ticket]]
    recoveries: list[Decision]
    analysis: analysis.Analysis
    broken_lessons: bool
    notes: list[str]  # What is absent or broken, a line each.

    def lesson_of(self, pattern: Pattern) -> Lesson | None:
        return self._lessons_by_pattern.get(pattern.id)

    @cached_property
    def _lessons_by_pattern(self) -> dict[str | None, Lesson]:
        return {lesson.pattern: lesson for lesson in reversed(self.lessons)}

    def place_of(self, pattern: Pattern) -> str:
        """The project's name, or its path where two have the same name."""
        name = projects.name_of(pattern.project)
        return paths.abbreviate(pattern.project) if self._namesakes[name] > 1 else name

    @cached_property
    def _namesakes(self) -> Counter[str]:
        return Counter(map(projects.name_of, {pattern.project for pattern in self.patterns}))

    def attempts_at(self, pattern: Pattern) -> list[fixes.FixAttempt]:
        return [attempt for attempt in self.attempts if pattern.id in attempt.patterns]

    @cached_property
    def overview(self) -> figures.Overview:
        return figures.overview(self.sessions, self.friction, self.patterns)

    @property
    def worth_doing(self) -> list[Pattern]:
        """The best few. Where one change removes several patterns, the first stands for them."""
        by_change: dict[str, Pattern] = {}
        for pattern in self.patterns:
            if pattern.is_worth_doing:
                is_shared = pattern.cure and not pattern.is_cure_applied
                by_change.setdefault(repr(pattern.cure) if is_shared else pattern.id, pattern)
        return list(by_change.values())[:_MOST_WORTH_DOING]

    def next_step(self, pattern: Pattern) -> Step:
        """The one command that does most for the pattern now."""
        if pattern.is_cure_applied and pattern.status == NO_EFFECT:
            return _ours(f"apply --undo {pattern.id}", "take back the cure, which had no effect")
        if any(attempt.awaits_review for attempt in self.attempts_at(pattern)):
            return _ours(f"show {pattern.id}", "review the fix that is ready")
        if pattern.state != "open":
            return _ours(f"show {pattern.id}", "see the evidence")
        # Words that had no effect as a lesson would have none in the instructions.
        says_the_same = (
            pattern.has_failed_fix and pattern.cure and pattern.cure.kind == "instruction"
        )
        if pattern.cure and not pattern.is_cure_applied and not says_the_same:
            return _ours(f"apply {pattern.id}", pattern.cure.summary.rstrip("."))
        if pattern.step.startswith("/"):
            return Step(pattern.step, "type this in Claude Code")
        if pattern.step:
            return _ours(pattern.step, "change this setting")
        return self._escalation(pattern)

    def _escalation(self, pattern: Pattern) -> Step:
        lesson = self.lesson_of(pattern)
        is_ignored = lesson and lesson.status == ACTIVE and pattern.has_failed_fix
        if lesson and is_ignored and not lesson.guard and publish.guard_of(lesson, pattern):
            why = "refuse the command, since telling Claude has not been enough"
            return _ours(f"lessons guard {lesson.id}", why)
        if fixes.offered([pattern], self.attempts):
            return _ours(f"fix {pattern.id}", "have a fix prepared on a branch")
        if pattern.is_error and not pattern.remedy:
            return _ours(f'learn "TEXT" --for {pattern.id}', "tell Claude what to do instead")
        return _ours(f"show {pattern.id}", "see the evidence")

    def public(self) -> dict[str, Any]:
        return {
            "overview": self.overview,
            "worth_doing": [pattern.id for pattern in self.worth_doing],
            "patterns": [pattern.public() for pattern in self.patterns],
            "verdicts": [{"id": one.id, **msgspec.to_builtins(one.verdict)} for one in self.judged],
            "delight_patterns": [delight._asdict() for delight in self.delights],
            "trend": [day._asdict() for day in self.days],
            "lessons": msgspec.to_builtins(self.lessons),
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


def _ours(arguments: str, purpose: str) -> Step:
    return Step(invocation.command(arguments), purpose)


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
    files = library.read(store)
    attempts = fixes.attempts(store, project)
    days = figures.days(sessions, friction, attempts)
    recoveries = store.decisions("recovery", project=project)
    broken = files.problems if project is None else library.read(store, project).problems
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
        everything=unmuted,
        judged=[pattern for pattern in unmuted if pattern.verdict],
        days=days,
        delights=delights,
        lessons=library.visible(store, files, project),
        deliveries=store.sessions_told(project),
        coverage=backtest.of_patterns(store, unmuted, project),
        attempts=attempts,
        acceptance=fixes.acceptance(store, project),
        tickets=tickets.known(store),
        recoveries=[recovery for recovery in recoveries if recovery.time >= since],
        analysis=analysis.analyse(
            store, config, patterns, [one.description for one in delights], batch, days
        ),
        broken_lessons=bool(broken),
        notes=list(filter(None, [tickets.absence(config, patterns), *notes])),
    )
