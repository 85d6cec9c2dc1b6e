"""The digest's counts."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from claude_signals.actions.fixes import FixAttempt
from claude_signals.base import clock
from claude_signals.base.text import duration, plural
from claude_signals.detect.findings import Occurrence, Session
from claude_signals.patterns.pattern import Cost, Pattern, total_cost

_QUICKLY = 300


class Overview(Struct, frozen=True):
    """The one set of totals."""

    sessions: int
    projects: int
    headless_sessions: int
    damaged_lines: int
    signals: int
    high: int
    medium: int
    low: int
    cost: Cost  # Of the listed patterns, over all of their history.


class Day(NamedTuple):
    day: str
    sessions: int = 0
    signals: int = 0
    high: int = 0
    medium: int = 0
    low: int = 0
    fixes: int = 0


class Delight(NamedTuple):
    description: str
    insight: str


def friction_of(sessions: Sequence[Session], muted: Sequence[Pattern]) -> list[Occurrence]:
    hidden = {(pattern.project_id, one.key) for pattern in muted for one in pattern.occurrences}
    return [
        occurrence
        for session in sessions
        for occurrence in session.friction()
        if (session.project_id, occurrence.key) not in hidden
    ]


def overview(
    sessions: Sequence[Session], friction: Sequence[Occurrence], patterns: Sequence[Pattern]
) -> Overview:
    severities = Counter(occurrence.severity for occurrence in friction)
    return Overview(
        sessions=len(sessions),
        projects=len({session.project_id for session in sessions}),
        headless_sessions=sum(session.headless for session in sessions),
        damaged_lines=sum(session.bad_lines + session.oversized_lines for session in sessions),
        signals=len(friction),
        high=severities["high"],
        medium=severities["medium"],
        low=severities["low"],
        cost=total_cost(patterns),
    )


def days(
    sessions: Sequence[Session], friction: Sequence[Occurrence], attempts: Sequence[FixAttempt]
) -> list[Day]:
    """The days with any activity, oldest first. A session counts on the day that it ended."""
    day_of = {session.id: clock.day(session.ended) for session in sessions}
    counts: dict[str, Counter[str]] = {}
    for day in day_of.values():
        counts.setdefault(day, Counter())["sessions"] += 1
    for occurrence in friction:
        counts[day_of[occurrence.session_id]].update(("signals", occurrence.severity))
    for attempt in attempts:
        if attempt.commit:
            counts.setdefault(clock.day(attempt.time), Counter())["fixes"] += 1
    return [Day(day, **counts[day]) for day in sorted(counts)]


def delights(sessions: Sequence[Session]) -> list[Delight]:
    """What goes well more often than not."""
    verdicts = [{run.passed for run in session.checks} - {None} for session in sessions]
    checked = sum(map(bool, verdicts))
    first_pass = sum(verdict == {True} for verdict in verdicts)
    failures = [run for session in sessions for run in session.checks if run.passed is False]
    waits = [run.closed_at - run.time for run in failures if run.closed_at]
    quick = sum(wait <= _QUICKLY for wait in waits)
    smooth = sum(not session.signals and not session.recurring for session in sessions)
    found = []
    if first_pass > checked / 2:
        words = f"Checks passed first time in {first_pass} of {plural(checked, 'tested session')}"
        found.append(Delight(words, "the work was right before it was tested"))
    if quick > len(failures) / 2:
        words = f"{quick} of {plural(len(failures), 'failed check')} passed within five minutes"
        typical = duration(statistics.median(waits))
        found.append(Delight(words, f"the median recovery took {typical}"))
    if smooth > len(sessions) / 2:
        words = f"{smooth} of {plural(len(sessions), 'session')} had no friction signal"
        found.append(Delight(words, "nothing in them needs your attention"))
    return found
