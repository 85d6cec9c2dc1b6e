"""Follow one session: observe it, decide, and hand what is due to the engine."""

from __future__ import annotations

import math
import os
import time
from dataclasses import replace

from claude_signals.base import clock, projects
from claude_signals.recovery import policy, responses, states, tasks
from claude_signals.recovery.alerts import log
from claude_signals.recovery.engine import Engine, RecoveryAttempt, Shared
from claude_signals.recovery.ledger import Ledger
from claude_signals.recovery.observer import Observer
from claude_signals.recovery.states import Reading
from claude_signals.recovery.status import Method, NextAction, SessionStatus

_LOG_SESSION = "terminal-log"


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
        self._tasks_are_anothers = False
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

    def plan(self, tasks_are_anothers: bool) -> None:
        self._tasks_are_anothers = tasks_are_anothers
        self._planned = None
        is_busy = self._engine.pending or self.reading.state in (states.WORKING, states.UNKNOWN)
        if is_busy or self._has_opted_out():
            return
        situation = policy.Situation(
            reading=self.reading,
            tasks=self.tasks,
            tally=self._ledger.tally(),
            settings=self._shared.settings,
            nudged_in_vain=self._was_nudged_in_vain(),
            tasks_are_anothers=tasks_are_anothers,
        )
        self._planned = policy.decide(situation)

    def act(self) -> None:
        if self._engine.pending:
            self._engine.check(self._engine.pending)
            self.plan(self._tasks_are_anothers)  # What follows decides how long to sleep.
            return
        if not self._planned or self._is_left_to_the_hook():
            return
        if self._planned.notice:
            self._engine.give_notice(self._planned.notice)
        action = self._due_action()
        if action and action.kind != responses.NOTIFY and time.time() > self.tasks.last_checked + 1:
            self.tasks = tasks.read(self._cwd, self._shared.spec)
            self.plan(self._tasks_are_anothers)
            action = self._due_action()
        if not action:
            return
        self._engine.execute(action)
        if action.kind == responses.INPUT and self._engine.pending:
            self._nudge, self._tasks_when_nudged = self._engine.pending, self.tasks

    def _due_action(self) -> policy.Action | None:
        return self._planned if self._planned and time.time() >= self._planned.due else None

    def next_look(self) -> float:
        """Return when it must be looked at again, even if no file changes. That may be past."""
        if self._engine.pending or self.observer.needs_polling():
            return 0.0
        tasks_due = self.tasks.last_checked + self._shared.settings.task_check_interval
        action = self._due_action()
        was_notified = action and action.kind == responses.NOTIFY
        return (
            min(tasks_due, self._planned.due) if self._planned and not was_notified else tasks_due
        )

    def _was_nudged_in_vain(self) -> bool:
        """Return whether the last nudge was answered with no progress, and the person is silent."""
        if not self._nudge or self._nudge.stall.key == self.reading.key:
            return False
        has_spoken = self.observer.tail.read().person_at > self._nudge.at
        return not has_spoken and not self.tasks.is_ahead_of(self._tasks_when_nudged)

    def _has_opted_out(self) -> bool:
        markers = (f"{top}/.claude/signals.no-recovery" for top in (self.project, self._cwd))
        return any(map(os.path.exists, markers))

    def _is_left_to_the_hook(self) -> bool:
        return self.reading.state == states.ERROR and self._ledger.hook_is_waiting()

    def describe(self) -> SessionStatus:
        session, transport = self.observer.session, self.observer.transport
        return {
            "session_id": self.id,
            "pid": session.pid if session else None,
            "project": self.project,
            "transport": transport.name if transport else None,
            "current_state": self.reading.state,
            "cause": self.reading.cause,
            "confidence": self.reading.confidence,
            "last_activity": clock.iso(self.reading.since),
            "context_lines": self.observer.context_lines() if self._shared.can_mask else [],
            "next_action": self._next_action(),
            "recovery_attempts": self._engine.attempts,
            "task_status": {
                "total_tasks": self.tasks.total_tasks,
                "pending_tasks": self.tasks.pending_tasks,
                "in_progress_tasks": self.tasks.in_progress_tasks,
                "completed_tasks": self.tasks.completed_tasks,
                "work_complete": self.tasks.work_complete,
                "last_checked": clock.iso(self.tasks.last_checked),
                "problems": list(self.tasks.problems),
            },
        }

    def _next_action(self) -> NextAction | None:
        action = self._planned
        if not action or self._due_action():
            return None
        typed_as: Method = "paste" if self._engine.as_paste else "keys"
        return {
            "action_type": action.kind,
            "due": clock.iso(action.due),
            "command": responses.TEXTS.get(action.kind, ""),
            "parameters": {
                "reason": action.why,
                "method": "notification" if action.kind == responses.NOTIFY else typed_as,
                "max_retries": self._shared.settings.max_retries,
            },
            "timeout": math.ceil(self._engine.timeout_of(action.kind)),
            "retry_count": self._ledger.tally().attempts.get(action.kind, 0),
        }
