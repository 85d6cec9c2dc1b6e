"""After a command: give the remedy for a known error, and point out a check that failed."""

from __future__ import annotations

from claude_signals.base.exchange.call import HookCall
from claude_signals.shell import cues
from claude_signals.transcripts import events, tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def handle(call: HookCall) -> dict[str, Any]:
    event = tools.call_from_payload(call.payload)
    looks_wrong = event.status == events.OK and cues.may_hold_trouble(event.target, event.text)
    if event.status != events.ERROR and not looks_wrong:
        return {}
    from claude_signals.lessons.delivery import hints

    return call.reply(hints.after_result(call, event))
