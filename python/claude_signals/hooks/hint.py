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
    if not went_wrong(event):
        return {}
    from claude_signals.lessons.delivery import hints

    return call.reply(hints.after_result(call, event))


def went_wrong(event: events.Event) -> bool:
    """Return whether the call is worth judging. Most are not, and should pay for few imports."""
    if event.status != events.OK:
        return event.status in (events.ERROR, events.DENIED)
    if cues.may_hide_a_failed_check(event.target, event.text):
        from claude_signals.shell.checks import check_of

        check = check_of(event)
        if check and check.passed is False:
            return True
        is_alone = not any(mark in event.target for mark in ("&&", ";", "\n"))
        if check and check.passed and is_alone and "warn" not in event.text:
            return False
    return cues.may_hold_an_error(event.target, event.text)
