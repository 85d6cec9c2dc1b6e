"""Stop: silently keep a note on unfinished work. It asks Claude only with `handoff.ask`."""

from __future__ import annotations

from claude_signals.base.exchange.call import HookCall
from claude_signals.turns import handoff
from claude_signals.turns.progress import Progress
from claude_signals.turns.turn import Turn, is_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LONGEST_WORDS = 800


def handle(call: HookCall) -> dict[str, Any] | None:
    if not is_on(call, "handoff", "handoff.enabled"):
        return None
    with Turn(call, "handoff") as turn:
        progress = Progress(turn.state.setdefault("progress", {}))
        for event in turn.new_events():
            progress.take(event)
        if turn.state.pop("asked", False):
            turn.state.update(words=_own_words(turn), words_at=progress.summary()["worked"])
        note = handoff.keep(handoff.blank_note(call), progress, turn.state, turn.deadline)
        wanted = call.settings["handoff.ask"] and handoff.is_unfinished(note)
        return _ask(turn) if wanted and turn.may_ask() and turn.claim(["session"]) else None


def _ask(turn: Turn) -> dict[str, Any]:
    from claude_signals.detect.replies import HANDOFF_MARK

    turn.state["asked"] = True
    return turn.ask(
        "this session has unfinished work, and a handoff note is kept for the next one.",
        f'Reply with "{HANDOFF_MARK} " and a few sentences on what is done, what is pending and '
        "what comes next; write no file and commit nothing.",
    )


def _own_words(turn: Turn) -> str:
    from claude_signals.base.redaction import redact
    from claude_signals.base.text import one_line
    from claude_signals.detect import replies

    lines = replies.after_mark(turn.last_message, replies.HANDOFF_MARK)
    if not lines and turn.call.payload.get("stop_hook_active"):
        lines = turn.last_message.splitlines()
    text = "\n".join(line for line in lines if replies.LESSON_MARK not in line)
    return one_line(redact(text[:20_000]), _LONGEST_WORDS)
