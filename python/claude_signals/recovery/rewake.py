"""The hook's part: wait out an API error, for as long as the session still stands at it."""

from __future__ import annotations

import os
import time
from collections.abc import Callable

from claude_signals.base import clock, projects
from claude_signals.base.exchange.call import HookCall
from claude_signals.recovery import activity, processes, resets, responses, sessions, tasks
from claude_signals.recovery.activity import Tail
from claude_signals.recovery.alerts import NOTICE, Alerts, quote
from claude_signals.recovery.ledger import HOOK, Ledger
from claude_signals.recovery.settings import Settings
from claude_signals.transcripts import api_causes

_POLL = 0.5
_LAG = 2.0  # Claude Code may write its files this long after it starts the hook.
_LONGEST_WAIT = 86400 - 600  # Claude Code ends the hook at the timeout in stop-failure.json.


class Stall:
    """One failed turn, as the StopFailure hook learns of it."""

    def __init__(self, call: HookCall) -> None:
        label = str(call.payload.get("error") or "")
        self.began = time.time()
        self.project = call.project
        self.message = str(call.payload.get("last_assistant_message") or "")
        self.cause = api_causes.of_error(label, self.message)
        self._ledger = Ledger(call.session_id, call.transcript)
        self._tail = Tail(call.transcript)
        self._first_seen = ""
        self._session = next((one for one in sessions.live() if one.id == call.session_id), None)
        self._parent = os.getppid()

    def wait_out(self, settings: Settings, still_wanted: Callable[[], bool]) -> bool:
        """Return True when it is time to wake the session, having counted the attempt."""
        if resets.continues_by_itself(self.message):
            return False
        with self._ledger.waiting_as_hook():
            if not self._find_in_transcript():
                return False
            due = self._due(settings)
            if not due or not self._stands_until(due, settings.stagger):
                return False
            if not still_wanted() or self._is_over() or self._is_occupied():
                return False
            if hold := self._hold():
                self._notify(settings, hold)
                return False
            if not self._ledger.claim(responses.RESUME, self._key(), HOOK, self.began):
                return False
        stalled = time.time() - self.began
        self._ledger.record(
            self.project, responses.RESUME, self.cause, HOOK, stalled, succeeded=True
        )
        return True

    def _find_in_transcript(self) -> bool:
        """Wait for the error to be written. False if the session has gone on already."""
        deadline = time.monotonic() + _LAG
        while not self._tail.read().error and time.monotonic() < deadline:
            time.sleep(0.1)
        seen = self._tail.read()
        self._first_seen = seen.last.uuid if seen.last else ""
        return bool(seen.error) or not (seen.had_error or seen.person_at > self.began)

    def _due(self, settings: Settings) -> float:
        """Return when to wake the session; 0, after telling the person why, for never."""
        tally = self._ledger.tally()
        attempts = tally.attempts.get(responses.RESUME, 0)
        due = resets.resume_time(self.cause, self.message, self.began, attempts, settings)
        advice = "" if self.cause in api_causes.PASSING else api_causes.advice(self.cause)
        if not due:
            self._notify(settings, advice)
        elif limit := tally.limit_reached(responses.RESUME, settings):
            self._notify(settings, f"{limit} {advice or 'Send a message to go on.'}")
        elif due - self.began > _LONGEST_WAIT:
            too_long = f"Only the monitor can wait until {clock.minute(due)}."
            self._notify(settings, f"{advice} {too_long}".lstrip())
        else:
            if advice:
                self._notify(settings, f"{advice} {resets.otherwise(due)}", NOTICE)
            return due
        return 0.0

    def _hold(self) -> str:
        """Return what the person has yet to decide, as a sentence."""
        cwd = self._session.cwd if self._session else self.project
        if pending := tasks.read(cwd).approvals.pending:
            return tasks.awaiting_approval(pending)
        return activity.hold_on_resuming(self._tail.read().unanswered)

    def _stands_until(self, due: float, stagger: float) -> bool:
        # By the wall clock, which goes on while the machine sleeps.
        while not self._is_over():
            if time.time() >= due and self._ledger.take_turn(stagger):
                return True
            time.sleep(min(_POLL, max(0.05, due - time.time())))
        return False

    def _is_over(self) -> bool:
        return self._transcript_went_on() or self._session_went_on()

    def _transcript_went_on(self) -> bool:
        seen = self._tail.read()
        if not seen.last or seen.last.uuid == self._first_seen:
            return False
        return not seen.error or seen.error.time > self.began  # A later error has its own hook.

    def _session_went_on(self) -> bool:
        if not self._session:
            claude = sessions.own_pid()
            gone = bool(claude) and not processes.is_alive(claude)
            return gone or os.getppid() != self._parent
        now = sessions.SessionFile(self._session.path)
        if not now.id:  # Caught while it is being written, unless it is gone.
            return not os.path.exists(now.path) or not self._session.is_alive()
        if now.id != self._session.id or not now.is_alive():
            return True
        return now.status == sessions.BUSY and now.changed_at > self.began

    def _is_occupied(self) -> bool:
        """Return whether it is at work, or shows a menu such as the offer to wait for a reset."""
        occupied = (sessions.BUSY, sessions.WAITING)
        while self._session and sessions.SessionFile(self._session.path).status in occupied:
            if time.time() > self.began + _LAG:
                return True
            time.sleep(0.1)
        return False

    def _key(self) -> str:
        last = self._tail.read().last
        return last.uuid if last else ""

    def _notify(self, settings: Settings, advice: str, aspect: str = "") -> None:
        alerts = Alerts()
        alerts.configure(settings)
        title = f"Claude Code stopped in {projects.name_of(self.project)}"
        body = f"{quote(self.message)} {advice}"
        alerts.notify(title, body, key=self._key() + aspect, session=self._ledger.session_id)
