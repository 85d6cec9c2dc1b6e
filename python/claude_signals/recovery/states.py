"""The states that a session can be in, and which reading wins when sources disagree."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final, Literal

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
PERMISSION = "permission"
QUESTION = "question"
MENU = "menu"
CONTEXT_LOW = "context_low"  # And auto-compact is off.
INTERRUPTED = "interrupted"
ASKED = "asked"  # The reply asks something of the person.
COMPACTED = "compacted"  # By Signals, which has yet to resume it.

# Confidence, by source.
FROM_SESSION_FILE = 1.0
FROM_TRANSCRIPT = 0.9
FROM_SCREEN = 0.7


@dataclass(frozen=True)
class Reading:
    state: State = UNKNOWN
    confidence: float = 0.0
    cause: str = ""
    message: str = ""  # The session's own words. Shown as a quotation, and never typed.
    key: str = ""  # Tells one stall from the next.
    since: float = 0.0
    hold: str = ""  # Why its last words forbid typing, as a sentence.

    def __str__(self) -> str:
        return f"{self.state} ({self.cause})" if self.cause else self.state


def most_urgent(*readings: Reading) -> Reading:
    return min(readings, key=lambda one: (PRIORITY.index(one.state), -one.confidence))
