"""Decide what to do about a session, and when. Nothing here has any effect."""

from __future__ import annotations

from dataclasses import dataclass, replace

from claude_signals.recovery import resets, responses, states
from claude_signals.recovery.alerts import quote
from claude_signals.recovery.ledger import HOOK, Tally
from claude_signals.recovery.settings import Settings
from claude_signals.recovery.states import Reading
from claude_signals.recovery.tasks import TaskStatus, awaiting_approval
from claude_signals.transcripts import api_causes

_SETTLE_SECONDS = 1  # The transcript lags behind the session file.
_WAKE_SECONDS = 15
_WAITS_FOR = {
    states.PERMISSION: "It asks for permission to use a tool.",
    states.QUESTION: "It asks you a question.",
    states.MENU: "A menu is open.",
}


@dataclass(frozen=True)
class Action:
    kind: responses.Response
    due: float
    why: str  # For the person, as whole sentences.
    notice: str = ""  # What the person is told at once, though the action is not yet due.


@dataclass(frozen=True)
class Situation:
    reading: Reading
    tasks: TaskStatus
    tally: Tally
    settings: Settings
    nudged_in_vain: bool = False
    tasks_are_anothers: bool = False  # Another session is the one at work on them.


def decide(situation: Situation) -> Action | None:
    reading = situation.reading
    if reading.state == states.INPUT_WAITING:
        due = reading.since + situation.settings.input_timeout
        return Action(responses.NOTIFY, due, _WAITS_FOR[reading.cause])
    if reading.state == states.ERROR:
        return _after_an_error(situation)
    if reading.cause == api_causes.CONTEXT_LIMIT:
        due = reading.since + situation.settings.context_pressure_timeout
        return _attempt(situation, responses.COMPACT, due, "Its context is full.")
    if reading.cause == states.COMPACTED:
        return _attempt(situation, responses.RESUME, reading.since, "It has been compacted.")
    if reading.state in (states.IDLE, states.CONTEXT_PRESSURE):
        return _toward_the_tasks(situation)
    return None


def _after_an_error(situation: Situation) -> Action:
    reading, tally = situation.reading, situation.tally
    why = f"It stopped at {quote(reading.message)}"
    with_advice = f"{why} {api_causes.advice(reading.cause)}"
    attempts = tally.attempts.get(responses.RESUME, 0)
    due = resets.resume_time(
        reading.cause, reading.message, reading.since, attempts, situation.settings
    )
    if not due:
        return Action(responses.NOTIFY, reading.since, with_advice)
    if (tally.by, tally.stall) == (HOOK, reading.key):
        return Action(responses.NOTIFY, tally.acted_at + _WAKE_SECONDS, f"{why} It did not wake.")
    action = _attempt(situation, responses.RESUME, due, why)
    if action.kind == responses.RESUME and reading.cause not in api_causes.PASSING:
        return replace(action, notice=f"{with_advice} {resets.otherwise(due)}")
    return action


def _toward_the_tasks(situation: Situation) -> Action | None:
    """Return the action for an idle session. With no tasks left, its turn is just finished."""
    reading, tasks = situation.reading, situation.tasks
    left = tasks.total_tasks - tasks.completed_tasks
    if not left or situation.tasks_are_anothers or reading.cause == states.INTERRUPTED:
        return None
    due = reading.since + max(situation.settings.idle_timeout, _SETTLE_SECONDS)
    why = f"It is idle, and {left} of {tasks.total_tasks} tasks are not done."
    if hold := _hold(situation):
        return Action(responses.NOTIFY, due, f"{why} {hold}")
    if tasks.approvals.refused:
        return Action(responses.NOTIFY, due, f"{why} {awaiting_approval(tasks.approvals.refused)}")
    if not tasks.has_open_tasks:
        return Action(responses.NOTIFY, due, f"{why} They are marked as blocked.")
    if situation.nudged_in_vain:
        return Action(responses.NOTIFY, due, f"{why} The last nudge brought no progress.")
    if reading.cause == states.CONTEXT_LOW:
        due = reading.since + situation.settings.context_pressure_timeout
        return _attempt(situation, responses.COMPACT, due, f"{why} Its context is nearly full.")
    return _attempt(situation, responses.INPUT, due, why)


def _hold(situation: Situation) -> str:
    """Return what the person has yet to decide, as a sentence."""
    pending = situation.tasks.approvals.pending
    return awaiting_approval(pending) if pending else situation.reading.hold


def _attempt(situation: Situation, kind: responses.Response, due: float, why: str) -> Action:
    tally, settings = situation.tally, situation.settings
    if hold := _hold(situation):
        return Action(responses.NOTIFY, situation.reading.since, f"{why} {hold}")
    if limit := tally.limit_reached(kind, settings):
        return Action(responses.NOTIFY, situation.reading.since, f"{why} {limit} Go on by hand.")
    if attempts := tally.attempts.get(kind):
        pause = settings.backoff(settings.retry_delay, attempts)
        due = max(due, tally.acted_at + pause)
    return Action(kind, due, why)
