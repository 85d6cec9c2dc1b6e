"""Carry out the actions for one session, and check that each took effect.

This is the only code that types into a session. Enter at a permission prompt would approve it.
"""

from __future__ import annotations

import logging
import time
from dataclasses import dataclass

from claude_signals.base.errors import SignalsError
from claude_signals.base.install import invocation
from claude_signals.recovery import responses, states
from claude_signals.recovery.alerts import NOTICE, Alerts, log
from claude_signals.recovery.ledger import MONITOR, Ledger
from claude_signals.recovery.observer import Observer
from claude_signals.recovery.policy import Action
from claude_signals.recovery.settings import Settings
from claude_signals.recovery.states import Reading
from claude_signals.recovery.transports import Transport

_LEAST_TIME_TO_REACT = 5
_PAUSE_AT_AN_OBSTACLE = 3
_VERBS = {responses.COMPACT: "compact", responses.RESUME: "resume", responses.INPUT: "nudge"}

_ECHO_SECONDS = 3
# Text and Enter in one burst are taken for a paste, and are not submitted.
_PAUSE_BEFORE_ENTER = 0.4


@dataclass
class Shared:
    """What the monitor gives to all that it follows. A reload replaces the settings."""

    settings: Settings
    alerts: Alerts
    spec: str = ""
    dry_run: bool = False
    can_mask: bool = True  # False while the person's redaction patterns cannot be read.


@dataclass
class RecoveryAttempt:
    kind: responses.Response
    stall: Reading
    at: float
    deadline: float = 0.0


class Engine:
    def __init__(
        self, observer: Observer, ledger: Ledger, name: str, project: str, shared: Shared
    ) -> None:
        self.pending: RecoveryAttempt | None = None  # Typed, and not yet seen to take effect.
        self.attempts = 0
        self.as_paste = True  # Else as single keys.
        self._observer = observer
        self._ledger = ledger
        self._name = name
        self._project = project
        self._shared = shared
        self._not_before = 0.0
        self._reported = ("", "")

    def timeout_of(self, kind: responses.Response) -> float:
        """Return the seconds in which an action must take effect."""
        settings = self._shared.settings
        if kind == responses.NOTIFY:
            return 0
        if kind == responses.COMPACT:
            return settings.compact_timeout
        return max(settings.input_timeout, _LEAST_TIME_TO_REACT)

    def give_notice(self, notice: str) -> None:
        self._notify(self._observer.reading, notice, NOTICE)

    def execute(self, action: Action) -> None:
        stall = self._observer.reading
        transport = self._observer.transport
        if action.kind == responses.NOTIFY:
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
        reason = obstacle(self._observer, stall, responses.TEXTS[action.kind])
        unless = f" Nothing could be typed now, because {reason}" if reason else ""
        log.info("Dry run: would %s %s. %s%s", _VERBS[action.kind], self._name, action.why, unless)

    def _try(self, action: Action, stall: Reading, transport: Transport) -> None:
        now = time.time()
        stagger = self._shared.settings.stagger
        if reason := obstacle(self._observer, stall, responses.TEXTS[action.kind]):
            self._not_before = now + _PAUSE_AT_AN_OBSTACLE
            if self._observer.reading == stall:
                self._notify(stall, f"{action.why} Nothing was typed, because {reason}", "blocked")
        elif stall.state == states.ERROR and not self._ledger.take_turn(stagger):
            self._not_before = now + 1
        elif self._ledger.claim(action.kind, stall.key, MONITOR, now):
            self._log("Trying to %s %s. %s", _VERBS[action.kind], self._name, action.why)
            self._type(RecoveryAttempt(action.kind, stall, now), transport)

    def _type(self, attempt: RecoveryAttempt, transport: Transport) -> None:
        self.attempts += 1
        try:
            submit(self._observer, transport, responses.TEXTS[attempt.kind], self.as_paste)
        except SignalsError as error:
            self._fail(attempt, str(error))
        else:
            attempt.deadline = time.time() + self.timeout_of(attempt.kind)
            self.pending = attempt

    def check(self, attempt: RecoveryAttempt) -> None:
        reading = self._observer.reading
        is_working = reading.state == states.WORKING
        has_moved = is_working or reading.key not in ("", attempt.stall.key)
        has_compacted = reading.cause == states.COMPACTED
        took_effect = has_compacted if attempt.kind == responses.COMPACT else has_moved
        if took_effect:
            self._conclude(attempt, succeeded=True)
            self._log("The %s of %s took effect.", attempt.kind, self._name)
        elif is_working:  # Compacting a large context takes minutes.
            attempt.deadline = max(attempt.deadline, time.time() + _LEAST_TIME_TO_REACT)
        elif time.time() > attempt.deadline:
            self._fail(attempt, "it had no effect in time.")

    def _fail(self, attempt: RecoveryAttempt, why: str) -> None:
        # Where a paste did not get through, single keys may, and the other way round.
        self.as_paste = not self.as_paste
        self._conclude(attempt, succeeded=False)
        log.error("Failed to %s %s: %s", _VERBS[attempt.kind], self._name, why)

    def _conclude(self, attempt: RecoveryAttempt, succeeded: bool) -> None:
        self.pending = None
        self.as_paste |= succeeded
        stall = attempt.stall
        cause = stall.cause or stall.state
        stalled = attempt.at - stall.since
        self._ledger.record(self._project, attempt.kind, cause, MONITOR, stalled, succeeded)

    def _log(self, message: str, *values: object) -> None:
        is_wanted = self._shared.settings.log_actions
        log.log(logging.INFO if is_wanted else logging.DEBUG, message, *values)

    def _notify(self, stall: Reading, body: str, aspect: str = "") -> None:
        # Two stalls can look alike on a screen, but only one record has a given uuid.
        when = "" if stall.confidence > states.FROM_SCREEN and stall.key else str(stall.since)
        session = self._ledger.session_id if self._observer.session else ""
        title = f"Claude Code needs you in {self._name}"
        self._shared.alerts.notify(title, body, key=stall.key + when + aspect, session=session)


