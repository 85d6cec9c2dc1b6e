"""Work out one session's state: from its session file and transcript first, then its screen."""

from __future__ import annotations

import time
from dataclasses import replace

from claude_signals.base import files
from claude_signals.base.errors import SignalsError
from claude_signals.recovery import processes, resets, sessions, states
from claude_signals.recovery.activity import (
    CONTEXT_LINES,
    Activity,
    Tail,
    hold_on_nudging,
    hold_on_resuming,
)
from claude_signals.recovery.alerts import log, quote
from claude_signals.recovery.screen import Screen
from claude_signals.recovery.sessions import SessionFile
from claude_signals.recovery.states import Reading
from claude_signals.recovery.transports import Transport
from claude_signals.transcripts import api_causes, events

# Looking at a pane starts a process, so a screen is followed closely only just after a change.
_SETTLING_SECONDS = 2
_QUIET_LOOK_SECONDS = 30
_WAITING_FOR: dict[str, states.Cause] = {
    "permission prompt": states.PERMISSION,
    "input needed": states.QUESTION,
}
_NO_SCREEN = Screen("")


class Observer:
    """One session's files and screen. `session` is None for a terminal log alone."""

    def __init__(self, session: SessionFile | None, transport: Transport | None) -> None:
        self.session = session
        self.transport = transport
        self.screen = _NO_SCREEN
        self.reading = Reading()
        self.tail = Tail("")
        self._on_screen = Reading()
        self._screen_text = ""
        self._stamp = ""
        self._is_recorded = False  # Whether the files tell its state without the screen.
        self._changed_at = self._looked_at = self._searched_at = self._quoted_at = 0.0
        self._context: list[str] = []

    def observe(self, closely: bool = False) -> Reading:
        now = time.time()
        self._follow_files(now, closely)
        recorded = self._recorded()
        self._is_recorded = recorded.state != states.UNKNOWN
        if recorded.state in (states.WORKING, states.INPUT_WAITING):
            reading = recorded
        else:
            if closely or recorded.state == states.UNKNOWN or self._is_time_to_look(now):
                self._look(now)
            reading = self._combined(recorded)
        is_same = (reading.state, reading.key) == (self.reading.state, self.reading.key)
        since = self.reading.since if is_same else min(reading.since or now, now)
        self.reading = replace(reading, since=since)
        return self.reading

    def needs_polling(self) -> bool:
        """Return whether its state may now change without a file event."""
        if time.time() < self._changed_at + _SETTLING_SECONDS:
            return True
        if self.transport and self.transport.file:
            return self.transport.is_behind
        return self.transport is not None and not self._is_recorded

    def context_lines(self) -> list[str]:
        """Return what was last said and done, as masked quotations, newest first."""
        now = time.time()
        # The transcript of a session at work changes all the time, so it is read seldom.
        if self.reading.state != states.WORKING or self._is_due(self._quoted_at, now):
            self._quoted_at = now
            self._context = self.tail.read().context_lines or self.screen.context_lines
        message = [quote(self.reading.message)] if self.reading.message else []
        is_repeated = self._context[:1] == message
        return (self._context if is_repeated else message + self._context)[:CONTEXT_LINES]

    def has_the_keyboard(self) -> bool:
        """Return whether this very session is still what the terminal's keys go to."""
        if not self.session:
            return True  # The expect bridge ends when its Claude Code does.
        now = SessionFile(self.session.path)
        return now.id == self.session.id and now.is_alive() and processes.has_the_keyboard(now.pid)

    def _follow_files(self, now: float, closely: bool) -> None:
        if not self.session:
            return
        stamp = files.stamp(self.session.path)
        if closely or stamp != self._stamp:
            current = SessionFile(self.session.path)
            if current.id == self.session.id:
                self.session, self._stamp, self._changed_at = current, stamp, now
        if not self.tail.path and self._is_due(self._searched_at, now):
            self._searched_at = now
            self.tail = Tail(self.session.find_transcript())

    def _is_due(self, last: float, now: float) -> bool:
        return last < self._changed_at + _SETTLING_SECONDS or now - last > _QUIET_LOOK_SECONDS

    def _is_time_to_look(self, now: float) -> bool:
        is_cheap = bool(self.transport and self.transport.file)
        return is_cheap or self._is_due(self._looked_at, now)

    def _look(self, now: float) -> None:
        self._looked_at = now
        text = ""
        try:
            # While Claude Code is suspended, the screen is a shell's, and a bridge cannot answer.
            if self.transport and self.has_the_keyboard():
                text = self.transport.screen()
        except SignalsError as error:
            log.debug("The screen cannot be read: %s", error)
        if text != self._screen_text:
            self._screen_text, self.screen = text, Screen(text)
            self._on_screen = self.screen.reading()

    def _recorded(self) -> Reading:
        session = self.session
        if not session or session.status not in (sessions.BUSY, sessions.WAITING, sessions.IDLE):
            return Reading()
        stated = Reading(states.IDLE, states.FROM_SESSION_FILE, since=session.changed_at)
        if session.status == sessions.BUSY:
            return replace(stated, state=states.WORKING)
        if session.status == sessions.WAITING:
            cause = _WAITING_FOR.get(session.waiting_for, states.MENU)
            return replace(stated, state=states.INPUT_WAITING, cause=cause, key=str(stated.since))
        return _at_rest(self.tail.read(), stated)

    def _combined(self, recorded: Reading) -> Reading:
        """Add the screen's reading, which can forbid typing but cannot bring an old error."""
        seen = self._on_screen
        if not recorded.key:
            return seen if seen.state != states.UNKNOWN else recorded
        if seen.state in (states.INPUT_WAITING, states.WORKING):
            return states.most_urgent(recorded, seen)
        if seen.cause == states.CONTEXT_LOW and not recorded.cause:
            return replace(seen, key=recorded.key, since=recorded.since, hold=recorded.hold)
        return recorded


def _at_rest(activity: Activity, idle: Reading) -> Reading:
    last = activity.last
    if not last:
        return idle
    hold = hold_on_resuming(activity.unanswered)
    if activity.error:
        failure = api_causes.of_error(last.target, last.text)
        is_waiting = resets.continues_by_itself(last.text)
        return Reading(
            state=states.WORKING if is_waiting else states.after_error(failure),
            confidence=states.FROM_TRANSCRIPT,
            cause=failure,
            message=last.text,
            key=last.uuid,
            since=last.time,
            hold=hold,
        )
    if activity.ends_with_our_compaction:
        return replace(idle, cause=states.COMPACTED, key=last.uuid, hold=hold)
    cause: states.Cause = states.ASKED if hold else ""
    # An early Esc leaves no mark but a prompt without an answer.
    was_stopped = last.kind in (events.INTERRUPT, events.PROMPT, events.NOTICE)
    if was_stopped or last.status == events.REJECTED:
        cause = states.INTERRUPTED
    return replace(idle, cause=cause, key=last.uuid, hold=hold_on_nudging(activity.unanswered))
