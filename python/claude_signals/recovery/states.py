"""The states that a session can be in, and which reading wins when sources disagree."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Final, Literal

from claude_signals.transcripts import api_causes

if TYPE_CHECKING:
    Cause = api_causes.Cause | Literal[
        "", "permission", "question", "menu", "context_low", "interrupted", "asked", "compacted"
    ]  # fmt: skip

State = Literal[
    "input-waiting", "working", "context-pressure", "error", "completed", "idle", "unknown"
]
INPUT_WAITING: Final = "input-waiting"
WORKING: Final = "working"
CONTEXT_PRESSURE: Final = "context-pressure"
ERROR: Final = "error"
COMPLETED: Final = "completed"
IDLE: Final = "idle"
UNKNOWN: Final = "unknown"

# The states in which typing does harm come first.
PRIORITY = (INPUT_WAITING, WORKING, CONTEXT_PRESSURE, ERROR, COMPLETED, IDLE, UNKNOWN)
AT_REST = (CONTEXT_PRESSURE, ERROR, COMPLETED, IDLE)

# Causes, beside those of errors.
PERMISSION: Final = "permission"
QUESTION: Final = "question"
MENU: Final = "menu"
CONTEXT_LOW: Final = "context_low"  # And auto-compact is off.
INTERRUPTED: Final = "interrupted"
ASKED: Final = "asked"  # The reply asks something of the person.
COMPACTED: Final = "compacted"  # By Signals, which has yet to resume it.

# Confidence, by source.
FROM_SESSION_FILE = 1.0
FROM_TRANSCRIPT = 0.9
FROM_SCREEN = 0.7


@dataclass(frozen=True)
class Reading:
    state: State = UNKNOWN
    confidence: float = 0.0
    cause: Cause = ""
    message: str = ""  # The session's own words. Shown as a quotation, and never typed.
    key: str = ""  # Tells one stall from the next.
    since: float = 0.0
    hold: str = ""  # Why its last words forbid typing, as a sentence.

    def __str__(self) -> str:
        return f"{self.state} ({self.cause})" if self.cause else self.state


def after_error(cause: api_causes.Cause) -> State:
    return CONTEXT_PRESSURE if cause == api_causes.CONTEXT_LIMIT else ERROR


def most_urgent(*readings: Reading) -> Reading:
    return min(readings, key=lambda one: (PRIORITY.index(one.state), -one.confidence))
