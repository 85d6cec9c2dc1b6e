"""The four responses to a stall, and what each types."""

from __future__ import annotations

from claude_signals.transcripts.events import OWN_PROMPT_PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Final, Literal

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