def obstacle(observer: Observer, planned: Reading, text: str) -> str:
    """Return why `text` must not be typed now, if so. It may be there from an earlier try."""
    reason = _unfit(observer, planned)
    if not reason and observer.screen.typed and not observer.screen.holds(text):
        return "there is text in its input line."
    return reason


def submit(observer: Observer, transport: Transport, text: str, as_paste: bool) -> None:
    """Type, check everything again, and press Enter. Call it right after `obstacle`."""
    planned = observer.reading
    if not observer.screen.holds(text):
        transport.type(text, as_paste)
        if not _appears(observer, planned, text) and transport.sends_enter:
            return
    reason = _unfit(observer, planned)
    if not reason and not observer.screen.holds(text):
        reason = "its input line does not hold exactly what was typed."
    if reason:
        raise SignalsError(f"Enter was not pressed, because {reason}")
    transport.enter()


def _appears(observer: Observer, planned: Reading, text: str) -> bool:
    deadline = time.monotonic() + _ECHO_SECONDS
    while time.monotonic() < deadline:
        time.sleep(_PAUSE_BEFORE_ENTER)
        if _unfit(observer, planned):
            return False
        if observer.screen.holds(text):
            return True
    return False


def _unfit(observer: Observer, planned: Reading) -> str:
    """Look again at the files, screen and process, and return what forbids typing."""
    now = observer.observe(closely=True)
    if now.state not in states.AT_REST or now.key != planned.key:
        return f"it has changed, and is now {now}."
    if not observer.has_the_keyboard():
        return "Claude Code no longer has the keyboard."
    if observer.screen.typed is None:
        return "its input line is not on the screen."
    return ""
