"""SubagentStart: a subagent sees nothing that its parent was told, so brief it too."""

from __future__ import annotations

from claude_signals.hooks.call import HookCall
from claude_signals.lessons import briefing, delivery

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def handle(call: HookCall) -> dict[str, Any]:
    if not delivery.is_on(call, "subagent-start"):
        return {}
    return call.reply(briefing.briefing(call, "subagent"))
