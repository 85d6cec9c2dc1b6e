"""Whether the work that was done is reason enough for a Stop hook to ask something."""

from __future__ import annotations

from claude_signals.detect import work
from claude_signals.turns.turn import Turn


def claim(turn: Turn, done: work.Work, evidence: list[work.Evidence]) -> bool:
    """By the hook's own threshold and throttle. Evidence that could be raised is used up."""
    settings = turn.call.settings
    if not evidence or work.weight_of(evidence, settings) < settings[f"{turn.hook}.threshold"]:
        return False
    if not turn.may_ask(settings[f"{turn.hook}.throttle_seconds"]):
        return False
    done.clear()
    turn.state["asked"] = True
    return turn.claim(item["id"] for item in evidence)
