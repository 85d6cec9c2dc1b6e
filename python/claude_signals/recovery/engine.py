"""Carry out the actions for one session, and check that each took effect."""

from __future__ import annotations

import logging
import time
from dataclasses import dataclass
from typing import Any

from claude_signals.base.errors import SignalsError
from claude_signals.base.install import invocation
from claude_signals.recovery import actions, states, typist
from claude_signals.recovery.alerts import Alerts, log
from claude_signals.recovery.ledger import MONITOR, Ledger
from claude_signals.recovery.observer import Observer
from claude_signals.recovery.policy import Action
from claude_signals.recovery.states import Reading
from claude_signals.recovery.transports import Transport

_LEAST_TIME_TO_REACT = 5
_PAUSE_AT_AN_OBSTACLE = 3
_VERBS = {actions.COMPACT: "compact", actions.RESUME: "resume", actions.INPUT: "nudge"}


@dataclass
class Shared:
    """What the monitor gives to all that it follows. A reload replaces the settings."""

    settings: dict[str, Any]
    alerts: Alerts
    spec: str = ""
    dry_run: bool = False


@dataclass
class RecoveryAttempt:
    kind: str
    stall: Reading
    at: float
    deadline: float = 0.0


class Engine:
    def __init__(
        self, observer: Observer, ledger: Ledger, name: str, project: str, shared: Shared
    ) -> None:
        self.pending: RecoveryAttempt | None = None  # Typed, and not yet seen to take effect.
        self.attempts = 0
        self._observer = observer
        self._ledger = ledger
        self._name = name
        self._project = project
        self._shared = shared
        self._as_paste = True
        self._not_before = 0.0
        self._reported = ("", "")

    def execute(self, action: Action) -> None:
        stall = self._observer.reading
        transport = self._observer.transport
        if action.kind == actions.NOTIFY:
            self._notify(stall, action.why)
        elif self._shared.dry_run:
            self._report(action, stall)
        elif not transport or not transport.can_type:
            why = f"{action.why} The monitor is read-only here: it has no way to type."
            remedy = f" Run it in tmux, or with `{invocation.command('run -- claude')}`."
            self._notify(stall, why if transport else why + remedy, "read-only")
        elif time.time() >= self._not_before:
            self._try(action, stall, transport)

    def _report(self, action: Action, stall: Reading) -> None:
        if self._reported == (action.kind, stall.key):
            return
        self._reported = (action.kind, stall.key)
        reason = typist.obstacle(self._observer, stall, actions.TEXTS[action.kind])
        unless = f" Nothing could be typed now, because {reason}" if reason else ""
        log.info("Dry run: would %s %s. %s%s", _VERBS[action.kind], self._name, action.why, unless)

    def _try(self, action: Action, stall: Reading, transport: Transport) -> None:
        now = time.time()
        stagger = self._shared.settings["recovery.stagger"]
        if reason := typist.obstacle(self._observer, stall, actions.TEXTS[action.kind]):
            self._not_before = now + _PAUSE_AT_AN_OBSTACLE
            if self._observer.reading == stall:
                self._notify(stall, f"{action.why} Nothing was typed, because {reason}", "blocked")
        elif stall.state == states.ERROR and not self._ledger.take_turn(stagger):
            self._not_before = now + 1
        elif self._ledger.claim(action.kind, stall.key, MONITOR, now):
            self._log("Trying to %s %s. %s", _VERBS[action.kind], self._name, action.why)
            self._type(RecoveryAttempt(action.kind, stall, now), transport)

    def _type(self, attempt: RecoveryAttempt, transport: Transport) -> None:
        settings = self._shared.settings
        patience = max(settings["monitoring.input_timeout"], _LEAST_TIME_TO_REACT)
        if attempt.kind == actions.COMPACT:
            patience = settings["recovery.compact_timeout"]
        self.attempts += 1
        try:
            typist.submit(self._observer, transport, actions.TEXTS[attempt.kind], self._as_paste)
        except SignalsError as error:
            self._fail(attempt, str(error))
        else:
            attempt.deadline = time.time() + patience
            self.pending = attempt

    def check(self, attempt: RecoveryAttempt) -> None:
        reading = self._observer.reading
        is_working = reading.state == states.WORKING
        has_moved = is_working or reading.key not in ("", attempt.stall.key)
        has_compacted = reading.cause == states.COMPACTED
        if has_compacted if attempt.kind == actions.COMPACT else has_moved:
            self._conclude(attempt, succeeded=True)
            self._log("The %s of %s took effect.", attempt.kind, self._name)
        elif is_working:  # Compacting a large context takes minutes.
            attempt.deadline = max(attempt.deadline, time.time() + _LEAST_TIME_TO_REACT)
        elif time.time() > attempt.deadline:
            self._fail(attempt, "it had no effect in time.")

    def _fail(self, attempt: RecoveryAttempt, why: str) -> None:
        # Where a paste did not get through, single keys may, and the other way round.
        self._as_paste = not self._as_paste
        self._conclude(attempt, succeeded=False)
        log.error("Failed to %s %s: %s", _VERBS[attempt.kind], self._name, why)

    def _conclude(self, attempt: RecoveryAttempt, succeeded: bool) -> None:
        self.pending = None
        self._as_paste |= succeeded
        stall = attempt.stall
        cause, stalled = stall.cause or stall.state, attempt.at - stall.since
        self._ledger.record(self._project, attempt.kind, cause, MONITOR, stalled, succeeded)

    def _log(self, message: str, *values: object) -> None:
        is_wanted = self._shared.settings["notifications.log_actions"]
        log.log(logging.INFO if is_wanted else logging.DEBUG, message, *values)

    def _notify(self, stall: Reading, body: str, aspect: str = "") -> None:
        # Two stalls can look alike on a screen, but only one record has a given uuid.
        when = "" if stall.confidence > states.FROM_SCREEN and stall.key else str(stall.since)
        session = self._ledger.session_id if self._observer.session else ""
        title = f"Claude Code needs you in {self._name}"
        self._shared.alerts.notify(title, body, key=stall.key + when + aspect, session=session)
