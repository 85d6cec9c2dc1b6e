"""Stop: one reminder when the turn would end on a check that this session broke."""

from __future__ import annotations

from claude_signals.base.exchange.call import HookCall
from claude_signals.base.text import code_span
from claude_signals.detect.breakage import Breakage
from claude_signals.shell.names import without_wordy
from claude_signals.transcripts import events
from claude_signals.turns.turn import Turn, is_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_REQUEST = "Fix it and run it again before you finish, or tell the person why it stays failing."


def handle(call: HookCall) -> dict[str, Any] | None:
    if not is_on(call, "heal", "memory.enabled", "memory.self_heal"):
        return None
    with Turn(call, "heal") as turn:
        breakage = Breakage(turn.state.setdefault("checks", {}))
        for event in turn.new_events():
            breakage.take(event)
            if event.kind == events.PROMPT:
                turn.state["began"] = event.time
        began = turn.state.get("began", 0)
        broken = [it for it in breakage.failing if it["broke"] and it["time"] >= began]
        return _remind(turn, broken) if broken else None


def _remind(turn: Turn, broken: list[dict[str, Any]]) -> dict[str, Any] | None:
    if not turn.may_ask():
        return None
    claimed = [failure for failure in broken if turn.claim([failure["id"]])]
    commands = [code_span(without_wordy(failure["command"])) for failure in claimed]
    if not commands:
        return None
    failed = " and ".join(commands[-2:])
    return turn.ask(
        f"{failed} failed after this session's edits and has not passed since.", _REQUEST
    )
