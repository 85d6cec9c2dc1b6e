"""A project's runs, each once, with the checks and the friction that fell into each."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cache
from operator import attrgetter
from typing import Generic, NamedTuple, TypeVar

from claude_signals.detect import protocols, runs
from claude_signals.detect.findings import CheckRun, Occurrence, Session, WorkRun

_Timed = TypeVar("_Timed", CheckRun, Occurrence)
_counts_are_reliable = cache(protocols.counts_are_reliable)


class Execution(NamedTuple):
    run: WorkRun
    sessions: tuple[Session, ...]  # Several after a fork. The last carried the run furthest.

    @property
    def session(self) -> Session:
        return self.sessions[-1]

    @property
    def has_true_counts(self) -> bool:
        return self.run.tokens > 0 and _counts_are_reliable(self.sessions[-1].version)


def executions(sessions: Iterable[Session]) -> list[Execution]:
    """Return the runs in all of one project's sessions, oldest first."""
    copies = [Execution(run, (session,)) for session in sessions for run in session.runs]
    copies.sort(key=lambda one: one.run.spans[0][0])
    by_id: dict[str, Execution] = {}
    run_of_turn: dict[str, str] = {}
    for copy in copies:
        run_id = run_of_turn.get(copy.run.id.removeprefix(runs.PREFIX), copy.run.id)
        by_id[run_id] = _joined(by_id[run_id], copy) if run_id in by_id else copy
        for turn in copy.run.turns:
            run_of_turn[turn] = run_id
    return sorted(by_id.values(), key=attrgetter("run.ended"))


def _joined(known: Execution, copy: Execution) -> Execution:
    first, last = (known, copy) if copy.run.ended > known.run.ended else (copy, known)
    return Execution(runs.joined(known.run, copy.run), (*first.sessions, *last.sessions))


class _ByTime(Generic[_Timed]):
    def __init__(self, items: Sequence[_Timed]) -> None:
        self._items: list[_Timed] = sorted(items, key=attrgetter("time"))
        self._times = [item.time for item in self._items]

    def during(self, run: WorkRun) -> list[_Timed]:
        at = (
            position
            for start, end in run.spans
            for position in range(bisect_left(self._times, start), bisect_right(self._times, end))
        )
        return [self._items[position] for position in dict.fromkeys(at)]


class Evidence:
    """Looks up what happened during a run. A session is indexed once, however many runs it has."""

    def __init__(self) -> None:
        self._checks: dict[str, _ByTime[CheckRun]] = {}
        self._friction: dict[str, _ByTime[Occurrence]] = {}

    def checks(self, execution: Execution) -> list[CheckRun]:
        found = []
        for session in execution.sessions:
            if session.id not in self._checks:
                self._checks[session.id] = _ByTime(session.checks)
            found += self._checks[session.id].during(execution.run)
        return sorted(found, key=attrgetter("time"))

    def friction(self, execution: Execution) -> list[Occurrence]:
        found = []
        for session in execution.sessions:
            if session.id not in self._friction:
                self._friction[session.id] = _ByTime(session.friction())
            found += self._friction[session.id].during(execution.run)
        return found
