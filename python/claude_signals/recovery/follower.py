"""Follow one session: observe it, decide, and hand what is due to the engine."""

from __future__ import annotations

import os
import time
from dataclasses import replace

from msgspec import Struct

from claude_signals.base import clock, projects
from claude_signals.recovery import policy, responses, states, tasks
from claude_signals.recovery.alerts import log, quote
from claude_signals.recovery.engine import Engine, RecoveryAttempt, Shared
from claude_signals.recovery.ledger import Ledger
from claude_signals.recovery.observer import Observer
from claude_signals.recovery.states import Reading

_LOG_SESSION = "terminal-log"


class PlannedAction(Struct):
    action_type: str
    due: str


class TaskCounts(Struct):
    total_tasks: int
    pending_tasks: int
    in_progress_tasks: int
    completed_tasks: int
    work_complete: bool
    last_checked: str


class SessionReport(Struct):
    """What `signals watch status` says of one session."""

    session_id: str
    pid: int | None
    project: str
    transport: str | None
    current_state: states.State
    cause: str
    confidence: float
    last_activity: str
    context_lines: list[str]
    next_action: PlannedAction | None
    recovery_attempts: int
    task_status: TaskCounts


class Follower:
    def __init__(self, observer: Observer, cwd: str, shared: Shared) -> None:
        self.observer = observer
        self.id = observer.session.id if observer.session else _LOG_SESSION
        self.project = projects.project_of(cwd)
        self.name = f"{projects.name_of(self.project)} ({self.id[:8]})"
        self.reading = Reading()
        self.tasks = tasks.read(cwd, shared.spec)
        self._cwd = cwd
        self._shared = shared
        self._ledger = Ledger(self.id)
        self._engine = Engine(observer, self._ledger, self.name, self.project, shared)
        self._planned: policy.Action | None = None
        self._nudge: RecoveryAttempt | None = None
        self._tasks_when_nudged = self.tasks

    def observe(self) -> None:
        reading = self.observer.observe()
        self._ledger.transcript = self.observer.tail.path
        is_new = (reading.key, reading.since) != (self.reading.key, self.reading.since)
        interval = self._shared.settings.task_check_interval
        if is_new or time.time() >= self.tasks.last_checked + interval:
            self.tasks = tasks.read(self._cwd, self._shared.spec)
        if reading.state == states.IDLE and not reading.cause and is_new:
            self._note_finished_turn(reading)
        is_untroubled = reading.state == states.IDLE or reading.cause == states.CONTEXT_LOW
        if is_untroubled and self.tasks.work_complete and reading.cause != states.COMPACTED:
            reading = replace(reading, state=states.COMPLETED, cause="")
        if str(reading) != str(self.reading):
            log.info("%s: %s, confidence %.1f.", self.name, reading, reading.confidence)
        self.reading = reading

    def _note_finished_turn(self, reading: Reading) -> None:
        """Clear the ledger if there is no transcript to show that an earlier stall is over."""
        is_blind = not self._ledger.transcript and not self._shared.dry_run
        if is_blind and self._ledger.tally().stall != reading.key:
            self._ledger.clear()

    def act(self, tasks_are_anothers: bool) -> None:
        if self._engine.pending:
            self._engine.check(self._engine.pending)
            return
        action = self._due_action(tasks_are_anothers)
        if action and action.kind != responses.NOTIFY and time.time() > self.tasks.last_checked + 1:
            self.tasks = tasks.read(self._cwd, self._shared.spec)
            action = self._due_action(tasks_are_anothers)
        if self._planned and self._planned.notice and not self._is_not_ours_to_touch():
            self._engine.give_notice(self._planned.notice)
        if not action or self._is_not_ours_to_touch():
            return
        self._engine.execute(action)
        if action.kind == responses.INPUT and self._engine.pending:
            self._nudge, self._tasks_when_nudged = self._engine.pending, self.tasks

    def _due_action(self, tasks_are_anothers: bool) -> policy.Action | None:
        self._planned = None
        if self.reading.state in (states.WORKING, states.UNKNOWN):
            return None
        situation = policy.Situation(
            reading=self.reading,
            tasks=self.tasks,
            tally=self._ledger.tally(),
            settings=self._shared.settings,
            nudged_in_vain=self._was_nudged_in_vain(),
            tasks_are_anothers=tasks_are_anothers,
        )
        action = self._planned = policy.decide(situation)
        return action if action and time.time() >= action.due else None

    def _was_nudged_in_vain(self) -> bool:
        """Whether the last nudge was answered, but no task moved and the person said nothing."""
        if not self._nudge or self._nudge.stall.key == self.reading.key:
            return False
        has_spoken = self.observer.tail.read().person_at > self._nudge.at
        return not has_spoken and not self.tasks.is_ahead_of(self._tasks_when_nudged)

    def _is_not_ours_to_touch(self) -> bool:
        markers = (f"{top}/.claude/signals.no-recovery" for top in (self.project, self._cwd))
        if any(map(os.path.exists, markers)):
            return True
        return self.reading.state == states.ERROR and self._ledger.hook_is_waiting()

    def describe(self) -> SessionReport:
        session, transport = self.observer.session, self.observer.transport
        plan = self._planned if self._planned and self._planned.due > time.time() else None
        return SessionReport(
            session_id=self.id,
            pid=session.pid if session else None,
            project=self.project,
            transport=transport.name if transport else None,
            current_state=self.reading.state,
            cause=self.reading.cause,
            confidence=self.reading.confidence,
            last_activity=clock.iso(self.reading.since),
            context_lines=[quote(self.reading.message)] if self.reading.message else [],
            next_action=PlannedAction(plan.kind, clock.iso(plan.due)) if plan else None,
            recovery_attempts=self._engine.attempts,
            task_status=TaskCounts(
                total_tasks=self.tasks.total_tasks,
                pending_tasks=self.tasks.pending_tasks,
                in_progress_tasks=self.tasks.in_progress_tasks,
                completed_tasks=self.tasks.completed_tasks,
                work_complete=self.tasks.work_complete,
                last_checked=clock.iso(self.tasks.last_checked),
            ),
        )
