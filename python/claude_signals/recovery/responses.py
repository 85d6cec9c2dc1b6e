"""The four responses to a stall, what each types, and how long to wait before an attempt."""

from __future__ import annotations

from claude_signals.recovery import api_errors
from claude_signals.transcripts.events import OWN_PROMPT_PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Final, Literal

    Response = Literal["compact", "resume", "input", "notify"]

COMPACT: Final = "compact"
RESUME: Final = "resume"
INPUT: Final = "input"
NOTIFY: Final = "notify"

# A request can be missed, so no prompt may pass for an answer.
_NO_ANSWER = "This is automatic and approves nothing: if you asked for a decision, keep waiting."
# Fixed words on one line. None holds a digit, which a menu would take as a choice.
TEXTS = {
    COMPACT: f"/compact {OWN_PROMPT_PREFIX} Keep the current task and what is left of it.",
    RESUME: f"{OWN_PROMPT_PREFIX} The last turn was cut short. Please continue where you stopped."
    f" {_NO_ANSWER}",
    INPUT: f"{OWN_PROMPT_PREFIX} Please continue with the next open task in the spec's tasks.md."
    f" {_NO_ANSWER}",
}
_LONGEST_BACKOFF = 6 * 3600


def backoff(first: float, attempts: int, settings: dict[str, Any]) -> float:
    """Return the wait after this many attempts."""
    wait = first
    for _ in range(min(attempts, 100)):
        wait = min(wait * settings["recovery.retry_backoff"], max(first, _LONGEST_BACKOFF))
    return wait


def resume_time(
    cause: str, message: str, failed_at: float, attempts: int, settings: dict[str, Any]
) -> float:
    """Return when to resume.

    The wait runs from a stated reset, so that Claude Code's own continuing comes first.
    """
    reset = api_errors.reset_time(message, failed_at) if cause == api_errors.RATE_LIMIT else 0.0
    return max(failed_at, reset) + backoff(settings["recovery.retry_delay"], attempts, settings)
